#include "node/run.h"

#include <algorithm>

#include "base/time_text.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;

// A process may be forked while a sweep is under way, so killing is repeated.
constexpr auto kKillInterval = 100ms;
constexpr auto kLongestEpilog = 60s;
// How long the last output of a run that was stopped waits for a reader.
constexpr auto kLongestDelivery = 5s;

}  // namespace

Run::Run(pb::Launch launch, const Site& site, Processes& processes)
    : launch_{std::move(launch)}, site_{site}, processes_{processes} {}

void Run::start() {
  Result<> begun = processes_.begin(launch_);
  if (begun) begun = begin();
  if (!begun) fail_to_start(begun.error());
  control(pb::Control{launch_.control()});
}

void Run::fail_to_start(const Error& error) {
  outcome_.set_cause(format("node {}: {}", site_.node, error.message));
  terminate({.as = pb::Outcome::LOST, .cause = "DUE TO NODE FAILURE", .grace = 0s});
  outcome_.set_kind(pb::Outcome::LOST);
}

void Run::control(const pb::Control& wanted) {
  *launch_.mutable_control() = wanted;
  if (wanted.stop()) return terminate({.cause = wanted.stop_cause()});
  if (is_terminating_ || wanted.suspended() == is_suspended_) return;
  is_suspended_ = wanted.suspended();
  is_suspended_ ? processes_.suspend() : processes_.resume();
}

void Run::signal(const pb::Signal& order) {
  const int number = static_cast<int>(order.signal());
  order.whole_job() ? processes_.signal_all({number}) : signal_leader(number);
}

void Run::abandon(std::string cause) {
  if (!is_terminating_ && is_active()) outcome_.set_cause(std::move(cause));
  terminate({.as = pb::Outcome::LOST, .cause = "DUE TO NODE FAILURE"});
}

void Run::terminate(const Termination& how) {
  const Instant now = wall_clock();
  const Seconds grace = how.grace.value_or(Seconds{launch_.control().kill_wait()});
  kill_time_ = std::min<Instant>(kill_time_, now + grace);
  // After a task's failure srun still reads, and gets all that the others wrote.
  if (how.as != pb::Outcome::EXITED)
    delivery_deadline_ = std::min<Instant>(delivery_deadline_, now + grace + kLongestDelivery);
  if (!is_active() || std::exchange(is_terminating_, true)) return;
  outcome_.set_kind(how.as);
  announce_stop(format("CANCELLED AT {}{}{}", format_time(to_time(now)), how.cause.empty() ? "" : " ", how.cause));
  if (std::exchange(is_suspended_, false)) processes_.resume();
  if (grace > 0s) processes_.signal_all({how.signal, SIGCONT});
}

void Run::start_epilog(const std::function<void()>& in_child) {
  const Result<pid_t> child = processes_.fork_helper();
  if (child == 0) in_child();
  if (!child) return note(format("cannot run the task epilog: {}", child.error().message));
  epilogs_.insert(*child);
  epilog_deadline_ = wall_clock() + kLongestEpilog;
}

Instant Run::warning_time() const {
  if (was_warned_ || is_terminating_ || !is_active() || !launch_.has_warning() || !launch_.control().has_limit_time())
    return kNever;
  const Instant due = to_time(launch_.control().limit_time()) - Seconds{launch_.warning().seconds_before_end()};
  // A warning that is due from the start would kill the script before it had set its trap.
  return due > start_time_ ? due : start_time_ + 5s;
}

// The limit counts from the whole second in which the job started, and the job must have all of it.
Instant Run::stop_time() const {
  const bool is_limited = delivery_deadline_ >= kNever && launch_.control().has_stop_time();
  return is_limited ? to_time(launch_.control().stop_time()) + 1s : kNever;
}

void Run::watch(Poller& poller) {
  const bool awaits_epilog = !epilogs_.empty() && !is_active();
  poller.wake_at(std::min({awaits_epilog ? std::max(kill_time_, epilog_deadline_) : kill_time_, warning_time(),
                           stop_time(), processes_.next_deadline()}));
  if (delivery_deadline_ > wall_clock()) poller.wake_at(delivery_deadline_);
}

void Run::keep_time(Instant now) {
  if (now >= warning_time()) {
    was_warned_ = true;
    signal_leader(static_cast<int>(launch_.warning().signal()));
  }
  if (now >= stop_time()) terminate({.as = pb::Outcome::TIMED_OUT, .cause = "DUE TO TIME LIMIT"});
}

void Run::notice_end(Instant now) {
  has_ended_ = true;
  if (const std::optional<std::string> overrun = processes_.memory_overrun()) {
    if (outcome_.kind() == pb::Outcome::EXITED) outcome_.set_kind(pb::Outcome::OUT_OF_MEMORY);
    outcome_.set_cause(*overrun);
    note(*overrun);
  }
  // As in Slurm, what is left behind gets no grace. What was told to stop keeps the grace that it was given.
  if (!is_terminating_) kill_time_ = now;
}

std::optional<pb::Outcome> Run::advance(Instant now) {
  // Before the exits: a script that ends because its step has reached the same limit has timed out too.
  keep_time(now);
  keep_links(now);
  const bool has_processes = processes_.reap([this](const Processes::Exit& exit) {
    if (epilogs_.erase(exit.pid) == 0) take_exit(exit);
  });
  if (!has_ended_ && !is_active()) notice_end(now);
  processes_.advance(now);
  if (has_processes || is_active()) {
    const bool awaits_epilog = !epilogs_.empty() && !is_active() && now < epilog_deadline_;
    if (now < kill_time_ || awaits_epilog) return std::nullopt;
    const Seconds delay = kill_tasks_first();
    if (delay == 0s) processes_.signal_all({SIGKILL});
    kill_time_ = now + std::max<Instant::duration>(delay, kKillInterval);
    return std::nullopt;
  }
  kill_time_ = kNever;
  if (!wind_up(now >= delivery_deadline_)) return std::nullopt;
  *outcome_.mutable_usage() = processes_.end();
  outcome_.set_end_time(epoch_seconds(to_time(now)));
  return std::move(outcome_);
}

}  // namespace sluice
