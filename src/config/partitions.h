// PartitionName lines.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "config/nodes.h"
#include "model/config.h"

namespace sluice::conf {

// What a PartitionName line says, with the DEFAULT lines before it.
struct PartitionDraft {
  pb::Partition partition;
  NodeReference nodes;
  // Two ways to ask for whole nodes, of which neither undoes the other.
  bool exclusive = false;     // Exclusive=NODE.
  bool never_shared = false;  // OverSubscribe=EXCLUSIVE.

  [[nodiscard]] bool takes_whole_nodes() const { return exclusive || never_shared; }
};

std::vector<std::string_view> partition_key_names();

// Lays a line that has no Nodes over a partition that is complete.
Result<> amend_partition(pb::Partition& partition, Line line, Findings& findings);

class PartitionReader {
 public:
  explicit PartitionReader(Findings& findings) : findings_{findings} {}

  static bool has_key(std::string_view name);

  Result<> take(Line line);

  // After the last line, and once the nodes are finished.
  Result<> finish(const NodeReader& nodes, Config& config);

 private:
  Result<> add(PartitionDraft draft, const Field& name);

  Findings& findings_;
  PartitionDraft defaults_;
  std::vector<PartitionDraft> drafts_;
  std::unordered_map<std::string, Place> definitions_;
  std::optional<std::size_t> default_partition_;
};

}  // namespace sluice::conf
