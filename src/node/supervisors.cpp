#include "node/supervisors.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/process.h"
#include "base/time.h"
#include "daemon/log.h"
#include "model/step.h"
#include "node/process_tree.h"
#include "wire/relay_link.h"
#include "wire/socket.h"

namespace sluice {
namespace {

constexpr Seconds kRetryInterval{1};
constexpr Seconds kIdleLife{2};

pb::Outcome outcome_now(pb::Outcome::Kind kind, std::string cause = {}) {
  pb::Outcome outcome;
  outcome.set_kind(kind);
  outcome.set_end_time(epoch_seconds(to_time(wall_clock())));
  if (!cause.empty()) outcome.set_cause(std::move(cause));
  return outcome;
}

}  // namespace

Supervisors::Supervisors(EventLoop& loop, std::string spool, std::string program, Site site, Handlers handlers)
    : loop_{loop},
      spool_{std::move(spool)},
      program_{std::move(program)},
      site_{std::move(site)},
      handlers_{std::move(handlers)},
      retry_{loop, [this] { start_unstarted(); }},
      trim_{loop, [this] {
              for (std::size_t spare = std::min(fewest_idle_, idle_.size()); spare > 0; --spare)
                dismiss(*idle_.front());
              fewest_idle_ = idle_.size();
              if (!idle_.empty()) trim_.set(kIdleLife);
            }} {
  become_subreaper();
  loop.on_signals({SIGCHLD}, [this] { reap(); });
}

void Supervisors::adopt() {
  unheard_ = 1;
  for (const std::uint64_t number : Slot::numbers_in(spool_)) {
    last_slot_ = std::max(last_slot_, number);
    auto made = std::make_unique<Supervisor>(
        Supervisor{.slot = Slot{path_from(spool_, std::to_string(number))}, .is_adopted = true});
    Supervisor& supervisor = *supervisors_.emplace(made.get(), std::move(made)).first->second;
    ++unheard_;
    if (Result<Descriptor> socket = connect_to(supervisor.slot.socket())) {
      connect(supervisor, std::move(*socket));
    } else {
      lose(supervisor);
    }
  }
  if (--unheard_ == 0) handlers_.on_ready();
}

void Supervisors::connect(Supervisor& supervisor, Descriptor socket) {
  supervisor.link = std::make_shared<Link>(loop_, std::move(socket));
  // Not at once: a handler could dismiss a supervisor that the caller is about to use.
  loop_.post([this, &supervisor, weak = std::weak_ptr{supervisor.link}] {
    const auto link = weak.lock();
    if (!link) return;
    link->start({.on_frame =
                     [this, &supervisor](std::string_view frame) {
                       if (pb::RunStatus status; parse_frame(frame, status)) take_status(supervisor, std::move(status));
                     },
                 .on_close = [this, &supervisor] { lose(supervisor); }});
  });
}

void Supervisors::take_status(Supervisor& supervisor, pb::RunStatus status) {
  const RunKey key = key_of(status.run());
  if (std::exchange(supervisor.has_greeted, true)) {
    if (status.has_usage()) return handlers_.on_status(status);
    if (const auto run = runs_.find(key); run != runs_.end() && status.has_outcome())
      end(run->second, status.outcome());
    return;
  }
  if (!supervisor.is_adopted) return;
  if (!status.has_run() || !runs_.try_emplace(key, Run{std::move(status), &supervisor}).second) dismiss(supervisor);
  if (--unheard_ == 0) handlers_.on_ready();
}

// What the slot says is all that is left of it.
void Supervisors::lose(Supervisor& supervisor) {
  supervisor.link.reset();
  supervisor.slot.remove_script();
  pb::RunStatus last = supervisor.slot.read_status();
  const pb::Outcome lost = outcome_now(pb::Outcome::LOST, format("its supervisor on node {} died", site_.node));
  if (supervisor.is_adopted && !supervisor.has_greeted) {
    if (last.has_run() && !last.has_outcome()) *last.mutable_outcome() = lost;
    return take_status(supervisor, std::move(last));
  }
  const auto run = std::ranges::find(runs_, &supervisor, [](const auto& entry) { return entry.second.supervisor; });
  if (run == runs_.end()) return dismiss(supervisor);
  end(run->second, key_of(last.run()) == run->first && last.has_outcome() ? last.outcome() : lost);
}

void Supervisors::end(Run& run, pb::Outcome outcome) const {
  if (run.status.has_outcome()) return;
  log_debug("{} has ended with status {}, signal {}", step_label(run.status.run()), outcome.exit_status(),
            outcome.signal());
  if (!outcome.cause().empty()) log_info("{}: {}", step_label(run.status.run()), outcome.cause());
  run.unstarted.reset();
  *run.status.mutable_outcome() = std::move(outcome);
  handlers_.on_status(run.status);
}

void Supervisors::dismiss(Supervisor& supervisor) {
  if (supervisor.link) supervisor.link->close();
  supervisor.slot.remove();
  std::erase(idle_, &supervisor);
  supervisors_.erase(&supervisor);
}

void Supervisors::dismiss_idle() {
  while (!idle_.empty()) dismiss(*idle_.back());
}

// The processes of a supervisor that was killed become ours.
void Supervisors::reap() {
  bool may_have_strays = false;
  int status = 0;
  for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
    may_have_strays = children_.erase(pid) == 0 || status != 0 || may_have_strays;
  }
  if (may_have_strays) signal_descendants({SIGKILL}, children_);
}

