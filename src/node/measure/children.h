// Collects this process's children, with what each has used.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "base/files.h"

namespace sluice {

// What adds up over processes. Bytes are those of read and write calls, as in Slurm, so all file systems count alike.
struct Amounts {
  std::uint64_t user_microseconds = 0;
  std::uint64_t system_microseconds = 0;
  std::uint64_t major_faults = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;

  Amounts& operator+=(const Amounts& more);
};

// With the descendants that it had waited for.
struct EndedChild {
  pid_t pid = 0;
  int status = 0;
  Amounts amounts;
  std::uint64_t peak_resident_bytes = 0;  // Of the largest process among them.
};

class Children {
 public:
  Children();

  // One that has ended, if any.
  std::optional<EndedChild> collect();
  // As of the last call of `collect` that gave nothing.
  [[nodiscard]] bool are_left() const { return are_left_; }

 private:
  [[nodiscard]] Amounts read_children_bytes() const;

  Descriptor process_io_;
  Descriptor thread_io_;
  Amounts children_bytes_;
  bool are_left_ = false;
};

}  // namespace sluice
