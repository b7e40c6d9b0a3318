#include "commands/sinfo/columns.h"

#include <array>

#include "base/text.h"

namespace sluice::sinfo {
namespace {

using inventory::Merge;
using inventory::Node;
using inventory::Value;

Value all_counts(const Counts& counts) {
  return {static_cast<std::int64_t>(counts.allocated),
          format("{}/{}/{}/{}", counts.allocated, counts.idle, counts.other, counts.total())};
}

Value allocated_and_idle(const Group& group) {
  const Counts counts = count_nodes(group);
  return {static_cast<std::int64_t>(counts.allocated), format("{}/{}", counts.allocated, counts.idle)};
}

Value sockets_cores_threads(const Group& group) {
  static const std::array kParts{&source_named("Sockets"), &source_named("Cores"), &source_named("Threads")};
  constexpr std::int64_t kAboveAnyCount = 65536;
  std::int64_t rank = 0;
  std::vector<std::string> texts;
  for (const Source* const part : kParts) {
    rank = rank * kAboveAnyCount + part->value(group).number.value_or(0);
    texts.push_back(part->text(group));
  }
  return {rank, join(texts, ":")};
}

constexpr Source summary(inventory::SinfoColumn column, Value (*read)(const Group&)) {
  return {.column = column, .of_group = read};
}

constexpr auto kSummaries = std::to_array<Source>({
    summary({'N', "NodeList", "NODELIST", Merge::kHosts},
            [](const Group& group) -> Value { return inventory::fold_names(group.nodes); }),
    summary({'D', "Nodes", "NODES"}, [](const Group& group) -> Value { return group.nodes.size(); }),
    summary({'A', "NodeAI", "NODES(A/I)"}, allocated_and_idle),
    summary({'F', "NodeAIOT", "NODES(A/I/O/T)"}, [](const Group& group) { return all_counts(count_nodes(group)); }),
    summary({'C', "CPUsState", "CPUS(A/I/O/T)"}, [](const Group& group) { return all_counts(count_cpus(group)); }),
    summary({'z', "SocketCoreThread", "S:C:T"}, sockets_cores_threads),
});

std::vector<Source> gather_sources() {
  std::vector<Source> all{kSummaries.begin(), kSummaries.end()};
  for (const auto& field : inventory::node_fields()) {
    if (!field.sinfo.name.empty()) all.push_back({.column = field.sinfo, .form = field.form, .of_node = field.read});
  }
  for (const auto& field : inventory::partition_fields()) {
    if (!field.sinfo.name.empty())
      all.push_back({.column = field.sinfo, .form = field.form, .of_partition = field.read});
  }
  return all;
}

std::optional<std::size_t> find_source(auto matches) {
  const auto found = std::ranges::find_if(sources(), matches, &Source::column);
  if (found == sources().end()) return std::nullopt;
  return found - sources().begin();
}

}  // namespace

Counts count_nodes(const Group& group) {
  Counts counts;
  for (const Node* const node : group.nodes) {
    if (node->state.is_busy()) {
      ++counts.allocated;
    } else {
      ++(node->state.is_out_of_service() ? counts.other : counts.idle);
    }
  }
  return counts;
}

Counts count_cpus(const Group& group) {
  Counts counts;
  for (const Node* const node : group.nodes) {
    const std::uint32_t allocated = node->view->allocated_cpus();
    const std::uint32_t usable = std::max(effective_cpus(node->spec()), allocated);
    counts.allocated += allocated;
    (node->state.is_out_of_service() ? counts.other : counts.idle) += usable - allocated;
  }
  return counts;
}

Value Source::value(const Group& group) const {
  if (of_group != nullptr) return of_group(group);
  if (of_partition != nullptr) return of_partition(*group.partition);
  if (group.nodes.empty()) return of_node(Node{});
  return is_spread() ? spread(group).first : of_node(*group.nodes.front());
}

std::pair<Value, Value> Source::spread(const Group& group) const {
  if (group.nodes.empty()) return {value(group), value(group)};
  std::pair<Value, Value> ends;
  for (const Node* const node : group.nodes) {
    const std::optional<std::int64_t> number = of_node(*node).number;
    if (number && (!ends.first.number || number < ends.first.number)) ends.first.number = number;
    ends.second.number = std::max(ends.second.number, number);
  }
  return ends;
}

std::string Source::text(const Group& group) const {
  const auto in_words = [&](const Value& each) { return to_text(each, form, inventory::Dialect::kSinfo); };
  if (!is_spread()) return in_words(value(group));
  const auto [least, greatest] = spread(group);
  if (least.number == greatest.number) return in_words(least);
  return in_words(least) + (column.merge == Merge::kLeast ? "+" : "-" + in_words(greatest));
}

std::span<const Source> sources() {
  static const std::vector<Source> kSources = gather_sources();
  return kSources;
}

std::optional<std::size_t> find_letter(char letter) {
  return find_source([&](const inventory::SinfoColumn& column) { return column.letter == letter; });
}

std::optional<std::size_t> find_name(std::string_view name) {
  return find_source([&](const inventory::SinfoColumn& column) { return equals_ignoring_case(column.name, name); });
}

const Source& source_named(std::string_view name) { return sources()[find_name(name).value()]; }

}  // namespace sluice::sinfo
