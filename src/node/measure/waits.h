// Finds what waiting processes have open. It asks /proc for names alone and never touches a job's files, so a file
// system that hangs cannot hang it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "model/job.pb.h"

namespace sluice {

struct Waiter {
  // Which of its mounts it may be waiting for. A local disk makes a process wait uninterruptibly, but a remote one
  // need not.
  enum class Mounts : std::uint8_t { kNone, kRemote, kAll };
  pid_t pid = 0;
  Mounts mounts = Mounts::kNone;
};

// From the text of /proc/net/tcp and tcp6, by inode: the address and port at the far end of each connection that was
// made from this end.
std::map<std::uint64_t, std::string> parse_services(std::string_view tables);

class WaitFinder {
 public:
  // Each has waited for that long. Of many processes it looks at some, and others the next time.
  void add_sample(std::span<const Waiter> waiters, std::chrono::milliseconds duration, pb::Usage& usage);

 private:
  struct Place {
    std::string name;  // Empty if it is of no interest.
    bool is_remote = false;
  };
  using Names = std::set<std::pair<pb::Wait::Kind, std::string>>;

  Names open_places(const Waiter& waiter);
  const Place& mount_of(const std::string& process_folder, std::uint64_t id);
  const std::string& service_of(const std::string& process_folder, std::uint64_t inode);

  std::size_t next_waiter_ = 0;
  std::map<std::uint64_t, Place> mounts_;  // For one sample, since ids are given out again.
  std::map<std::uint64_t, std::string> services_;
  bool has_read_services_ = false;  // In this sample.
};

}  // namespace sluice
