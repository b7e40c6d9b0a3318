// `sluice controller` and `sluice agent`: one daemon, in the foreground, logging to standard error.
#include <unistd.h>

#include <array>

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "controller/controller.h"
#include "daemon/log.h"
#include "local/daemons.h"
#include "local/verbs.h"

namespace sluice {
namespace {

// For `sluice up`: the descriptor gets a newline when the controller listens, or else the reason why it does not.
constexpr Option<StartOptions> kReportOption{{.name = "report-to", .argument = Argument::kRequired},
                                             [](StartOptions& options, std::string_view number) -> Result<> {
                                               options.report_to = parse_number<int>(number).value_or(-1);
                                               return {};
                                             }};

Result<std::shared_ptr<const Config>> load_for_controller(const ClusterFolder& folder, int verbosity,
                                                          std::string& text) {
  TRY_ASSIGN(LocalConfig local, load_local_config(folder, recall_setup(folder).value_or(Setup{})));
  set_log_level(local.config.controller_log_level, verbosity);
  for (const std::string& notice : local.notices) log_info("{}", notice);
  for (const std::string& detail : local.details) log_debug("{}", detail);
  text = std::move(local.text);
  return std::make_shared<const Config>(std::move(local.config));
}

Result<> control(const std::vector<std::string>& operands, const StartOptions& options, Descriptor& report) {
  TRY_ASSIGN(const ClusterFolder folder, folder_from(operands));
  TRY_ASSIGN(const Setup setup, choose_setup(folder, options));
  if (setup != recall_setup(folder)) {
    TRY(load_local_config(folder, setup));
    if (const auto daemons = running_daemons(folder); has_controller(daemons))
      return fail("it is running already, as process {}", daemons.front().pid);
    TRY(remember_setup(folder, setup));
  }
  std::string text;
  return run_controller({.folder = folder,
                         .load_config = [&] { return load_for_controller(folder, options.verbosity, text); },
                         .on_config_in_force =
                             [&] {
                               if (const Result<> kept = keep_copy(folder, text); !kept)
                                 log_error("{}", kept.error().message);
                             },
                         .verbosity = options.verbosity,
                         .on_ready =
                             [&] {
                               if (report) write_all(report.get(), "\n");
                               report.close();
                             }});
}

Result<> exec_agent(std::vector<std::string> operands, int verbosity) {
  if (operands.empty()) return fail("name the node that the agent is to serve");
  const std::string node = operands.front();
  if (node.empty() || node.contains('/') || node.starts_with('.')) return fail("'{}' cannot be a node's name", node);
  operands.erase(operands.begin());
  TRY_ASSIGN(const ClusterFolder folder, folder_from(operands));
  TRY(prepare_folder(folder));
  TRY_ASSIGN(const std::vector<std::string> command, agent_command(folder, node, verbosity));
  ::execve(command.front().c_str(), to_argv(command).data(), to_argv(daemon_environment()).data());
  return fail_errno(command.front());
}

}  // namespace

int run_controller_here(Console& console, Words words) {
  constexpr Synopsis kSynopsis{
      .usage = "[DIR] [OPTIONS]",
      .about = "Runs the controller of the cluster in DIR in the foreground, as verbose as SlurmctldDebug or -v says."};
  StartOptions options;
  const auto operands = read_command_line(
      console, kSynopsis, std::array{kConfOption, kSiteProgramsOption, kVerboseOption, kReportOption}, words, options);
  if (!operands) return operands.error();
  Descriptor report{options.report_to};
  const Result<> result = control(*operands, options, report);
  if (result) return 0;
  if (report) write_all(report.get(), result.error().message);
  return console.error(result.error());
}

int run_agent_here(Console& console, Words words) {
  constexpr Synopsis kSynopsis{
      .usage = "NODE [DIR] [OPTIONS]",
      .about =
          "Runs the agent of one node of the cluster in DIR in the foreground, as verbose as SlurmdDebug or -v says."};
  StartOptions options;
  const auto operands = read_command_line(console, kSynopsis, std::array{kVerboseOption}, words, options);
  if (!operands) return operands.error();
  return console.error(exec_agent(*operands, options.verbosity).error());
}

}  // namespace sluice
