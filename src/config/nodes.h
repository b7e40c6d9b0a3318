// NodeName, DownNodes and NodeSet lines.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "config/gres_file.h"
#include "config/node_keys.h"
#include "model/config.h"

namespace sluice::conf {

// Rising indices, for a list of nodes and sets, or ALL. `nodes` are in host_less order.
Result<NodeIndices> find_nodes(std::span<const pb::NodeSpec> nodes, const NodeSets& sets, std::string_view list);

class NodeReader {
 public:
  NodeReader(const pb::NodeSpec& hardware, Findings& findings) : hardware_{hardware}, findings_{findings} {}

  static bool has_key(std::string_view name);

  Result<> take_nodes(Line line);
  Result<> take_down_nodes(Line line);
  Result<> take_node_set(Line line);

  // After the last line: sorts the nodes, and resolves what the other lines said of them.
  Result<> finish();
  Result<> complete_gres(const GresFile& file);

  // After finish.
  [[nodiscard]] Result<NodeIndices> find(const NodeReference& reference) const;
  void move_into(Config& config) &&;

 private:
  struct Definition {
    Place place;
    bool takes_detected_gpus = false;
  };

  Result<> add_nodes(NodeDraft draft, const Field& names);
  void sort_nodes();
  Result<> resolve_sets();

  const pb::NodeSpec& hardware_;
  Findings& findings_;
  NodeDraft defaults_;
  std::vector<pb::NodeSpec> nodes_;
  std::unordered_map<std::string, Definition> definitions_;
  std::vector<std::pair<NodeReference, pb::NodeSpec>> down_nodes_;
  std::vector<std::pair<std::string, NodeSetDraft>> set_drafts_;
  NodeSets sets_;
};

}  // namespace sluice::conf
