// Space set aside beside the store, so that when the disk fills, the jobs already accepted can still run and end.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "base/result.h"

namespace sluice {

// Safe to use from any thread.
class DiskReserve {
 public:
  // Gives up any reserve from before, so that the store has room to open.
  explicit DiskReserve(std::string folder);

  // Refuses while the disk is too full for new work of this size. It gives the reserve up, or takes it again.
  Result<> check_room(std::size_t bytes);

  void give_up();

 private:
  bool take(std::uint64_t bytes);

  std::string folder_;
  std::string path_;
  std::mutex mutex_;
  bool is_held_ = false;
};

}  // namespace sluice
