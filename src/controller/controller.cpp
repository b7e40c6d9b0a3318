// Puts the controller's parts together.
#include "controller/controller.h"

#include <unistd.h>

#include <csignal>

#include "base/version.h"
#include "controller/agents.h"
#include "controller/calls.h"
#include "controller/mailer.h"
#include "daemon/log.h"
#include "daemon/presence.h"
#include "model/job_words.h"

namespace sluice {
namespace {

void log_changes(const Changes& changes) {
  for (const auto& [key, bytes] : changes.records) {
    pb::NodeStatus status;
    if (key.first == RecordKind::kNode && bytes && status.ParseFromString(*bytes) && status.down())
      log_info("node {} is down: {}", key.second, status.reason());
  }
  for (const auto& [key, job] : changes.jobs) {
    const pb::Run& run = job->record.run();
    if (job->has_ended() && !run.outcome().cause().empty()) {
      log_info("job {} is {}: {}", job->label(), state_name(job->shown_state()), run.outcome().cause());
    } else if (is_logged(LogLevel::kDebug)) {
      log_debug("job {} of {} is {}{}{}", job->label(), job->owner->user(), state_name(job->shown_state()),
                run.has_node_list() ? " on " : "", run.node_list());
    }
  }
}

// A mail program may call the commands.
std::vector<std::string> program_environment(const ClusterFolder& folder, std::string_view prefix) {
  std::vector<std::string> variables = plain_environment();
  variables.front().insert(std::string_view{"PATH="}.size(), path_from(prefix, "bin:"));
  variables.push_back(format("{}={}", kFolderVariable, folder.path()));
  return variables;
}

class Controller {
 public:
  Controller(const ControllerOptions& options, Store store, DiskReserve& reserve, Database reader,
             std::string_view prefix)
      : options_{options},
        cluster_{loop_,
                 std::move(store),
                 reserve,
                 Users{}.user(::geteuid()).name,
                 {.on_settled = [this](Cluster& cluster) { calls_.attendants().review(cluster); },
                  .on_effects = [this](const Effects& effects) { act_on(effects); },
                  .on_reload = [this] { begin_afresh(); },
                  .on_new_config = options.on_config_in_force,
                  .on_fatal = [this](const Error& error) { stop(Failure{error}); }}},
        agents_{loop_, cluster_, [this] { calls_.check_conditions(); }},
        calls_{loop_, cluster_, agents_.measurements(), std::move(reader), options.folder.store(), options.load_config},
        mailer_{loop_, program_environment(options.folder, prefix)} {}

  Result<> run(std::shared_ptr<const Config> config) {
    const ClusterFolder& folder = options_.folder;
    TRY(cluster_.load(std::move(config)));
    TRY_ASSIGN(Descriptor agent_socket, listen_at(folder.agent_socket(), 0600));
    TRY_ASSIGN(Descriptor command_socket, listen_at(folder.command_socket(), 0666));
    const Listener for_agents{loop_, std::move(agent_socket),
                              [this](Descriptor socket) { agents_.accept(std::move(socket)); }};
    const Listener for_commands{loop_, std::move(command_socket),
                                [this](Descriptor socket) { calls_.accept(std::move(socket)); }};
    loop_.on_signals({SIGTERM, SIGINT}, [this] { stop({}); });
    loop_.on_signals({SIGHUP}, [this] { read_config_again(); });

    log_info("Sluice {} is the controller of cluster {}, in {}", sluice_version(),
             cluster_.as_is().config().cluster_name, folder.path());
    if (options_.on_ready) options_.on_ready();
    loop_.run();
    if (result_) cluster_.drain();
    log_info("stopped");
    return result_;
  }

 private:
  void act_on(const Effects& effects) {
    agents_.send(effects.orders);
    calls_.announce(effects.endings);
    if (!effects.changes.empty()) calls_.check_conditions();
    for (const Mail& mail : effects.mails) mailer_.send(cluster_.as_is().config().mail_program, mail);
    log_changes(effects.changes);
  }

  void begin_afresh() {
    set_log_level(cluster_.as_is().config().controller_log_level, options_.verbosity);
    agents_.drop_all();
    calls_.attendants().begin_afresh();
  }

  void read_config_again() {
    auto config = options_.load_config();
    const Result<> loaded = config ? cluster_.load(std::move(*config)) : Failure{config.error()};
    if (!loaded) log_error("the configuration stays as it was: {}", loaded.error().message);
  }

  void stop(Result<> result) {
    result_ = std::move(result);
    loop_.stop();
  }

  const ControllerOptions& options_;
  EventLoop loop_;
  DurableCluster cluster_;
  Agents agents_;
  Calls calls_;
  Mailer mailer_;
  Result<> result_;
};

}  // namespace

Result<> run_controller(const ControllerOptions& options) {
  TRY_ASSIGN(const Descriptor lock, become_daemon(controller_lock(options.folder)));
  TRY_ASSIGN(const std::string prefix, installation_prefix());
  TRY_ASSIGN(std::shared_ptr<const Config> config, options.load_config());
  DiskReserve reserve{options.folder.file("state")};
  TRY_ASSIGN(Store store, Store::open(options.folder.store()));
  TRY_ASSIGN(Database reader, Database::open(options.folder.store(), Database::Access::kRead));
  static_cast<void>(reserve.check_room(0));
  return Controller{options, std::move(store), reserve, std::move(reader), prefix}.run(std::move(config));
}

}  // namespace sluice
