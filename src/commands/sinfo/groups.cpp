#include "commands/sinfo/groups.h"

#include <map>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include "base/host_list.h"

namespace sluice::sinfo {
namespace {

using inventory::Node;
using inventory::Partition;
using inventory::Value;

bool is_chosen(const Node& node, const Settings& settings) {
  if (node.spec().future() && !settings.future) return false;
  if (node.state.silent ? settings.responding : settings.dead) return false;
  if (settings.nodes && !settings.nodes->contains(node.spec().name())) return false;
  return !settings.states || settings.states->passes(node.state);
}

bool is_chosen(const Partition& partition, const Settings& settings) {
  return settings.partitions ? settings.partitions->contains(partition.spec->name()) : partition.listed || settings.all;
}

// Gives the same number to subjects whose values are the same.
template <class Subject>
class Classes {
 public:
  void split_by(Value (*read)(const Subject&)) { readers_.push_back(read); }

  std::size_t of(const Subject& subject) {
    std::string key;
    for (const auto read : readers_) {
      const Value value = read(subject);
      key += value.text.empty() && value.number ? std::to_string(*value.number) : value.text;
      key += '\0';
    }
    return numbers_.try_emplace(std::move(key), numbers_.size()).first->second;
  }

 private:
  std::vector<Value (*)(const Subject&)> readers_;
  std::unordered_map<std::string, std::size_t> numbers_;
};

// For each node, its class, or nothing if it is not chosen.
std::vector<std::optional<std::size_t>> classify_nodes(std::span<const Node> nodes, const Settings& settings,
                                                       std::span<const Source* const> columns) {
  Classes<Node> classes;
  for (const Source* const column : columns) {
    if (column->of_node != nullptr && (settings.exact || !column->is_spread())) classes.split_by(column->of_node);
    if (settings.exact && column->column.letter == 'C') classes.split_by(source_named("CPUs").of_node);
    if (settings.exact && column->column.letter == 'z') {
      for (const char* const part : {"Sockets", "Cores", "Threads"}) classes.split_by(source_named(part).of_node);
    }
  }
  std::vector<std::optional<std::size_t>> numbers(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (is_chosen(nodes[i], settings)) numbers[i] = settings.by_node ? i : classes.of(nodes[i]);
  }
  return numbers;
}

Value sort_value(const Source& source, const Group& group) {
  if (source.column.letter == 'N') return group.nodes.empty() ? Value{} : Value{group.nodes.front()->spec().name()};
  Value value = source.value(group);
  if (source.form.shape == inventory::Shape::kTimeLimit && !value.number) value.number = INT64_MAX;
  return value;
}

bool comes_before(const Value& left, const Value& right, bool as_hosts) {
  if (left.number || right.number) return left.number < right.number;
  // A line with no nodes comes last.
  if (as_hosts) return !left.text.empty() && (right.text.empty() || host_less(left.text, right.text));
  return left.text < right.text;
}

}  // namespace

std::vector<Group> group_nodes(const inventory::Snapshot& snapshot, const Settings& settings,
                               std::span<const Source* const> columns) {
  const auto node_classes = classify_nodes(snapshot.nodes(), settings, columns);
  Classes<Partition> partition_classes;
  bool names_partitions = false;
  for (const Source* const column : columns) {
    if (column->of_partition != nullptr) partition_classes.split_by(column->of_partition);
    names_partitions = names_partitions || column->column.letter == 'P' || column->column.letter == 'R';
  }

  std::vector<Group> groups;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> places;
  for (const Partition& partition : snapshot.partitions()) {
    if (!is_chosen(partition, settings)) continue;
    const std::size_t partition_class = partition_classes.of(partition);
    const std::size_t groups_before = groups.size();
    for (const Node* const node : partition.nodes) {
      const std::optional<std::size_t> node_class = node_classes[node - snapshot.nodes().data()];
      if (!node_class) continue;
      std::size_t place = groups.size();
      if (!settings.by_node) place = places.try_emplace({partition_class, *node_class}, place).first->second;
      if (place == groups.size()) groups.push_back({&partition});
      groups[place].nodes.push_back(node);
    }
    const bool keeps_its_line = names_partitions && !settings.by_node && !settings.reasons;
    if (groups.size() == groups_before && keeps_its_line) groups.push_back({&partition});
  }

  // A node can have come from several partitions.
  for (auto& [partition, nodes] : groups) {
    if (!std::ranges::is_sorted(nodes)) std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  }
  return groups;
}

Order::Order(std::string_view text) {
  bool descending = false;
  bool as_configured = false;
  for (const char letter : text) {
    if (letter == '-' || letter == '#') {
      (letter == '-' ? descending : as_configured) = true;
    } else if (letter != '+' && letter != ',' && letter != ' ' && letter != '%') {
      // The star on the default partition's name is no part of the order.
      if (const auto place = find_letter(letter == 'P' ? 'R' : letter)) {
        const Key key{as_configured && letter == 'P' ? nullptr : &sources()[*place], descending};
        if (std::ranges::count(keys_, key.source, &Key::source) == 0) keys_.push_back(key);
      } else {
        unknown_ += letter;
      }
      descending = false;
      as_configured = false;
    }
  }
}

void Order::sort(std::vector<Group>& groups) const {
  std::vector<std::size_t> places(groups.size());
  std::iota(places.begin(), places.end(), 0);
  std::vector<Value> values(groups.size());
  // Stable sorts from the last key to the first, each of values that are read once.
  for (const auto& key : std::views::reverse(keys_)) {
    std::ranges::transform(groups, values.begin(), [&](const Group& group) {
      return key.source != nullptr ? sort_value(*key.source, group) : Value{group.partition - groups[0].partition};
    });
    const bool as_hosts = key.source != nullptr && key.source->column.merge == inventory::Merge::kHosts;
    std::ranges::stable_sort(places, [&](std::size_t left, std::size_t right) {
      if (key.descending) std::swap(left, right);
      return comes_before(values[left], values[right], as_hosts);
    });
  }
  std::vector<Group> sorted;
  sorted.reserve(groups.size());
  for (const std::size_t place : places) sorted.push_back(std::move(groups[place]));
  groups = std::move(sorted);
}

}  // namespace sluice::sinfo
