// Joins what slurm.conf says that a node has to the devices that gres.conf lists, or that were detected.
#pragma once

#include <set>
#include <string>

#include "config/gres_file.h"
#include "model/cluster.pb.h"

namespace sluice::conf {

class GresMatcher {
 public:
  // `machine` is this one, with the GPUs that were detected. All three must outlive this.
  GresMatcher(const GresFile& file, const pb::NodeSpec& machine, Findings& findings)
      : file_{file}, machine_{machine}, findings_{findings} {}

  // Gives the node's resources their devices and variables, and the node its Gres= as listings show it. A node that
  // is not this machine is being tried out on it, and its counts are taken on trust.
  Result<> complete(pb::NodeSpec& node, const Place& place, bool is_this_machine);

 private:
  const GresFile& file_;
  const pb::NodeSpec& machine_;
  Findings& findings_;
  std::set<std::string> told_;  // One line may describe thousands of nodes.
};

}  // namespace sluice::conf
