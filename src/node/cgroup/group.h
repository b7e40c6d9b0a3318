// A control group of either version, as the folder that stands for it.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "node/kernel_files.h"

namespace sluice::cgroup {

class Group {
 public:
  explicit Group(std::string folder) : folder_{std::move(folder)} {}

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string_view name() const { return std::string_view{folder_}.substr(folder_.rfind('/') + 1); }
  [[nodiscard]] Group child(std::string_view child_name) const { return Group{path_from(folder_, child_name)}; }
  [[nodiscard]] std::vector<Group> children() const;

  [[nodiscard]] std::string read(std::string_view file) const { return read_setting(folder_, file); }
  [[nodiscard]] Result<> write(std::string_view file, std::string_view value) const {
    return write_setting(folder_, file, value);
  }
  // For a file that only some kernels have, or a write that only helps.
  void try_write(std::string_view file, std::string_view value) const { static_cast<void>(write(file, value)); }

  // It may exist already.
  [[nodiscard]] Result<> create(mode_t mode = 0755) const;
  // Only if it holds neither processes nor groups. Says whether it is gone.
  bool remove() const;

  [[nodiscard]] std::vector<pid_t> own_processes() const;
  // These three take in the groups below it, which a job may have made.
  [[nodiscard]] std::vector<pid_t> processes() const;
  void kill() const;
  // Kills what is in the way. False until all of that has died.
  bool destroy() const;

 private:
  bool remove_tree() const;

  std::string folder_;
};

}  // namespace sluice::cgroup
