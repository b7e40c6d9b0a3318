// `sluice status`: which daemons run.
#include <array>

#include "base/display.h"
#include "base/host_list.h"
#include "commands/output/json.h"
#include "local/daemons.h"
#include "local/verbs.h"

namespace sluice {
namespace {

struct Status {
  std::vector<Daemon> daemons;
  std::vector<std::string> missing_agents;
  std::string config_path;
  bool has_controller = false;
};

Status look(const ClusterFolder& folder) {
  const Setup setup = recall_setup(folder).value_or(Setup{});
  Status status{.daemons = running_daemons(folder), .config_path = setup.config_path};
  status.has_controller = has_controller(status.daemons);
  if (const auto local = load_local_config(folder, setup, Gpus::kIgnore))
    status.missing_agents = nodes_without_agent(local->config, status.daemons);
  return status;
}

void print_json(Console& console, const ClusterFolder& folder, const Status& status) {
  JsonDocument json{console};
  json.key("folder").text(folder.path());
  json.key("config").text(status.config_path);
  json.key("running").boolean(status.has_controller);
  json.key("daemons").array([&] {
    for (const Daemon& daemon : status.daemons) {
      json.object([&] {
        json.key("role").text(daemon.role);
        json.key("name").text(daemon.name);
        json.key("pid").number(daemon.pid);
      });
    }
  });
  json.key("nodes_without_agent").texts(status.missing_agents);
  json.finish();
}

void print_text(Console& console, const ClusterFolder& folder, const Status& status) {
  const auto line = [&](const std::string& text) { console.print(printable(text) + '\n'); };
  if (status.daemons.empty()) return line(format("The cluster in {} is down. `sluice up` starts it.", folder.path()));
  line(format("Folder:  {}", folder.path()));
  line(format("Config:  {}", status.config_path));
  for (const Daemon& daemon : status.daemons)
    line(format("{:<11} {:<20} pid {}", daemon.role, daemon.name, daemon.pid));
  if (!status.has_controller) line("The controller is not running. `sluice up` starts it.");
  if (!status.missing_agents.empty())
    line(format("No agent runs for {}. `sluice up` starts what is missing.", fold_hosts(status.missing_agents)));
}

}  // namespace

int run_status(Console& console, Words words) {
  constexpr Synopsis kSynopsis{.usage = "[DIR] [OPTIONS]", .about = "Shows the daemons of the cluster in DIR."};
  constexpr std::array kOptions{
      Option<bool>{{.name = "json", .help = "print JSON"}, [](bool& as_json, std::string_view /*value*/) -> Result<> {
                     as_json = true;
                     return {};
                   }}};
  bool as_json = false;
  const auto operands = read_command_line(console, kSynopsis, kOptions, words, as_json);
  if (!operands) return operands.error();
  const Result<ClusterFolder> folder = folder_from(*operands);
  if (const Result<> owned = folder ? check_owned_cluster(*folder) : Failure{folder.error()}; !owned)
    return console.error(owned.error());
  const Status status = look(*folder);
  as_json ? print_json(console, *folder, status) : print_text(console, *folder, status);
  return 0;
}

}  // namespace sluice
