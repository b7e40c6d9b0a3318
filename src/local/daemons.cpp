#include "local/daemons.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <set>

#include "base/files.h"
#include "base/host_list.h"
#include "base/limits.h"
#include "base/process.h"
#include "base/text.h"
#include "daemon/presence.h"

namespace sluice {
namespace {

constexpr std::chrono::seconds kLongestExit{10};

bool is_being_killed(pid_t pid) {
  constexpr std::string_view kLabel = "\nShdPnd:\t";
  const std::string status = read_file(format("/proc/{}/status", pid), kMebibyte).value_or("");
  const std::size_t label = status.find(kLabel);
  std::uint64_t pending = 0;
  if (label != std::string::npos)
    std::from_chars(&status[label + kLabel.size()], status.data() + status.size(), pending, 16);
  return (pending >> (SIGKILL - 1) & 1U) != 0;
}

Result<pid_t> start_logged(std::vector<std::string> command, const std::string& log_path, int extra_descriptor = -1) {
  TRY_ASSIGN(const Descriptor log, open_file(log_path, O_WRONLY | O_CREAT | O_APPEND));
  Program program{std::move(command), daemon_environment(), {-1, log.get()}};
  if (extra_descriptor >= 0) program.descriptors.push_back(extra_descriptor);
  return spawn(program);
}

}  // namespace

std::vector<std::string> daemon_environment() {
  std::vector<std::string> variables = plain_environment();
  if (const auto path = environment_variable("LD_LIBRARY_PATH"))
    variables.push_back(format("LD_LIBRARY_PATH={}", *path));
  return variables;
}

std::vector<Daemon> running_daemons(const ClusterFolder& folder) {
  std::vector<Daemon> daemons;
  const auto add_if_running = [&](std::string_view role, std::string name, std::string lock) {
    const std::optional<pid_t> pid = lock_holder(lock);
    if (pid && !(is_being_killed(*pid) && await_exit(*pid, kLongestExit)))
      daemons.push_back({role, std::move(name), *pid, std::move(lock)});
  };
  add_if_running(kControllerRole, short_host_name(), controller_lock(folder));

  std::vector<std::string> nodes;
  for (const std::string& file : list_folder(folder.file("run"))) {
    if (!file.starts_with(kAgentLockPrefix) || !file.ends_with(kLockSuffix)) continue;
    nodes.push_back(file.substr(kAgentLockPrefix.size(), file.size() - kAgentLockPrefix.size() - kLockSuffix.size()));
  }
  std::ranges::sort(nodes, host_less);
  for (const std::string& node : nodes) add_if_running(kAgentRole, node, agent_lock(folder, node));
  return daemons;
}

bool has_controller(const std::vector<Daemon>& daemons) {
  return !daemons.empty() && daemons.front().role == kControllerRole;
}

std::vector<std::string> nodes_without_agent(const Config& config, const std::vector<Daemon>& daemons) {
  std::set<std::string_view> served;
  for (const Daemon& daemon : daemons) {
    if (daemon.role == kAgentRole) served.insert(daemon.name);
  }
  std::vector<std::string> names;
  for (const pb::NodeSpec& node : config.nodes) {
    if (!node.future() && !served.contains(node.name())) names.push_back(node.name());
  }
  return names;
}

void stop_daemons(const std::vector<Daemon>& daemons) {
  const auto still_runs = [](const Daemon& daemon) { return daemon.pid > 0 && lock_holder(daemon.lock) == daemon.pid; };
  for (const Daemon& daemon : daemons) {
    if (still_runs(daemon)) ::kill(daemon.pid, SIGTERM);
  }
  for (const Daemon& daemon : daemons) {
    if (await_exit(daemon.pid, kLongestExit) || !still_runs(daemon)) continue;
    ::kill(daemon.pid, SIGKILL);
    await_exit(daemon.pid, kLongestExit);
  }
}

Result<> start_controller(const ClusterFolder& folder, int verbosity) {
  TRY_ASSIGN(const std::string prefix, installation_prefix());
  std::vector<std::string> command{helper_program(prefix, "sluiced"), "controller", folder.path(), "--report-to=3"};
  command.insert(command.end(), static_cast<std::size_t>(verbosity), "-v");
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("pipe");
  const Descriptor from_controller{ends[0]};
  const std::string log = folder.file("log/controller.log");
  TRY(start_logged(std::move(command), log, Descriptor{ends[1]}.get()));

  const std::string word = read_all(from_controller.get(), "the controller", kMebibyte).value_or("");
  if (word.starts_with('\n')) return {};
  return fail("the controller did not start: {}", word.empty() ? "see " + log : word);
}

Result<std::vector<std::string>> agent_command(const ClusterFolder& folder, const std::string& node, int verbosity) {
  TRY_ASSIGN(const std::string prefix, installation_prefix());
  return std::vector{helper_program(prefix, "sluice-agent"), folder.path(), node, std::to_string(verbosity)};
}

std::string agent_log(const ClusterFolder& folder, std::string_view node) {
  return folder.file(format("log/agent-{}.log", node));
}

Result<pid_t> start_agent(const ClusterFolder& folder, const std::string& node, int verbosity) {
  TRY_ASSIGN(std::vector<std::string> command, agent_command(folder, node, verbosity));
  return start_logged(std::move(command), agent_log(folder, node));
}

}  // namespace sluice
