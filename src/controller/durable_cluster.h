// The core joined to the clock and the store. Nothing that the core decides gets out before it is on disk.
//
// If a commit fails, memory is ahead of the disk. The cure is the one for a crash: load the core again from the store.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controller/committer.h"
#include "core/cluster.h"
#include "daemon/event_loop.h"

namespace sluice {

class DurableCluster {
 public:
  struct Handlers {
    // What it changes goes into the commit that is about to begin.
    std::function<void(Cluster&)> on_settled;
    std::function<void(const Effects&)> on_effects;
    // The core is a new one, which has heard from no node.
    std::function<void()> on_reload;
    // What `load` was given has been accepted.
    std::function<void()> on_new_config;
    // The state can be neither written nor read.
    std::function<void(const Error&)> on_fatal;
  };

  DurableCluster(EventLoop& loop, Store store, DiskReserve& reserve, std::string owner, Handlers handlers);

  // Stores what is outstanding, then builds the core from the store under this configuration.
  Result<> load(std::shared_ptr<const Config> config);
  // The same under the present one, for a change to partitions.
  Result<> reload();

  // To make events happen. Their consequences are worked out and stored once the loop has nothing else to do.
  Cluster& for_events();
  // With the consequences of all events so far.
  Cluster& settled();
  [[nodiscard]] const Cluster& as_is() const { return *cluster_; }
  pb::Statistics& counts() { return cluster_->counts(); }

  // Refuses while the store cannot be written.
  [[nodiscard]] Result<> check_writable() const;
  Result<> check_room_for_job(std::size_t bytes);

  // Calls back once all that has happened so far is durable, or has been undone.
  using Callback = std::function<void(const Result<>&)>;
  void when_durable(Callback callback, std::optional<Receipt> receipt = std::nullopt);

  // Blocks until nothing is outstanding.
  void drain();

 private:
  void schedule();
  void settle();
  void advance();
  void begin_commit();
  void finish_commit();
  void recover(const Error& cause);
  Result<> restore(std::shared_ptr<const Config> config, KeptChanges kept = KeptChanges::kAll);

  EventLoop& loop_;
  std::string owner_;
  Handlers handlers_;
  std::shared_ptr<const Config> config_;
  std::optional<Cluster> cluster_;
  DiskReserve& reserve_;
  Committer committer_;
  Timer wake_;
  std::optional<Instant> wake_time_;
  Timer probe_;

  bool is_scheduled_ = false;
  bool is_committing_ = false;
  std::optional<Error> fault_;
  std::vector<Callback> in_commit_;
  std::vector<Callback> in_next_commit_;
  std::vector<Receipt> receipts_;
};

}  // namespace sluice
