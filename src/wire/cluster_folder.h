// Where things are in the folder of a cluster on this machine, and how a command finds that folder.
#pragma once

#include <string>
#include <string_view>

namespace sluice {

inline constexpr const char* kFolderVariable = "SLUICE_DIR";
inline constexpr std::string_view kSystemFolder = "/var/lib/sluice";

class ClusterFolder {
 public:
  explicit ClusterFolder(std::string path) : path_{std::move(path)} {}

  // Where `sluice up` puts a cluster by default: the user's XDG state folder, or for root the system's.
  static ClusterFolder own();

  // The cluster that commands talk to: SLUICE_DIR's, else the user's own if it is up, else the system's.
  static ClusterFolder find();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string file(std::string_view name) const;

  [[nodiscard]] std::string command_socket() const { return file("run/controller.sock"); }
  [[nodiscard]] std::string agent_socket() const { return file("run/agents.sock"); }
  [[nodiscard]] std::string node_socket(const std::string& node) const { return file("run/node-" + node + ".sock"); }
  [[nodiscard]] std::string store() const { return file("state/sluice.db"); }

 private:
  std::string path_;
};

}  // namespace sluice
