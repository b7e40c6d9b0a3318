// sluice-supervisor SLOT NODE CLUSTER_FOLDER COMMANDS_FOLDER
//
// Runs one job at a time for its agent, and needs neither agent nor controller to see the job to its end. It records
// in its slot that a run has begun before it begins it, and how it ended before it says so. It is small and has one
// thread so that forking it is cheap, and is used for job after job so that starting it costs next to nothing.
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "node/process_tree.h"
#include "node/running_job.h"
#include "node/slot.h"
#include "wire/frames.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;

bool is_same(const pb::RunId& left, const pb::RunId& right) {
  return left.job() == right.job() && left.number() == right.number();
}

class Supervisor {
 public:
  Supervisor(Slot slot, Site site) : slot_{std::move(slot)}, site_{std::move(site)} {}

  Result<> run() {
    TRY(set_up());
    // The agent connects before it starts us.
    accept_agent();
    while (job_ || (agent_ && !is_leaving_)) {
      wait_for_events();
      if (auto outcome = job_ ? job_->advance(wall_clock()) : std::nullopt) finish(std::move(*outcome));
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
    for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
    ::sigprocmask(SIG_BLOCK, &signals, nullptr);
    signals_ = Descriptor{::signalfd(-1, &signals, SFD_CLOEXEC)};
    if (!signals_) return fail_errno("signalfd");
    return {};
  }

  // A new agent is heard only after the last word of the old one, so the status that it gets is the whole truth.
  void wait_for_events() {
    // The clock is looked at now and then in case it has been set.
    const auto delay = job_ ? std::clamp<Instant::duration>(job_->next_deadline() - wall_clock(), 0s, 10s) : -1ms;
    std::array<pollfd, 2> watched{{{signals_.get(), POLLIN}, {agent_ ? agent_.get() : kSupervisorListener, POLLIN}}};
    if (::poll(watched.data(), watched.size(),
               static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(delay).count())) <= 0)
      return;
    if (watched[0].revents != 0) read_signal();
    if (watched[1].revents != 0) agent_ ? read_orders() : accept_agent();
  }

  void read_signal() {
    signalfd_siginfo info{};
    if (::read(signals_.get(), &info, sizeof info) != sizeof info || info.ssi_signo == SIGCHLD) return;
    is_leaving_ = true;
    if (job_) job_->abandon(format("its supervisor on node {} was told to stop", site_.node));
  }

  void accept_agent() {
    agent_ = Descriptor{::accept4(kSupervisorListener, nullptr, nullptr, SOCK_CLOEXEC)};
    reader_ = {};
    send_frame(agent_.get(), status_);
  }

  void read_orders() {
    if (reader_.fill(agent_.get()) == FrameReader::Status::kClosed) return agent_.close();
    while (true) {
      const auto frame = reader_.next();
      if (frame && !*frame) return;
      pb::Order order;
      if (!frame || !parse_frame(**frame, order)) return agent_.close();
      obey(order);
    }
  }

  void obey(pb::Order& order) {
    if (order.has_launch() && !job_) return begin(std::move(*order.mutable_launch()));
    if (!job_) return;
    if (order.has_control() && is_same(order.control().run(), job_->id())) job_->control(order.control());
    if (order.has_signal() && is_same(order.signal().run(), job_->id())) job_->signal(order.signal());
    if (order.has_notice() && is_same(order.notice().run(), job_->id())) job_->note(order.notice().text());
  }

  void begin(pb::Launch launch) {
    status_.Clear();
    *status_.mutable_run() = launch.control().run();
    if (Slot::write_status(status_file_.get(), status_)) {
      job_.emplace(std::move(launch), slot_.script(), site_, cause_page_, processes_);
      return;
    }
    pb::Outcome outcome;
    outcome.set_kind(pb::Outcome::LOST);
    outcome.set_cause(fail_errno(format("node {} cannot write to its spool", site_.node)).error().message);
    finish(std::move(outcome));
  }

  void finish(pb::Outcome outcome) {
    job_.reset();
    *status_.mutable_outcome() = std::move(outcome);
    Slot::write_status(status_file_.get(), status_);
    slot_.remove_script();
    if (agent_) send_frame(agent_.get(), status_);
  }

  Slot slot_;
  Site site_;
  Descriptor status_file_;
  Descriptor signals_;
  std::span<char> cause_page_;
  Descriptor agent_;
  FrameReader reader_;
  pb::RunStatus status_;
  Processes processes_;
  std::optional<RunningJob> job_;
  bool is_leaving_ = false;
};

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) {
  using namespace sluice;
  const std::vector<std::string> words{argv, argv + argc};
  const Result<> result = words.size() == 5 ? Supervisor{Slot{words[1]}, {words[2], words[3], words[4]}}.run()
                                            : fail("an agent starts this program; it is not for people to run");
  if (!result) write_all(STDERR_FILENO, format("sluice-supervisor: {}\n", result.error().message));
  return result ? 0 : 1;
}
