// The agent's side of its link to the controller.
#include "node/agent.h"

#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/limits.h"
#include "base/process.h"
#include "base/random.h"
#include "base/text.h"
#include "base/time.h"
#include "base/version.h"
#include "daemon/log.h"
#include "daemon/presence.h"
#include "node/confine/confiner.h"
#include "node/gpus/gpu_meter.h"
#include "node/step_door.h"
#include "node/supervisors.h"
#include "wire/socket.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstPause = 5ms;
constexpr auto kLongestPause = 500ms;
constexpr Seconds kLoadInterval{30};
constexpr auto kSweepPause = 20ms;
// A process that waits for a hung disk may never die, and the node must not fall silent for it.
constexpr int kMostSweeps = 250;

// Slots are not synced to disk, so they are to be trusted only until the machine restarts. The id is a link's target
// because a link is made in one step, and needs no block on a disk that may be full.
Result<std::uint64_t> spool_id(const std::string& spool) {
  TRY_ASSIGN(const std::string boot, read_file("/proc/sys/kernel/random/boot_id", 100));
  const std::string path = path_from(spool, format("boot-{}", trim(boot)));
  for (const std::string& name : list_folder(spool)) {
    if (name.starts_with("boot-") && !path.ends_with(name)) ::unlink(path_from(spool, name).c_str());
  }
  if (::symlink(std::to_string(random_number()).c_str(), path.c_str()) != 0 && errno != EEXIST) return fail_errno(path);
  TRY_ASSIGN(const std::string target, read_link(path));
  if (const auto id = parse_number<std::uint64_t>(target)) return *id;
  return fail("{} is damaged", path);
}

// As Site::stand_in_folder. Like /tmp, it is for all users.
Result<std::string> stand_in_folder(std::string_view node, const std::string& spool) {
  if (node == short_host_name()) return std::string{};
  std::string folder = path_from(spool, "scratch");
  TRY(make_folders(folder));
  if (::chmod(folder.c_str(), S_ISVTX | ACCESSPERMS) != 0) return fail_errno(folder);
  return folder;
}

pb::Machine describe_machine(Time agent_start) {
  utsname system{};
  ::uname(&system);
  struct sysinfo load{};
  ::sysinfo(&load);
  pb::Machine machine;
  machine.set_architecture(system.machine);
  machine.set_system(format("{} {} {}", system.sysname, system.release, system.version));
  machine.set_version(std::string{kSlurmVersion});
  machine.set_boot_time(epoch_seconds(to_time(wall_clock())) - load.uptime);
  machine.set_agent_start_time(epoch_seconds(agent_start));
  machine.set_load_hundredths(static_cast<std::uint32_t>(load.loads[1] * 100 >> SI_LOAD_SHIFT));
  machine.set_free_memory(load.freeram * load.mem_unit / kMebibyte);
  return machine;
}

class Agent {
 public:
  Agent(const ClusterFolder& folder, const std::string& node, std::string spool, std::uint64_t id,
        const std::string& prefix, std::string stand_in, int verbosity)
      : folder_{folder},
        node_{node},
        spool_id_{id},
        verbosity_{verbosity},
        confiner_{spool, id, prefix},
        supervisors_{loop_,
                     std::move(spool),
                     helper_program(prefix, "sluice-supervisor"),
                     {node, folder.path(), path_from(prefix, "bin"), std::move(stand_in)},
                     {.on_ready = [this] { take_ready(); },
                      .on_status =
                          [this](const pb::RunStatus& status) {
                            status.has_outcome() ? take_end(status) : report_status(status);
                          },
                      .on_step_started = [this] { door_->offer_again(); }}} {}

  Result<> run() {
    loop_.on_signals({SIGTERM, SIGINT}, [this] { loop_.stop(); });
    // `sluice up` sends this when it has started a controller.
    loop_.on_signals({SIGURG}, [this] {
      if (reconnect_.is_set()) reconnect_.set(0s);
    });
    TRY_ASSIGN(Descriptor listener, listen_at(folder_.node_socket(node_), 0666));
    door_.emplace(loop_, std::move(listener), [this](const pb::Attach& request, Descriptor& socket) {
      return supervisors_.attach(request, socket);
    });
    supervisors_.adopt();
    loop_.run();
    supervisors_.dismiss_idle();
    if (is_ready_) confiner_.sweep(supervisors_.runs());
    return result_;
  }

 private:
  void take_ready() {
    is_ready_ = true;
    door_->offer_again();
    after_sweep([this] { connect(); });
  }

