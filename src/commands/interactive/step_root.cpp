#include "commands/interactive/step_root.h"

#include <array>
#include <cerrno>
#include <csignal>

#include "commands/interactive/signal_queue.h"
#include "commands/interactive/step_plan.h"
#include "model/step.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;

// For the tasks that are ended because another has failed.
constexpr auto kGraceAfterFailure = 2s;
// A program that forgets MPI_Finalize ends on all ranks at about the same time, and is not to be cut short.
constexpr auto kGraceAfterDesertion = 10s;
// Once the controller has the step as ended, only a node that it has given up can still be silent.
constexpr auto kLongestSilence = 5s;
constexpr auto kLongestQuietStall = 30s;

pb::Attach attach_for(const StepConduct& conduct) {
  pb::Attach attach;
  if (conduct.only_watches) attach.set_only_watches(true);
  return attach;
}

}  // namespace

Result<> queue_step_signals() {
  return queue_signals({SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE, SIGWINCH, SIGCONT});
}

StepRoot::StepRoot(Console& console, const pb::StepPlan& plan, StepOutput& output, Attendance* attendance,
                   const StepConduct& conduct)
    : console_{console},
      plan_{plan},
      output_{output},
      attendance_{attendance},
      conduct_{conduct},
      branches_{ClusterFolder::find(), plan, 0, static_cast<std::uint32_t>(plan.parts_size()), attach_for(conduct)},
      board_{plan} {}

int StepRoot::run() {
  if (conduct_.is_raw) raw_terminal_.emplace();
  if (conduct_.input < 0 && !conduct_.only_watches) branches_.send_input({});
  last_heard_ = wall_clock();
  for (Poller poller;; poller.wait()) {
    take_signals();
    branches_.connect(handler_);
    enforce_rules(poller);
    if (branches_.are_done() || is_abandoned_) break;
    watch_input(poller);
    branches_.watch(poller, handler_);
    if (attendance_ != nullptr) attendance_->watch(poller);
    watch_signals(poller);
  }
  output_.finish();
  raw_terminal_.reset();
  const bool is_cut_short = has_losses_ || is_abandoned_;
  // With a part lost, some node may be waiting for a link that will never come.
  if (attendance_ != nullptr) is_cut_short ? attendance_->leave() : attendance_->await_end();
  return decided_status_.value_or(std::max(board_.highest_status(), is_cut_short ? 1 : 0));
}

void StepRoot::watch_input(Poller& poller) {
  if (conduct_.input < 0 || !board_.has_running_tasks()) return;
  if (!branches_.take_input()) return explain_stall(poller);
  input_stalled_since_ = kNever;
  // A shell's `fg` sends no signal to a job that is running.
  if (conduct_.input == STDIN_FILENO && is_in_background()) return poller.wake_at(wall_clock() + 500ms);
  poller.watch(conduct_.input, POLLIN, [this] { read_input(); });
}

void StepRoot::explain_stall(Poller& poller) {
  if (has_explained_stall_ || plan_.has_input_task() || plan_.has_terminal() ||
      plan_.components(0).runs_own_command() || task_count(plan_) == 1)
    return;
  input_stalled_since_ = std::min(input_stalled_since_, wall_clock());
  has_explained_stall_ = wall_clock() >= input_stalled_since_ + kLongestQuietStall;
  if (!has_explained_stall_) return poller.wake_at(input_stalled_since_ + kLongestQuietStall);
  say("the input waits for a task that does not read it; --input=0 gives it to task 0 alone");
}

void StepRoot::read_input() {
  if (conduct_.input == STDIN_FILENO && is_in_background()) return;
  if (input_bytes_ >= kBulkBytes && branches_.splice_input(conduct_.input)) return;
  std::array<char, kStreamChunkBytes> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled by read.
  const ssize_t count = ::read(conduct_.input, buffer.data(), buffer.size());
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return;
  input_bytes_ += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  if (count > 0) return branches_.send_input({buffer.data(), static_cast<std::size_t>(count)});
  // Tasks must not take a part of their input for all of it. A closed or write-only stream, as under nohup, is empty.
  if (count < 0 && errno != EBADF && !conduct_.only_watches && ::isatty(conduct_.input) == 0) {
    fail_step(fail_errno("cannot read the input").error().message, 1, 0s);
  } else if (!conduct_.only_watches) {
    branches_.send_input({});
  }
  conduct_.input = -1;
}