std::vector<pb::RunStatus> Supervisors::runs() const {
  std::vector<pb::RunStatus> all;
  all.reserve(runs_.size());
  for (const auto& [key, run] : runs_) all.push_back(run.status);
  return all;
}

void Supervisors::obey(pb::Order order) {
  if (order.has_launch()) return launch(std::move(*order.mutable_launch()));
  if (order.has_control()) return control(order.control());
  if (order.has_forget()) return forget(order.forget());
  const pb::RunId* id = &order.measure();
  if (order.has_signal()) id = &order.signal().run();
  if (order.has_notice()) id = &order.notice().run();
  const auto run = runs_.find(key_of(*id));
  if (run != runs_.end() && run->second.supervisor != nullptr && run->second.supervisor->link)
    run->second.supervisor->link->send(order);
}

Result<bool> Supervisors::attach(const pb::Attach& request, Descriptor& socket) {
  const auto run = runs_.find(key_of(request.run()));
  // sattach comes to a step that has started, so this node's part of it is over.
  if (request.only_watches() && unheard_ == 0 && (run == runs_.end() || run->second.status.has_outcome())) {
    RelayLink{std::move(socket)}.finish();
    return true;
  }
  if (run == runs_.end() || run->second.unstarted) return false;
  if (run->second.status.has_outcome() || !request.run().has_step()) return fail("the step has ended");
  pb::Order order;
  *order.mutable_attach() = request;
  run->second.supervisor->link->send(order, std::move(socket));
  return true;
}

void Supervisors::launch(pb::Launch order) {
  const RunKey key = key_of(order.control().run());
  const auto [entry, is_new] = runs_.try_emplace(key);
  if (!is_new) return control(order.control());
  *entry->second.status.mutable_run() = order.control().run();
  entry->second.unstarted = std::move(order);
  entry->second.ordered_at = to_time(wall_clock());
  unstarted_.push_back(key);
  if (!retry_.is_set()) start_unstarted();
}

void Supervisors::control(const pb::Control& wanted) {
  const auto found = runs_.find(key_of(wanted.run()));
  if (found == runs_.end() || found->second.status.has_outcome()) return;
  Run& run = found->second;
  if (run.unstarted) {
    *run.unstarted->mutable_control() = wanted;
    if (wanted.stop()) end(run, outcome_now(pb::Outcome::STOPPED));
    return;
  }
  pb::Order order;
  *order.mutable_control() = wanted;
  run.supervisor->link->send(order);
}