  // A run is called lost only when what its supervisor left behind is dead, since the job may then start again.
  void after_sweep(std::function<void()> action) {
    awaiting_sweep_.push_back(std::move(action));
    sweeps_left_ = kMostSweeps;
    sweep();
  }

  void sweep() {
    if (!confiner_.sweep(supervisors_.runs()) && --sweeps_left_ > 0) return sweep_timer_.set(kSweepPause);
    for (const auto& action : std::exchange(awaiting_sweep_, {})) action();
  }

  void connect() {
    Result<Descriptor> socket = connect_to(folder_.agent_socket());
    if (!socket) return try_later();
    pb::Report report;
    pb::Registration& registration = *report.mutable_registration();
    registration.set_node(node_);
    registration.set_spool_id(spool_id_);
    *registration.mutable_machine() = describe_machine(started_);
    for (pb::RunStatus& status : supervisors_.runs()) gpus_.complete(*registration.add_runs() = std::move(status));

    const auto link = controller_ = std::make_shared<Link>(loop_, std::move(*socket));
    link->send(report);
    link->start(
        {.on_frame = [this](std::string_view frame) { take_order(frame); }, .on_close = [this] { try_later(); }});
  }

  void try_later() {
    if (std::exchange(is_welcome_, false))
      log_info("node {} has lost contact with the controller; its jobs go on", node_);
    controller_.reset();
    reconnect_.set(pause_);
    pause_ = std::min<std::chrono::milliseconds>(2 * pause_, kLongestPause);
  }

  void take_order(std::string_view frame) {
    pb::Order order;
    if (!parse_frame(frame, order)) return log_error("an order from the controller is malformed");
    if (order.has_rejection()) {
      result_ = fail("the controller has refused this agent: {}", order.rejection());
      return loop_.stop();
    }
    if (order.has_launch()) {
      confiner_.confine(*order.mutable_launch());
      gpus_.watch(order.launch());
    }
    if (order.has_forget()) gpus_.forget(order.forget());
    if (!order.has_welcome()) return supervisors_.obey(std::move(order));
    set_log_level(static_cast<LogLevel>(order.welcome().log_level()), verbosity_);
    confiner_.configure(order.welcome());
    log_info("node {} has joined the cluster", node_);
    is_welcome_ = true;
    pause_ = kFirstPause;
    load_timer_.set(kLoadInterval);
  }

  void take_end(const pb::RunStatus& status) {
    // Until all supervisors have been heard, a sweep could take a living run for a dead one.
    if (!is_ready_) return;
    if (status.outcome().kind() != pb::Outcome::LOST && !confiner_.has_own_changes()) return report_status(status);
    after_sweep([this, status] { report_status(status); });
  }

  void report_status(const pb::RunStatus& status) {
    pb::Report report;
    gpus_.complete(*report.mutable_status() = status);
    if (controller_) controller_->send(report);
  }

  void report_load() {
    if (!controller_) return;
    confiner_.sweep(supervisors_.runs());
    pb::Report report;
    *report.mutable_machine() = describe_machine(started_);
    controller_->send(report);
    load_timer_.set(kLoadInterval);
  }

  const ClusterFolder& folder_;
  std::string node_;
  std::uint64_t spool_id_;
  int verbosity_;
  Time started_ = to_time(wall_clock());

  Confiner confiner_;
  EventLoop loop_;
  Supervisors supervisors_;
  std::optional<StepDoor> door_;
  std::shared_ptr<Link> controller_;
  bool is_ready_ = false;
  bool is_welcome_ = false;
  std::chrono::milliseconds pause_ = kFirstPause;
  Timer reconnect_{loop_, [this] { connect(); }};
  Timer load_timer_{loop_, [this] { report_load(); }};
  std::vector<std::function<void()>> awaiting_sweep_;
  int sweeps_left_ = 0;
  Timer sweep_timer_{loop_, [this] { sweep(); }};
  GpuMeter gpus_;
  Result<> result_;
};

}  // namespace

Result<> run_agent(const ClusterFolder& folder, const std::string& node, int verbosity) {
  set_log_level(LogLevel::kInfo, verbosity);
  TRY_ASSIGN(const Descriptor lock, become_daemon(agent_lock(folder, node)));
  TRY_ASSIGN(const std::string prefix, installation_prefix());
  std::string spool = folder.file("spool/" + node);
  TRY(make_folders(spool, 0711));
  TRY_ASSIGN(const std::uint64_t id, spool_id(spool));
  TRY_ASSIGN(std::string stand_in, stand_in_folder(node, spool));
  return Agent{folder, node, std::move(spool), id, prefix, std::move(stand_in), verbosity}.run();
}

}  // namespace sluice
