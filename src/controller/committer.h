// Writes to the store on a thread of its own, one batch at a time, so that the loop never waits for the disk.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "store/disk_reserve.h"
#include "store/store.h"

namespace sluice {

struct Batch {
  Effects effects;
  std::vector<Receipt> receipts;
  Result<> result;  // Set by the committer.
};

class Committer {
 public:
  // `on_done` is called on the committer's thread.
  Committer(Store store, DiskReserve& reserve, std::function<void()> on_done);
  Committer(const Committer&) = delete;
  Committer& operator=(const Committer&) = delete;
  ~Committer();

  // The batch before must have been taken back. This one comes back with the contents put into its launches.
  void begin(Batch batch);
  std::optional<Batch> take_if_done();
  void wait_until_done();

  // Between batches.
  Result<StoredState> load(Time ended_since);

 private:
  void run();
  Result<> commit(Batch& batch);
  void fill_launches(std::vector<NodeOrder>& orders);

  std::mutex store_mutex_;
  Store store_;
  DiskReserve& reserve_;
  std::function<void()> on_done_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Batch> waiting_;
  std::optional<Batch> done_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace sluice
