// The daemons of a cluster on this machine, as seen from outside.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/config.h"
#include "wire/cluster_folder.h"

namespace sluice {

struct Daemon {
  std::string_view role;
  std::string name;
  pid_t pid = 0;
  std::string lock;
};

inline constexpr std::string_view kControllerRole = "controller";
inline constexpr std::string_view kAgentRole = "agent";

// The controller first. One that has been killed but is still exiting is waited for, and not listed.
std::vector<Daemon> running_daemons(const ClusterFolder& folder);

bool has_controller(const std::vector<Daemon>& daemons);
std::vector<std::string> nodes_without_agent(const Config& config, const std::vector<Daemon>& daemons);

// Starts whatever is missing, and returns how many daemons that was once every node has registered.
Result<std::size_t> bring_up(const ClusterFolder& folder, const Config& config, int verbosity);

// Returns when they have gone. One that ignores SIGTERM for long gets SIGKILL.
void stop_daemons(const std::vector<Daemon>& daemons);

// Returns when it listens, or with the reason why it does not.
Result<> start_controller(const ClusterFolder& folder, int verbosity);

Result<std::vector<std::string>> agent_command(const ClusterFolder& folder, const std::string& node, int verbosity);
Result<pid_t> start_agent(const ClusterFolder& folder, const std::string& node, int verbosity);
std::string agent_log(const ClusterFolder& folder, std::string_view node);

// The plain one, and the caller's path for libraries: on some systems only that finds the GPU driver's.
std::vector<std::string> daemon_environment();

}  // namespace sluice