void StepRoot::take(const Parcel& parcel) {
  last_heard_ = wall_clock();
  const pb::Relay& message = parcel.message;
  if (parcel.lane != Lane::kMessage) return take_output(parcel);
  if (message.has_to_part()) branches_.route(message, handler_);
  if (message.has_exits()) take_exits(message.exits());
  if (message.has_rank_began_mpi()) uses_mpi_ = true;
  if (message.has_gather()) {
    for (const pb::Relay& result : gatherings_.add(message.gather())) branches_.broadcast(result);
  }
  if (message.has_abort()) {
    const int code = message.abort().code();
    fail_step(format("{} called MPI_Abort with code {}", board_.name_rank(message.abort().rank()), code),
              code & UINT8_MAX, 0s);
  }
  if (!message.has_loss()) return;
  has_losses_ = true;
  complain(message.loss().cause());
  if (!conduct_.survives_losses || uses_mpi_) stop(kGraceAfterFailure, SIGTERM, true);
}

void StepRoot::take_output(const Parcel& parcel) {
  const bool was_bulk = output_bytes_ >= kBulkBytes;
  if ((output_bytes_ += parcel.data.size()) >= kBulkBytes && !was_bulk && task_count(plan_) == 1) {
    branches_.set_outlet([this](Lane lane, int socket, std::size_t size) {
      const std::size_t moved = output_.splice(lane, socket, size);
      last_heard_ = wall_clock();
      // The wait may have been cut short by one, and the write that follows may block too.
      take_signals();
      branches_.flush();
      return moved;
    });
  }
  const Result<> written = output_.write(parcel.rank, parcel.lane, parcel.data, [this] {
    take_signals();
    branches_.flush();
    return !is_forced_;
  });
  last_heard_ = wall_clock();
  if (written) return;
  if (errno != EPIPE) return fail_step(written.error().message, 1, kGraceAfterFailure);
  // As in a pipeline: the reader has all that it wants.
  conduct_.names_failures = false;
  output_.discard_all();
  conduct_.only_watches ? force_end() : stop(kGraceAfterFailure, SIGPIPE, false);
}

void StepRoot::take_exits(const pb::Relay::Exits& exits) {
  first_exit_ = std::min(first_exit_, wall_clock());
  if (exits.were_stopped()) is_stopping_ = true;
  for (const std::string& line : board_.take(exits)) {
    if (conduct_.names_failures) complain(line);
  }
}

void StepRoot::enforce_rules(Poller& poller) {
  const Instant now = wall_clock();
  const auto is_due = [&](Instant time) {
    if (now < time) poller.wake_at(time);
    return now >= time;
  };
  if (attendance_ == nullptr || !attendance_->ended()) last_heard_ = now;
  if (attendance_ != nullptr && attendance_->ended() && is_due(last_heard_ + kLongestSilence)) {
    // We may have been stopped, and not the nodes silent.
    branches_.drain(handler_);
    if (last_heard_ < now) branches_.give_up("the step has ended without word from it", handler_);
    poller.wake_at({});
  }
  if (conduct_.only_watches || is_stopping_ || !board_.has_running_tasks()) return;

  if (const auto& deserter = board_.deserter(); deserter && uses_mpi_) {
    const int status = exit_status_of(*deserter);
    desertion_deadline_ = std::min<Instant>(desertion_deadline_, now + (status != 0 ? 0s : kGraceAfterDesertion));
    const std::string how = status != 0 ? describe_exit(*deserter) : "it exited while the others were still in MPI";
    if (is_due(desertion_deadline_))
      fail_step(format("MPI {} has died ({})", board_.name_rank(deserter->rank()), how), std::max(status, 1),
                kGraceAfterFailure);
  }
  if (conduct_.kill_on_bad_exit && board_.highest_status() != 0) fail_step({}, std::nullopt, kGraceAfterFailure);
  if (conduct_.wait > 0s && !is_stopping_ && is_due(first_exit_ + conduct_.wait)) {
    say(format("First task exited {}s ago", conduct_.wait.count()));
    for (const std::string& line : board_.describe()) say(line);
    stop(0s, SIGTERM, true);
  }
}

