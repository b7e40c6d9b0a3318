// The keys of NodeName, DownNodes and NodeSet lines.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/key.h"
#include "model/cluster.pb.h"

namespace sluice::conf {

// What a NodeName line says, with the DEFAULT lines before it. A count that is not stated is 0.
struct NodeDraft {
  pb::NodeSpec spec;
  std::uint32_t sockets_per_board = 0;
  std::uint32_t reserved_cores = 0;
  std::vector<std::uint32_t> reserved_cpus;
  bool takes_detected_gpus = false;  // The line leaves the hardware to be detected.
  std::vector<std::string> host_names;
  std::vector<std::string> addresses;
  std::vector<std::uint32_t> ports;
};

// The nodes that a line names, which may be defined further down.
struct NodeReference {
  std::string list;
  Place place;
};

template <class Draft>
Result<> read_nodes(Draft& draft, const Field& field) {
  draft.nodes = {std::string{field.value}, field.place};
  return {};
}

struct NodeSetDraft {
  NodeReference nodes;
  std::string feature;
};

Keys<NodeDraft> node_keys();
Keys<NodeDraft> down_node_keys();
Keys<NodeSetDraft> node_set_keys();

// Infers the counts of CPUs, boards, sockets, cores and threads from one another, as Slurm does, and takes from
// `hardware` what the line leaves out altogether. `names` is the line's first entry, for findings.
Result<> complete_hardware(NodeDraft& draft, const pb::NodeSpec& hardware, const Field& names);

}  // namespace sluice::conf
