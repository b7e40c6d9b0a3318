// sluice-supervisor SLOT NODE CLUSTER_FOLDER COMMANDS_FOLDER STAND_IN_FOLDER
//
// Runs one script or step at a time for its agent, and needs neither agent nor controller to see the job to its end. It
// records in its slot that a run has begun before it begins it, and how it ended before it says so. It is small and has
// one thread so that forking it is cheap, and is used for job after job so that starting it costs next to nothing.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "node/process_tree.h"
#include "node/script_run.h"
#include "node/slot.h"
#include "node/step/step_run.h"
#include "wire/frames.h"

namespace sluice {
namespace {

bool is_same(const pb::RunId& left, const pb::RunId& right) {
  return left.job() == right.job() && left.number() == right.number() && left.has_step() == right.has_step() &&
         left.step() == right.step();
}

class Supervisor {
 public:
  Supervisor(Slot slot, Site site) : slot_{std::move(slot)}, site_{std::move(site)} {}

  Result<> run() {
    TRY(set_up());
    // The agent connects before it starts us.
    accept_agent();
    while (run_ || (agent_ && !is_leaving_)) {
      wait_for_events();
      if (auto outcome = run_ ? run_->advance(wall_clock()) : std::nullopt) finish(std::move(*outcome));
    }
    return {};
  }

 private:
  Result<> set_up() {
    become_subreaper();
    ::fcntl(kSupervisorListener, F_SETFD, FD_CLOEXEC);
    TRY_ASSIGN(status_file_, slot_.open_status());
    void* const page = ::mmap(nullptr, Slot::kLongestCause, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return fail_errno("mmap");
    cause_page_ = {static_cast<char*>(page), Slot::kLongestCause};

    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGCHLD, SIGPIPE, SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
    ::sigprocmask(SIG_BLOCK, &signals, nullptr);
    signals_ = Descriptor{::signalfd(-1, &signals, SFD_CLOEXEC)};
    if (!signals_) return fail_errno("signalfd");
    return {};
  }

  // A new agent is heard only after the last word of the old one, so the status that it gets is the whole truth.
  void wait_for_events() {
    if (run_) run_->watch(poller_);
    poller_.watch(signals_.get(), POLLIN, [this] { read_signal(); });
    poller_.watch(agent_ ? agent_.get() : kSupervisorListener, POLLIN,
                  [this] { agent_ ? read_orders() : accept_agent(); });
    poller_.wait();
  }

  void read_signal() {
    signalfd_siginfo info{};
    if (::read(signals_.get(), &info, sizeof info) != sizeof info || info.ssi_signo == SIGCHLD ||
        info.ssi_signo == SIGPIPE)
      return;
    is_leaving_ = true;
    if (run_) run_->abandon(format("its supervisor on node {} was told to stop", site_.node));
  }

  void accept_agent() {
    agent_ = Descriptor{::accept4(kSupervisorListener, nullptr, nullptr, SOCK_CLOEXEC)};
    reader_ = {};
    passed_.clear();
    send_frame(agent_.get(), status_);
  }

  void read_orders() {
    if (reader_.fill(agent_.get(), &passed_) == FrameReader::Status::kClosed) return agent_.close();
    while (true) {
      const auto frame = reader_.next();
      if (frame && !*frame) return;
      pb::Order order;
      if (!frame || !parse_frame(**frame, order)) return agent_.close();
      obey(order);
    }
  }

  void obey(pb::Order& order) {
    if (order.has_launch() && !run_) return begin(std::move(*order.mutable_launch()));
    if (order.has_attach()) return attach(order.attach());
    if (!run_) return;
    if (order.has_measure() && is_same(order.measure(), run_->id())) measure();
    if (order.has_control() && is_same(order.control().run(), run_->id())) run_->control(order.control());
    if (order.has_signal() && is_same(order.signal().run(), run_->id())) run_->signal(order.signal());
    if (order.has_notice() && is_same(order.notice().run(), run_->id())) run_->note(order.notice().text());
  }

  void attach(const pb::Attach& request) {
    if (passed_.empty()) return;
    Descriptor socket = std::move(passed_.front());
    passed_.erase(passed_.begin());
    if (run_ && is_same(request.run(), run_->id())) run_->attach(request, std::move(socket));
  }

  void measure() {
    pb::RunStatus so_far;
    *so_far.mutable_run() = run_->id();
    *so_far.mutable_usage() = processes_.usage_so_far();
    for (const Process& process : descendants_among(likely_descendants()))
      so_far.add_pids(static_cast<std::uint32_t>(process.pid));
    send_frame(agent_.get(), so_far);
  }

  void begin(pb::Launch launch) {
    status_.Clear();
    *status_.mutable_run() = launch.control().run();
    if (Slot::write_status(status_file_.get(), status_)) {
      if (status_.run().has_step()) {
        run_ = std::make_unique<StepRun>(std::move(launch), site_, processes_);
      } else {
        run_ = std::make_unique<ScriptRun>(std::move(launch), site_, processes_, slot_.script(), cause_page_);
      }
      return run_->start();
    }
    pb::Outcome outcome;
    outcome.set_kind(pb::Outcome::LOST);
    outcome.set_cause(fail_errno(format("node {} cannot write to its spool", site_.node)).error().message);
    finish(std::move(outcome));
  }

  void finish(pb::Outcome outcome) {
    run_.reset();
    *status_.mutable_outcome() = std::move(outcome);
    Slot::write_status(status_file_.get(), status_);
    if (!status_.run().has_step()) slot_.remove_script();
    if (agent_) send_frame(agent_.get(), status_);
  }

  Slot slot_;
  Site site_;
  Descriptor status_file_;
  Descriptor signals_;
  std::span<char> cause_page_;
  Descriptor agent_;
  FrameReader reader_;
  std::vector<Descriptor> passed_;
  pb::RunStatus status_;
  Processes processes_;
  std::unique_ptr<Run> run_;
  Poller poller_;
  bool is_leaving_ = false;
};

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) {
  using namespace sluice;
  const std::vector<std::string> words{argv, argv + argc};
  const Result<> result = words.size() == 6 ? Supervisor{Slot{words[1]}, {words[2], words[3], words[4], words[5]}}.run()
                                            : fail("an agent starts this program; it is not for people to run");
  if (!result) write_all(STDERR_FILENO, format("sluice-supervisor: {}\n", result.error().message));
  return result ? 0 : 1;
}