void StepRoot::fail_step(std::string_view why, std::optional<int> status, Seconds grace) {
  if (is_stopping_) return;
  if (!why.empty()) complain(why);
  decided_status_ = status;
  if (conduct_.only_watches) return force_end();
  if (conduct_.names_failures) say(format("Terminating StepId={}", step_label(plan_.parts(0).run())));
  stop(grace, SIGTERM, true);
}

void StepRoot::stop(std::optional<Seconds> grace, int signal, bool after_failure) {
  if (conduct_.only_watches) return;
  is_stopping_ = true;
  pb::Relay message;
  if (grace) message.mutable_stop()->set_grace(static_cast<std::uint32_t>(grace->count()));
  message.mutable_stop()->set_signal(static_cast<std::uint32_t>(signal));
  message.mutable_stop()->set_after_failure(after_failure);
  if (after_failure && board_.highest_status() == 0)
    message.mutable_stop()->set_exit_status(static_cast<std::uint32_t>(decided_status_.value_or(1)));
  branches_.broadcast(message);
}

// The second time, it stops waiting for the nodes as well. They end the tasks when they find the links gone.
void StepRoot::force_end() {
  if (std::exchange(is_forced_, true) || conduct_.only_watches) {
    is_abandoned_ = true;
    return;
  }
  say("forcing job termination");
  stop(0s, SIGTERM, false);
}

void StepRoot::interrupt() {
  const Instant now = wall_clock();
  const bool is_second = now - std::exchange(last_interrupt_, now) < 1s;
  if (conduct_.only_watches || is_stopping_) return force_end();
  if (conduct_.on_interrupt == StepConduct::Interrupt::kReport && !is_second) {
    say("interrupt (one more within 1 sec to abort)");
    for (const std::string& line : board_.describe()) say(line);
    return;
  }
  say(format("sending Ctrl-C to StepId={}", step_label(plan_.parts(0).run())));
  if (conduct_.on_interrupt != StepConduct::Interrupt::kPassOn || is_second) return stop(std::nullopt, SIGINT, false);
  pb::Relay message;
  message.set_signal(SIGINT);
  branches_.broadcast(message);
}

void StepRoot::take_signals() {
  while (const std::optional<int> signal = take_signal()) {
    pb::Relay message;
    switch (*signal) {
      case SIGINT: interrupt(); break;
      case SIGTERM:
        conduct_.terminates_gently && !std::exchange(was_terminated_, true) ? stop(std::nullopt, SIGTERM, false)
                                                                            : force_end();
        break;
      case SIGQUIT:
      case SIGHUP: force_end(); break;
      case SIGWINCH:
        if (const auto size = window_size(); size && plan_.has_terminal()) *message.mutable_resize() = *size;
        break;
      case SIGPIPE:
      case SIGCONT: break;
      default: message.set_signal(static_cast<std::uint32_t>(*signal));
    }
    if (message.kind_case() != pb::Relay::KIND_NOT_SET && !conduct_.only_watches) branches_.broadcast(message);
  }
}

void StepRoot::say(std::string_view text) {
  raw_terminal_.reset();
  if (!conduct_.quiet) console_.complain(format("{}: {}", console_.program(), text));
}

void StepRoot::complain(std::string_view text) {
  raw_terminal_.reset();
  console_.error(text);
}

}  // namespace sluice
