// One daemon of each name. A lock on a file says that it runs, and the kernel takes the lock back however it dies.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"
#include "wire/cluster_folder.h"

namespace sluice {

inline constexpr std::string_view kAgentLockPrefix = "agent-";
inline constexpr std::string_view kLockSuffix = ".lock";
std::string controller_lock(const ClusterFolder& folder);
std::string agent_lock(const ClusterFolder& folder, std::string_view node);

// Takes the lock for as long as the descriptor stays open, and sets the process up as every daemon is.
Result<Descriptor> become_daemon(const std::string& lock_path);

std::optional<pid_t> lock_holder(const std::string& lock_path);

// This machine's name, up to the first dot.
std::string short_host_name();

}  // namespace sluice
