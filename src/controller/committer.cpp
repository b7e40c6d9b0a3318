#include "controller/committer.h"

#include "daemon/log.h"

namespace sluice {

Committer::Committer(Store store, DiskReserve& reserve, std::function<void()> on_done)
    : store_{std::move(store)}, reserve_{reserve}, on_done_{std::move(on_done)}, thread_{[this] { run(); }} {}

Committer::~Committer() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Committer::begin(Batch batch) {
  {
    const std::scoped_lock lock{mutex_};
    waiting_ = std::move(batch);
  }
  changed_.notify_all();
}

std::optional<Batch> Committer::take_if_done() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(done_, std::nullopt);
}

void Committer::wait_until_done() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return done_.has_value(); });
}

Result<StoredState> Committer::load(Time ended_since) {
  const std::scoped_lock lock{store_mutex_};
  return store_.load(ended_since);
}

void Committer::run() {
  // Erasures within this time share one scrubbing.
  constexpr Seconds kScrubDelay{1};
  using Clock = std::chrono::steady_clock;
  Clock::time_point scrub_time = Clock::now() + kScrubDelay;
  while (true) {
    std::unique_lock lock{mutex_};
    const auto has_work = [&] { return waiting_ || stopping_; };
    changed_.wait_until(lock, scrub_time, has_work);
    std::optional<Batch> batch = std::exchange(waiting_, std::nullopt);
    if (!batch && stopping_) return;
    lock.unlock();

    const std::scoped_lock store_lock{store_mutex_};
    if (batch) {
      batch->result = commit(*batch);
      lock.lock();
      done_ = std::move(batch);
      lock.unlock();
      changed_.notify_all();
      on_done_();
    }
    if (Clock::now() >= scrub_time) {
      if (const Result<> scrubbed = store_.scrub(); !scrubbed) log_debug("{}", scrubbed.error().message);
      scrub_time = Clock::time_point::max();
    }
    if (store_.needs_scrubbing()) scrub_time = std::min(scrub_time, Clock::now() + kScrubDelay);
  }
}

Result<> Committer::commit(Batch& batch) {
  const auto write = [&] { return store_.write(batch.effects.changes, batch.receipts, to_time(wall_clock())); };
  if (const Result<> written = write(); !written) {
    log_error("{}; trying again with the reserve of disk space", written.error().message);
    reserve_.give_up();
    static_cast<void>(store_.scrub());
    TRY(write());
  }
  fill_launches(batch.effects.orders);
  return {};
}

void Committer::fill_launches(std::vector<NodeOrder>& orders) {
  const auto content_of = [&](std::string_view digest) {
    auto content = find_content(store_.database(), digest);
    if (!content) log_error("{}", content.error().message);
    return std::move(content).value_or(std::nullopt);
  };
  for (NodeOrder& each : orders) {
    if (!each.order.launch().has_script()) continue;
    pb::Launch& launch = *each.order.mutable_launch();
    std::optional<std::string> script = content_of(launch.script());
    std::optional<std::string> environment = content_of(launch.environment());
    if (script && environment) {
      launch.set_script(std::move(*script));
      launch.set_environment(std::move(*environment));
    } else {
      // The job has ended within this same batch, or the store is damaged. The node fails such a launch.
      launch.clear_script();
      launch.clear_environment();
    }
  }
}

}  // namespace sluice
