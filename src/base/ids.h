// Ids are types, so that a swapped argument fails to compile.
#pragma once

#include <cstdint>
#include <utility>

namespace sluice {

enum class JobId : std::uint32_t {};
enum class NodeId : std::uint32_t {};       // An index into the configuration's nodes. Never stored.
enum class PartitionId : std::uint32_t {};  // An index into the configuration's partitions. Never stored.

template <class Id>
constexpr std::underlying_type_t<Id> raw(Id id) {
  return std::to_underlying(id);
}

}  // namespace sluice
