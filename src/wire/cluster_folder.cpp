#include "wire/cluster_folder.h"

#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

namespace sluice {

ClusterFolder ClusterFolder::own() {
  if (::geteuid() == 0) return ClusterFolder{std::string{kSystemFolder}};
  // The XDG specification has a relative path ignored.
  const std::string_view state_home = environment_variable("XDG_STATE_HOME").value_or("");
  if (state_home.starts_with('/')) return ClusterFolder{path_from(state_home, "sluice")};
  return ClusterFolder{path_from(environment_variable("HOME").value_or(""), ".local/state/sluice")};
}

ClusterFolder ClusterFolder::find() {
  const std::string_view named = environment_variable(kFolderVariable).value_or("");
  if (!named.empty()) return ClusterFolder{std::string{named}};
  ClusterFolder folder = own();
  if (::access(folder.command_socket().c_str(), F_OK) == 0) return folder;
  return ClusterFolder{std::string{kSystemFolder}};
}

std::string ClusterFolder::file(std::string_view name) const { return path_from(path_, name); }

}  // namespace sluice
