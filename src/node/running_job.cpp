#include "node/running_job.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/display.h"
#include "base/process.h"
#include "base/time_text.h"
#include "node/job_process.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;

// A process may be forked while a sweep is under way, so killing is repeated.
constexpr auto kKillInterval = 100ms;

}  // namespace

RunningJob::RunningJob(pb::Launch launch, const std::string& script_path, const Site& site, std::span<char> cause_page,
                       Processes& processes)
    : processes_{processes}, launch_{std::move(launch)}, site_{site}, cause_page_{cause_page} {
  cause_page_.front() = '\0';
  const Result<> begun = processes_.begin(launch_);
  const Result<pid_t> child = begun ? processes_.fork_task({}) : Failure{begun.error()};
  if (child == 0) {
    const std::string cause = exec_script(launch_, script_path, site, processes_).message;
    cause_page_[cause.copy(cause_page_.data(), cause_page_.size() - 1)] = '\0';
    ::_exit(1);
  }
  if (!child) {
    outcome_.set_kind(pb::Outcome::LOST);
    outcome_.set_cause(format("node {}: {}", site.node, child.error().message));
    return;
  }
  script_ = *child;
  launch_.clear_environment();
  control(pb::Control{launch_.control()});
}

void RunningJob::control(const pb::Control& wanted) {
  *launch_.mutable_control() = wanted;
  if (wanted.stop()) return terminate(pb::Outcome::STOPPED, wanted.stop_cause(), wall_clock());
  if (is_terminating_ || wanted.suspended() == is_suspended_) return;
  is_suspended_ = wanted.suspended();
  if (is_suspended_) {
    processes_.suspend();
  } else {
    processes_.resume();
  }
}

void RunningJob::signal(const pb::Signal& order) const {
  const int number = static_cast<int>(order.signal());
  if (order.whole_job()) {
    processes_.signal_all({number});
  } else if (script_ != 0) {
    ::kill(script_, number);
  }
}

// From a child, since the file is the user's, and not for long, since it may be on a file system that hangs.
void RunningJob::note(std::string_view text) const {
  constexpr auto kLongestWait = 500ms;
  const pid_t writer = ::fork();
  if (writer == 0) {
    append_to_errors(launch_, printable(text));
    ::_exit(0);
  }
  if (writer > 0 && await_exit(writer, kLongestWait)) ::waitpid(writer, nullptr, WNOHANG);
}

void RunningJob::abandon(std::string cause) {
  if (!is_terminating_ && script_ != 0) outcome_.set_cause(std::move(cause));
  terminate(pb::Outcome::LOST, "DUE TO NODE FAILURE", wall_clock());
}

void RunningJob::terminate(pb::Outcome::Kind as, std::string_view cause, Instant now) {
  const Seconds grace{launch_.control().kill_wait()};
  kill_time_ = std::min<Instant>(kill_time_, now + grace);
  if (script_ == 0 || std::exchange(is_terminating_, true)) return;
  outcome_.set_kind(as);
  note(format("*** JOB {} ON {} CANCELLED AT {}{}{} ***", id().job(), site_.node, format_time(to_time(now)),
              cause.empty() ? "" : " ", cause));
  if (grace > 0s) processes_.signal_all({SIGTERM, SIGCONT});
}

void RunningJob::take_exit_status(int status) {
  script_ = 0;
  if (WIFSIGNALED(status)) outcome_.set_signal(static_cast<std::uint32_t>(WTERMSIG(status)));
  if (WIFEXITED(status)) outcome_.set_exit_status(static_cast<std::uint32_t>(WEXITSTATUS(status)));
  if (cause_page_.front() == '\0') return;
  outcome_.set_kind(pb::Outcome::NOT_STARTED);
  outcome_.set_cause(std::string{cause_page_.begin(), std::ranges::find(cause_page_, '\0')});
}

bool RunningJob::reap() {
  return processes_.reap([this](const Processes::Exit& exit) {
    if (exit.pid != script_) return;
    take_exit_status(exit.status);
    if (const auto overrun = processes_.memory_overrun()) {
      if (!is_terminating_) outcome_.set_kind(pb::Outcome::OUT_OF_MEMORY);
      outcome_.set_cause(*overrun);
      note(*overrun);
    }
    // As in Slurm, what the script leaves behind gets no grace.
    kill_time_ = {};
  });
}

Instant RunningJob::warning_time() const {
  if (was_warned_ || is_terminating_ || !launch_.warning().to_batch_shell() || !launch_.control().has_limit_time())
    return kNever;
  const Instant due = to_time(launch_.control().limit_time()) - Seconds{launch_.warning().seconds_before_end()};
  // A warning that is due from the start would kill the script before it had set its trap.
  return due > start_time_ ? due : start_time_ + 5s;
}

// The limit counts from the whole second in which the job started, and the job must have all of it.
Instant RunningJob::stop_time() const {
  return !is_terminating_ && launch_.control().has_stop_time() ? to_time(launch_.control().stop_time()) + 1s : kNever;
}

Instant RunningJob::next_deadline() const {
  return script_ == 0 ? kill_time_ : std::min({kill_time_, warning_time(), stop_time(), processes_.next_deadline()});
}

std::optional<pb::Outcome> RunningJob::advance(Instant now) {
  if (!reap()) {
    *outcome_.mutable_usage() = processes_.end();
    outcome_.set_end_time(epoch_seconds(to_time(now)));
    return std::move(outcome_);
  }
  if (script_ != 0 && now >= warning_time()) {
    was_warned_ = true;
    ::kill(script_, static_cast<int>(launch_.warning().signal()));
  }
  if (script_ != 0 && now >= stop_time()) terminate(pb::Outcome::TIMED_OUT, "DUE TO TIME LIMIT", now);
  processes_.advance(now);
  if (now >= kill_time_) {
    processes_.signal_all({SIGKILL});
    kill_time_ = now + kKillInterval;
  }
  return std::nullopt;
}

}  // namespace sluice