void Supervisors::forget(const pb::RunId& id) {
  const auto run = runs_.find(key_of(id));
  if (run == runs_.end() || !run->second.status.has_outcome()) return;
  Supervisor* const supervisor = run->second.supervisor;
  const bool is_fit = run->second.status.outcome().kind() != pb::Outcome::LOST;
  runs_.erase(run);
  if (supervisor == nullptr) return;
  // One from before may be of another release.
  if (!supervisor->link || supervisor->is_adopted || !is_fit) return dismiss(*supervisor);
  idle_.push_back(supervisor);
  if (!trim_.is_set()) trim_.set(kIdleLife);
}

void Supervisors::start_unstarted() {
  for (; !unstarted_.empty(); unstarted_.pop_front()) {
    const auto run = runs_.find(unstarted_.front());
    if (run == runs_.end() || !run->second.unstarted) continue;
    if (const Result<> started = start(run->second); !started) {
      log_error("job {} has to wait: {}", std::get<0>(run->first), started.error().message);
      return retry_.set(kRetryInterval);
    }
  }
}

Result<> Supervisors::start(Run& run) {
  if (idle_.empty()) {
    TRY_ASSIGN(Supervisor* const hired, hire());
    idle_.push_back(hired);
  }
  Supervisor& supervisor = *idle_.back();
  const bool is_step = run.status.run().has_step();
  if (!is_step) TRY(supervisor.slot.write_script(run.unstarted->script(), run.unstarted->owner()));
  idle_.pop_back();
  fewest_idle_ = std::min(fewest_idle_, idle_.size());
  run.supervisor = &supervisor;

  pb::Order order;
  pb::Launch& launch = *order.mutable_launch() = std::move(*run.unstarted);
  run.unstarted.reset();
  launch.clear_script();
  if (const Seconds waited = to_time(wall_clock()) - run.ordered_at;
      waited > kRetryInterval && launch.control().has_stop_time()) {
    // The wait was not the job's doing, and does not count against its limit.
    launch.mutable_control()->set_limit_time(launch.control().limit_time() + waited.count());
    launch.mutable_control()->set_stop_time(launch.control().stop_time() + waited.count());
  }
  const User& user = users_.user(launch.owner().uid());
  launch.mutable_login()->mutable_groups()->Add(user.groups.begin(), user.groups.end());
  launch.mutable_login()->set_home(user.home);
  launch.mutable_login()->set_shell(user.shell);
  log_debug("starting {} of {}", step_label(run.status.run()), launch.owner().user());
  supervisor.link->send(order);
  if (is_step) handlers_.on_step_started();
  return {};
}

Result<Supervisors::Supervisor*> Supervisors::hire() {
  const Slot slot{path_from(spool_, std::to_string(++last_slot_))};
  const auto start_in_slot = [&]() -> Result<Descriptor> {
    TRY(slot.create());
    TRY_ASSIGN(const Descriptor listener, listen_at(slot.socket(), 0600));
    TRY_ASSIGN(Descriptor socket, connect_to(slot.socket()));
    TRY_ASSIGN(const pid_t pid, spawn({{program_, slot.folder(), site_.node, site_.cluster_folder,
                                        site_.commands_folder, site_.stand_in_folder},
                                       plain_environment(),
                                       {-1, STDERR_FILENO, listener.get()}}));
    children_.insert(pid);
    return socket;
  };
  Result<Descriptor> socket = start_in_slot();
  if (!socket) {
    slot.remove();
    return Failure{std::move(socket.error())};
  }
  auto made = std::make_unique<Supervisor>(Supervisor{slot});
  Supervisor* const supervisor = made.get();
  supervisors_.emplace(supervisor, std::move(made));
  connect(*supervisor, std::move(*socket));
  return supervisor;
}

}  // namespace sluice
