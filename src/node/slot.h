// A slot is a supervisor's folder in the spool. It outlasts agent and supervisor alike, and says how its last run
// stands.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/files.h"
#include "model/orders.pb.h"

namespace sluice {

// The descriptor on which a supervisor finds its listening socket.
inline constexpr int kSupervisorListener = 3;

class Slot {
 public:
  explicit Slot(std::string folder) : folder_{std::move(folder)} {}

  // Slots are named by number.
  static std::vector<std::uint64_t> numbers_in(const std::string& spool);

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string socket() const { return path_from(folder_, "socket"); }
  [[nodiscard]] std::string script() const { return path_from(folder_, "slurm_script"); }

  // Takes all the disk space that the status will need, so that a full disk cannot lose a result.
  [[nodiscard]] Result<> create() const;
  void remove() const;

  // Only the job's owner can read it.
  [[nodiscard]] Result<> write_script(std::string_view text, const pb::Owner& owner) const;
  void remove_script() const;

  [[nodiscard]] Result<Descriptor> open_status() const;
  static bool write_status(int status_file, const pb::RunStatus& status);
  // Empty if the slot never began a run.
  [[nodiscard]] pb::RunStatus read_status() const;

  // So that a status fits one page, which a dying writer cannot leave half written.
  static constexpr std::size_t kLongestCause = 2000;

 private:
  [[nodiscard]] std::string status() const { return path_from(folder_, "status"); }

  std::string folder_;
};

}  // namespace sluice
