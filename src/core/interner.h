// Gives equal messages one shared copy, for as long as anyone holds it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <memory>
#include <string>

namespace sluice {

template <class Message>
class Interner {
 public:
  std::shared_ptr<const Message> intern(const Message& message) {
    // Holders let go on any thread, so dead entries are swept here, seldom enough to cost nothing on average.
    if (known_.size() >= sweep_at_) {
      absl::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
      sweep_at_ = std::max(kFirstSweep, 2 * known_.size());
    }
    std::weak_ptr<const Message>& entry = known_[message.SerializeAsString()];
    std::shared_ptr<const Message> shared = entry.lock();
    if (!shared) entry = shared = std::make_shared<const Message>(message);
    return shared;
  }

 private:
  static constexpr std::size_t kFirstSweep = 64;
  absl::flat_hash_map<std::string, std::weak_ptr<const Message>> known_;
  std::size_t sweep_at_ = kFirstSweep;
};

}  // namespace sluice
