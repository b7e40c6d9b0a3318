#include "controller/durable_cluster.h"

#include <algorithm>

#include "controller/call_times.h"
#include "daemon/log.h"

namespace sluice {

using namespace std::chrono_literals;

DurableCluster::DurableCluster(EventLoop& loop, Store store, DiskReserve& reserve, std::string owner, Handlers handlers)
    : loop_{loop},
      owner_{std::move(owner)},
      handlers_{std::move(handlers)},
      reserve_{reserve},
      committer_{std::move(store), reserve_, [this] { loop_.post([this] { finish_commit(); }); }},
      wake_{loop, [this] { advance(); }},
      probe_{loop, [this] { begin_commit(); }} {}

Result<> DurableCluster::restore(std::shared_ptr<const Config> config, KeptChanges kept) {
  const Instant now = wall_clock();
  TRY_ASSIGN(StoredState stored, committer_.load(to_time(now) - config->min_job_age));
  TRY_ASSIGN(Cluster cluster, Cluster::restore(config, owner_, std::move(stored), now, kept));
  if (cluster_) cluster.counts() = counts();
  cluster_.reset();
  cluster_.emplace(std::move(cluster));
  config_ = std::move(config);
  handlers_.on_reload();
  schedule();
  return {};
}

Result<> DurableCluster::load(std::shared_ptr<const Config> config) {
  const KeptChanges kept = cluster_ ? config->kept_by_reconfigure : KeptChanges::kAll;
  if (cluster_) {
    TRY(cluster_->check_replaceable());
    drain();
  }
  TRY(check_writable());
  TRY(restore(std::move(config), kept));
  handlers_.on_new_config();
  return {};
}

Result<> DurableCluster::reload() {
  drain();
  TRY(check_writable());
  return restore(config_);
}

Cluster& DurableCluster::for_events() {
  cluster_->set_time(wall_clock());
  schedule();
  return *cluster_;
}

Cluster& DurableCluster::settled() {
  for_events();
  settle();
  return *cluster_;
}

void DurableCluster::settle() {
  const auto start = std::chrono::steady_clock::now();
  cluster_->settle();
  add_to_timing(*counts().mutable_passes(), microseconds_since(start));
}

Result<> DurableCluster::check_writable() const {
  if (fault_) return fail("the controller cannot store changes, so nothing was changed: {}", fault_->message);
  return {};
}

Result<> DurableCluster::check_room_for_job(std::size_t bytes) { return reserve_.check_room(bytes); }

void DurableCluster::when_durable(Callback callback, std::optional<Receipt> receipt) {
  if (fault_) return callback({});
  in_next_commit_.push_back(std::move(callback));
  if (receipt) receipts_.push_back(std::move(*receipt));
  schedule();
}

void DurableCluster::schedule() {
  if (std::exchange(is_scheduled_, true)) return;
  loop_.post([this] {
    is_scheduled_ = false;
    advance();
  });
}

// While a commit is under way, events only gather: the next one takes them all.
void DurableCluster::advance() {
  if (is_committing_ || fault_) return;
  begin_commit();

  // The timer counts elapsed time, so it looks at the clock now and then in case that has been set.
  const std::optional<Instant> wake = cluster_->next_wake();
  if (!wake || (wake_.is_set() && wake >= wake_time_)) return;
  const Instant now = wall_clock();
  wake_time_ = std::clamp<Instant>(*wake, now, now + 10s);
  wake_.set(*wake_time_ - now);
}

void DurableCluster::begin_commit() {
  Batch batch{.receipts = std::exchange(receipts_, {})};
  if (fault_) {
    // Only a probe, which no call has the key of.
    batch.receipts.emplace_back();
  } else {
    cluster_->set_time(wall_clock());
    settle();
    handlers_.on_settled(*cluster_);
    batch.effects = cluster_->take_effects();
  }
  in_commit_ = std::exchange(in_next_commit_, {});
  if (!batch.effects.changes.empty() || !batch.receipts.empty()) {
    is_committing_ = true;
    return committer_.begin(std::move(batch));
  }
  handlers_.on_effects(batch.effects);
  for (const Callback& callback : std::exchange(in_commit_, {})) callback({});
}

void DurableCluster::finish_commit() {
  const std::optional<Batch> batch = committer_.take_if_done();
  if (!batch) return;
  is_committing_ = false;
  if (!batch->result) return recover(batch->result.error());
  if (std::exchange(fault_, std::nullopt)) log_info("the store can be written again");
  handlers_.on_effects(batch->effects);
  for (const Callback& callback : std::exchange(in_commit_, {})) callback({});
  schedule();
}

void DurableCluster::recover(const Error& cause) {
  probe_.set(1s);
  if (std::exchange(fault_, cause)) return;
  log_error("changes are refused until the store can be written; running jobs go on: {}", cause.message);
  receipts_.clear();
  if (const Result<> restored = restore(config_); !restored) handlers_.on_fatal(restored.error());
  for (std::vector<Callback>* callbacks : {&in_commit_, &in_next_commit_}) {
    for (const Callback& callback : std::exchange(*callbacks, {})) callback(check_writable());
  }
}

void DurableCluster::drain() {
  const auto await_commit = [&] {
    if (!is_committing_) return;
    committer_.wait_until_done();
    finish_commit();
  };
  await_commit();
  // A callback may make further changes.
  do {
    if (!fault_) begin_commit();
    await_commit();
  } while (!fault_ && !in_next_commit_.empty());
}

}  // namespace sluice
