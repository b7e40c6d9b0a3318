#include "model/node_index.h"

#include <algorithm>

#include "base/host_list.h"

namespace sluice {

std::optional<std::uint32_t> index_of_node(std::span<const pb::NodeSpec> nodes, std::string_view name) {
  for (auto node = std::ranges::lower_bound(nodes, name, host_less, &pb::NodeSpec::name);
       node != nodes.end() && !host_less(name, node->name()); ++node) {
    if (node->name() == name) return static_cast<std::uint32_t>(node - nodes.begin());
  }
  return std::nullopt;
}

}  // namespace sluice
