#include "node/step/step_run.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/limits.h"
#include "model/messages.h"
#include "model/step.h"
#include "node/user_process.h"

namespace sluice {
namespace {

constexpr std::size_t kMostWatchers = 16;
// Tasks that end together are reported together, and so share a line.
constexpr std::chrono::milliseconds kExitGathering{20};
// So that one rank can read an input file of some size while the others never do.
constexpr std::size_t kMostUnreadInput = 8 * kMebibyte;
// Each branch is sent a copy of the plan.
constexpr std::uint32_t kMostBranches = 16;
// A step waits no longer for an sattach that has stopped reading.
constexpr Seconds kLongestWatcherStall{5};
// For the PMIx server to remove its files once the tasks have been killed.
constexpr Seconds kServerGrace{1};
// Far above what a srun that keeps to the protocol ever has on its way.
constexpr std::size_t kMostHeldBytes = 16 * kMebibyte;

// The plan is the user's word, and the launch the controller's.
bool agrees_with(const pb::Launch& launch, const pb::StepPlan& plan, const pb::Relay::Begin& begin) {
  if (begin.part() >= begin.end_part() || std::cmp_greater(begin.end_part(), plan.parts_size())) return false;
  const pb::StepPlan::Part& own = plan.parts(static_cast<int>(begin.part()));
  return std::cmp_less(own.component(), plan.components_size()) &&
         std::cmp_equal(own.ranks_size(), launch.share().tasks());
}

}  // namespace

bool StepRun::is_active() const {
  return branches_ ? !tasks_.empty() || (mpi_ && mpi_->has_server()) : !is_terminating();
}

void StepRun::attach(const pb::Attach& request, Descriptor socket) {
  RelayLink link{std::move(socket)};
  if (request.only_watches() && is_done_) return link.finish();
  if (is_done_ || (!branches_ && is_terminating()))
    return link.refuse(outcome().has_cause() ? outcome().cause() : "the step has ended");
  // Only the owner may start tasks. Whoever runs the cluster may watch them.
  if (request.uid() != launch().owner().uid() && !(request.only_watches() && request.uid() == ::geteuid()))
    return link.refuse(std::string{message::kAccessDenied});
  if (request.only_watches() ? watchers_.size() >= kMostWatchers : was_attached_)
    return link.refuse("the step takes no more connections");
  pb::Relay joined;
  joined.set_joined(true);
  link.send(joined);
  if (request.only_watches()) return watchers_.push_back({std::move(link)});
  above_.link = std::move(link);
  was_attached_ = true;
  above_.link.drain([this](const Parcel& parcel) { take_from_above(parcel); });
}

void StepRun::take_plan(const pb::Relay::Begin& begin) {
  if (branches_) return;
  if (is_terminating()) return above_.link.refuse("the step has ended");
  if (!plan_.ParseFromString(begin.plan()) || !agrees_with(launch(), plan_, begin))
    return above_.link.refuse("srun asks for other tasks than the controller has allowed");
  part_ = begin.part();
  plan_.set_fan_out(std::min(plan_.fan_out(), kMostBranches));
  pb::Attach request;
  request.set_uid(launch().owner().uid());
  // Those below come first, so that the nodes start their tasks side by side.
  branches_.emplace(ClusterFolder{site().cluster_folder}, plan_, part_ + 1, begin.end_part(), request);
  branches_->connect(from_below_);
  if (!early_notes_.empty()) take_output(Lane::kError, step().part().ranks(0), early_notes_);

  if (const Result<> started = start_tasks(); !started) {
    fail_to_start(started.error());
    pb::Relay loss;
    loss.mutable_loss()->set_part(part_);
    loss.mutable_loss()->set_end_part(part_ + 1);
    loss.mutable_loss()->set_cause(outcome().cause());
    above_.link.send(loss);
  }
  if (is_suspended()) processes().suspend();
}

Result<TaskEnds> StepRun::open_streams(std::uint32_t rank) {
  const pb::StepPlan::Component& component = step().component();

  TaskStreams& streams = streams_.emplace_back(rank, !is_alone() && !plan_.unbuffered() && !plan_.has_terminal());
  if (plan_.has_terminal()) return rank == 0 ? streams.open_terminal(plan_.terminal()) : TaskEnds{};
  return streams.open_pipes(
      {.input = component.input().empty() && (!plan_.has_input_task() || plan_.input_task() == rank),
       .output = component.output().empty(),
       .error = true,
       .unbuffered = plan_.unbuffered()});
}

Result<> StepRun::start_tasks() {
  const StepPart own = step();
  if (plan_.offers_pmix()) {
    mpi_.emplace(own, processes(),
                 MpiHandlers{.send = [this](const pb::Relay& message) { route(message); },
                             .note = [this](std::string_view text) { note(text); }});
  }
  std::optional<Pipe> files_opened;
  if (own.part().ranks_size() > 1 && (own.component().has_output() || own.component().has_error())) {
    TRY_ASSIGN(files_opened, make_pipe());
  }
  for (const std::uint32_t rank : own.part().ranks()) {
    TaskStart task{.place = {rank, static_cast<std::uint32_t>(streams_.size())},
                   .files_opened = files_opened ? &*files_opened : nullptr};
    TRY_ASSIGN(task.ends, open_streams(rank));
    TRY(task.ends.give_to(launch().owner().uid()));
    if (mpi_ && plan_.offers_pmi()) {
      TRY_ASSIGN(task.pmi, mpi_->add_task(rank));
    }
    TRY_ASSIGN(const pid_t pid, processes().fork_task(task.place));
    if (pid == 0) {
      task.mpi_variables = mpi_ ? mpi_->variables(rank) : "";
      exec_task(own, std::move(task));
    }
    tasks_[pid] = task.place;
  }
  return {};
}

void StepRun::count_status(int status) {
  pb::Outcome& total = outcome();
  const std::pair<std::uint32_t, std::uint32_t> own{WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                                                    WIFSIGNALED(status) ? WTERMSIG(status) : 0};
  if (!counts_statuses_ || own <= std::pair{total.exit_status(), total.signal()}) return;
  total.set_exit_status(own.first);
  total.set_signal(own.second);
}

void StepRun::take_exit(const Processes::Exit& exit) {
  const auto task = tasks_.extract(exit.pid);
  if (!task) {
    if (mpi_) mpi_->take_exit(exit);
    return;
  }
  const TaskPlace place = task.mapped();
  streams_[place.local].drain(*this);
  streams_[place.local].close_input();
  pb::Relay::Exit& report = *exits_.mutable_exits()->add_exits();
  exits_due_ = std::min(exits_due_, wall_clock() + kExitGathering);
  report.set_rank(place.rank);
  report.set_status(exit.status);
  if (exit.was_out_of_memory) report.set_was_out_of_memory(true);
  if (mpi_) report.set_mpi(mpi_->end_task(place.local, tasks_.empty()));
  count_status(exit.status);
  if (step().has_epilog()) start_epilog([&] { run_epilogs(step(), place); });
}

void StepRun::announce_stop(std::string_view when_and_why) {
  if (branches_ && part_ == 0 && id().step() < kFirstUnlistedStep)
    note(format("*** STEP {} ON {} {} ***", step_label(id()), site().node, when_and_why));
}

Seconds StepRun::kill_tasks_first() {
  if (!mpi_ || !mpi_->has_server() || std::exchange(has_killed_tasks_, true)) return {};
  for (const auto& [pid, place] : tasks_) ::kill(pid, SIGKILL);
  return kServerGrace;
}

void StepRun::note(std::string_view text) {
  if (branches_) return take_output(Lane::kError, step().part().ranks(0), complaint(text));
  if (early_notes_.size() < kStreamChunkBytes) early_notes_ += complaint(text);
}

void StepRun::take_output(Lane lane, std::uint32_t rank, std::string_view data) {
  above_.link.send(lane, rank, data);
  for (Reader& watcher : watchers_) watcher.link.send(lane, rank, data);
}

bool StepRun::splice_output(int source, Lane lane, std::uint32_t rank) {
  return watchers_.empty() && above_.link.splice_from(source, lane, rank);
}

bool StepRun::has_room() const {
  return above_.link.has_room() &&
         std::ranges::all_of(watchers_, [](const Reader& each) { return each.link.has_room(); });
}

std::size_t StepRun::input_bytes_waiting() const {
  std::size_t most = 0;
  for (const TaskStreams& streams : streams_) most = std::max(most, streams.input_bytes_waiting());
  return most;
}

void StepRun::take_input(Reader& from, std::string_view data) {
  if (data.size() > kStreamChunkBytes) return from.link.close();
  if ((input_bytes_ += data.size()) >= kBulkBytes && branches_ && is_alone() && &from == &above_ && !streams_.empty())
    above_.link.set_outlet([this](Lane lane, int socket, std::size_t size) {
      return lane == Lane::kInput ? streams_.front().splice_input(socket, size) : 0;
    });
  const auto shared = std::make_shared<const std::string>(data);
  for (TaskStreams& streams : streams_) streams.add_input(shared);
  if (branches_ && &from == &above_) branches_->send_input(data);
}

// Up, unless it is for this part or one below.
void StepRun::route(const pb::Relay& message) {
  if (message.has_abort()) count_status(W_EXITCODE(message.abort().code() & UINT8_MAX, 0));
  if (!message.has_to_part() || !route_down(message)) above_.link.send(message);
}

bool StepRun::route_down(const pb::Relay& message) {
  if (message.to_part() != part_) return branches_->route(message, from_below_);
  if (mpi_) mpi_->take(message);
  return true;
}

void StepRun::take_from_below(const Parcel& parcel) {
  if (parcel.message.has_to_part()) return route(parcel.message);
  parcel.frame.empty() ? above_.link.send(parcel.message) : above_.link.forward(parcel.frame);
}

void StepRun::take_from_above(const Parcel& parcel) {
  const pb::Relay& message = parcel.message;
  if (message.has_begin()) return take_plan(message.begin());
  if (!branches_) return;
  if (parcel.lane == Lane::kInput) return take_input(above_, parcel.data);
  if (message.has_to_part()) return static_cast<void>(route_down(message));

  branches_->broadcast(message);
  if (message.has_signal()) processes().signal_all({static_cast<int>(message.signal())});
  if (message.has_resize() && !streams_.empty()) streams_.front().resize(message.resize());
  if (message.has_gathered() && mpi_) mpi_->take(message);
  if (!message.has_stop()) return;
  const pb::Relay::Stop& stop = message.stop();
  const Seconds kill_wait{launch().control().kill_wait()};
  count_status(W_EXITCODE(static_cast<int>(stop.exit_status() & UINT8_MAX), 0));
  if (stop.after_failure() && !is_terminating()) counts_statuses_ = false;
  terminate({.as = stop.after_failure() ? pb::Outcome::EXITED : pb::Outcome::STOPPED,
             .grace = stop.has_grace() ? std::min(Seconds{stop.grace()}, kill_wait) : kill_wait,
             .signal = stop.has_signal() ? static_cast<int>(stop.signal()) : SIGTERM});
}

void StepRun::send_what_is_due() {
  if (exits_.has_exits() && (tasks_.empty() || wall_clock() >= exits_due_)) {
    exits_due_ = kNever;
    exits_.mutable_exits()->set_were_stopped(is_terminating());
    above_.link.send(exits_);
    for (Reader& watcher : watchers_) watcher.link.send(exits_);
    exits_.Clear();
  }
  const std::size_t most_input = is_alone() ? 1 : kMostUnreadInput;
  const auto acknowledge = [&](Reader& reader) {
    if (input_bytes_waiting() >= most_input || (branches_ && !branches_->take_input())) return;
    pb::Relay taken;
    taken.set_inputs_taken(reader.link.take_input_count());
    if (taken.inputs_taken() > 0) reader.link.send(taken);
  };
  acknowledge(above_);
  std::ranges::for_each(watchers_, acknowledge);
}

void StepRun::watch_links(Poller& poller) {
  const std::size_t held =
      input_bytes_waiting() + (branches_ ? branches_->backlog() : 0) + (mpi_ ? mpi_->backlog() : 0);
  // Output comes on top of this, but only a pipe's worth for each task.
  const bool is_swamped = above_.link.backlog() > kMostHeldBytes + streams_.size() * 2 * kMebibyte;
  const auto if_reading = [&](RelayLink::Handler handler) {
    return held < kMostHeldBytes && !is_swamped ? std::move(handler) : nullptr;
  };
  above_.link.watch(poller, if_reading([this](const Parcel& parcel) { take_from_above(parcel); }));
  std::erase_if(watchers_, [](const Reader& each) { return !each.link.is_open(); });
  for (Reader& watcher : watchers_) {
    watcher.link.watch(poller, if_reading([this, &watcher](const Parcel& parcel) {
                         if (parcel.lane == Lane::kInput && !parcel.data.empty()) take_input(watcher, parcel.data);
                       }));
    if (watcher.link.backlog() == 0) continue;
    watcher.patient_until = std::min(watcher.patient_until, wall_clock() + kLongestWatcherStall);
    poller.wake_at(watcher.patient_until);
  }
  if (!branches_) return;
  branches_->watch(poller, above_.link.has_room() ? from_below_ : nullptr);
}

void StepRun::keep_links(Instant now) {
  if (was_attached_ ? !above_.link.is_open() : now >= attach_deadline_) {
    if (is_active() && !is_terminating())
      outcome().set_cause(was_attached_ ? "its srun has gone" : "its srun never reached the node");
    terminate({});
    if (branches_) branches_->give_up({}, [](const Parcel&) {});
  }
  if (branches_) branches_->connect(from_below_);
  for (Reader& watcher : watchers_) {
    const bool holds_us_up = is_done_ ? watcher.link.backlog() > 0 : !watcher.link.has_room();
    if (!holds_us_up) watcher.patient_until = kNever;
    if (holds_us_up && now >= watcher.patient_until) watcher.link.close();
  }
}

void StepRun::watch(Poller& poller) {
  if (!was_attached_ && !is_terminating()) poller.wake_at(attach_deadline_);
  // The last bytes may go out just now, and then nothing else would wake us.
  const bool was_sending = is_done_ && !has_sent_all();
  if (mpi_) mpi_->watch(poller, above_.link.backlog() < kMostHeldBytes);
  send_what_is_due();
  poller.wake_at(exits_due_);
  watch_links(poller);
  // Each task has its turn at being first, so that a talkative one cannot keep the others from being heard.
  ++first_to_read_;
  for (std::size_t turn = 0; turn < streams_.size(); ++turn)
    streams_[(first_to_read_ + turn) % streams_.size()].watch(poller, *this);
  Run::watch(poller);
  if (was_sending && has_sent_all()) poller.wake_at({});
}

bool StepRun::wind_up(bool is_out_of_time) {
  if (!is_done_) {
    for (TaskStreams& streams : streams_) streams.close(*this);
    send_what_is_due();
    if (branches_ && is_out_of_time) branches_->give_up("it has not ended in time", from_below_);
    if (branches_ && !branches_->are_done()) return false;
    if (!branches_) above_.link.refuse(outcome().has_cause() ? outcome().cause() : "the step has ended");
    is_done_ = true;
    pb::Relay done;
    done.set_done(true);
    above_.link.send(done);
    for (Reader& watcher : watchers_) watcher.link.send(done);
  }
  above_.link.flush();
  for (Reader& watcher : watchers_) watcher.link.flush();
  return has_sent_all() || is_out_of_time;
}

bool StepRun::has_sent_all() const {
  return above_.link.backlog() == 0 &&
         std::ranges::all_of(watchers_, [](const Reader& each) { return each.link.backlog() == 0; });
}

}  // namespace sluice
