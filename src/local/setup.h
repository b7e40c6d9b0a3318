// The folder of a cluster on this machine, and what it remembers of how the cluster was started.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/load.h"
#include "local/hardware.h"
#include "wire/cluster_folder.h"

namespace sluice {

// The folder that the operands name, or else SLUICE_DIR's, or else the user's own; as an absolute path.
Result<ClusterFolder> folder_from(const std::vector<std::string>& operands);

// Makes it and its parts, and writes its `env`. Refuses one that others control.
Result<> prepare_folder(const ClusterFolder& folder);

// Refuses a folder that holds no cluster, or another user's.
Result<> check_owned_cluster(const ClusterFolder& folder);

struct Setup {
  std::string config_path;
  std::uint32_t config_owner = 0;  // When the file was named.
  bool runs_site_programs = false;
  friend bool operator==(const Setup&, const Setup&) = default;
};

std::optional<std::uint32_t> owner_of(const std::string& path);

// Empty for a folder in which no cluster has been started.
std::optional<Setup> recall_setup(const ClusterFolder& folder);
Result<> remember_setup(const ClusterFolder& folder, const Setup& setup);

// Writes a configuration for this one machine, unless the folder has its own slurm.conf, and gives its path.
Result<std::string> default_config(const ClusterFolder& folder);

struct LocalConfig {
  Config config;
  std::vector<std::string> notices;  // What whoever starts the cluster must be told.
  std::vector<std::string> details;  // The rest, for the log.
  std::string text;                  // Of the main file.
};

// If the file has gone, the copy that was kept of it serves.
Result<LocalConfig> load_local_config(const ClusterFolder& folder, const Setup& setup, Gpus gpus = Gpus::kDetect);

// The main file as the controller last read it.
Result<> keep_copy(const ClusterFolder& folder, const std::string& text);
Result<std::string> kept_copy(const ClusterFolder& folder);

}  // namespace sluice
