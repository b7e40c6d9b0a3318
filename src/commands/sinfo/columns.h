// sinfo's columns: the fields of nodes and partitions, and those that sum up a line's nodes.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "commands/inventory/fields.h"

namespace sluice::sinfo {

// The nodes that share a line.
struct Group {
  const inventory::Partition* partition = nullptr;  // The first, if they come from several.
  std::vector<const inventory::Node*> nodes;        // In order, and perhaps none.
};

// Of nodes or of CPUs.
struct Counts {
  std::uint64_t allocated = 0;
  std::uint64_t idle = 0;
  std::uint64_t other = 0;

  [[nodiscard]] std::uint64_t total() const { return allocated + idle + other; }
};

Counts count_nodes(const Group& group);
Counts count_cpus(const Group& group);

// Exactly one of the readers is set.
struct Source {
  inventory::SinfoColumn column;
  inventory::Form form = inventory::form::kBareText;
  inventory::Value (*of_group)(const Group& group) = nullptr;
  inventory::Value (*of_node)(const inventory::Node& node) = nullptr;
  inventory::Value (*of_partition)(const inventory::Partition& partition) = nullptr;

  [[nodiscard]] bool is_spread() const {
    return column.merge == inventory::Merge::kLeast || column.merge == inventory::Merge::kRange;
  }
  // The value that stands for the line: the least, if it is spread.
  [[nodiscard]] inventory::Value value(const Group& group) const;
  // The least and the greatest among the line's nodes.
  [[nodiscard]] std::pair<inventory::Value, inventory::Value> spread(const Group& group) const;
  [[nodiscard]] std::string text(const Group& group) const;
};

std::span<const Source> sources();

// Places in sources().
std::optional<std::size_t> find_letter(char letter);
std::optional<std::size_t> find_name(std::string_view name);

// For a name that is known to be there.
const Source& source_named(std::string_view name);

}  // namespace sluice::sinfo
