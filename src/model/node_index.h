#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "model/cluster.pb.h"

namespace sluice {

// `nodes` are in host_less order.
std::optional<std::uint32_t> index_of_node(std::span<const pb::NodeSpec> nodes, std::string_view name);

}  // namespace sluice
