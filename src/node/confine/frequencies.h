// Sets the frequency of a step's CPUs, and puts it back. What is to be put back is kept in the spool, so a later agent
// can do it.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>

#include "base/result.h"
#include "model/binding.h"

namespace sluice {

class Frequencies {
 public:
  Frequencies(std::string cpus_folder, std::string records_folder)
      : cpus_folder_{std::move(cpus_folder)}, records_folder_{std::move(records_folder)} {}

  // CPUs that have no frequency to set are passed over. Of runs that overlap, the last one holds a CPU.
  Result<> set(const std::string& holder, std::span<const std::uint32_t> cpus, const FrequencyRequest& request);

  void restore_all_but(const std::set<std::string>& holders);
  [[nodiscard]] bool are_changed() const { return are_changed_; }

 private:
  std::string cpus_folder_;
  std::string records_folder_;
  bool are_changed_ = false;
};

}  // namespace sluice
