#include "commands/sinfo/json.h"

#include <array>

namespace sluice::sinfo {
namespace {

using inventory::Shape;

void write_spread(JsonDocument& json, const Group& group, std::string_view name) {
  const Source& source = source_named(name);
  const auto [least, greatest] = source.spread(group);
  write_json(json.key("minimum"), least, source.form.shape);
  write_json(json.key("maximum"), greatest, source.form.shape);
}

void write_counts(JsonDocument& json, const Counts& counts) {
  json.key("allocated").number(static_cast<std::int64_t>(counts.allocated));
  json.key("idle").number(static_cast<std::int64_t>(counts.idle));
  json.key("other").number(static_cast<std::int64_t>(counts.other));
  json.key("total").number(static_cast<std::int64_t>(counts.total()));
}

void write_nodes(JsonDocument& json, const Group& group) {
  write_counts(json, count_nodes(group));
  const auto write_names = [&](std::string_view key, auto getter) {
    json.key(key).array([&] {
      for (const inventory::Node* const node : group.nodes) json.text((node->spec().*getter)());
    });
  };
  write_names("hostnames", &pb::NodeSpec::host_name);
  write_names("addresses", &pb::NodeSpec::address);
  write_names("nodes", &pb::NodeSpec::name);
}

void write_cpus(JsonDocument& json, const Group& group) {
  write_counts(json, count_cpus(group));
  write_spread(json, group, "CPUs");
  json.key("load").object([&] { write_spread(json, group, "CPUsLoad"); });
  json.key("per_node").object([&] { json.key("max").infinite_number(); });
}

void write_memory(JsonDocument& json, const Group& group) {
  write_spread(json, group, "Memory");
  json.key("free").object([&] { write_spread(json, group, "FreeMem"); });
  write_json(json.key("allocated"), source_named("AllocMem").value(group), Shape::kNumber);
}

struct Member {
  std::string_view path;
  std::string_view column;
  Shape shape = Shape::kText;
};

constexpr auto kMembers = std::to_array<Member>({
    {"node/state", "StateComplete", Shape::kStates},
    {"port", "Port"},
    {"sockets", "Sockets"},
    {"cores", "Cores"},
    {"threads", "Threads"},
    {"disk", "Disk"},
    {"weight", "Weight"},
    {"features/total", "Features"},
    {"features/active", "features_act"},
    {"gres/total", "Gres"},
    {"gres/used", "GresUsed"},
    {"cluster", "Cluster"},
    {"comment", "Comment"},
    {"extra", "Extra"},
    {"reason/description", "Reason"},
    {"reason/time", "TimeStamp", Shape::kNumber},
    {"reason/user", "User"},
    {"reservation", "Reservation"},
});

void write_group(JsonDocument& json, const Group& group,
                 const inventory::JsonRecords<inventory::Partition>& partitions) {
  JsonPaths paths{json};
  for (const Member& member : kMembers) {
    if (const Source& source = source_named(member.column); source.is_spread()) {
      paths.key(member.path).object([&] { write_spread(json, group, member.column); });
    } else {
      write_json(paths.key(member.path), source.value(group), member.shape);
    }
  }
  paths.key("nodes").object([&] { write_nodes(json, group); });
  paths.key("cpus").object([&] { write_cpus(json, group); });
  paths.key("memory").object([&] { write_memory(json, group); });
  partitions.write(paths.key("partition"), *group.partition);
}

}  // namespace

std::vector<const Source*> json_columns() {
  std::vector<const Source*> columns;
  for (const char* const name : {"PartitionName", "CPUs", "Memory", "AllocMem"}) columns.push_back(&source_named(name));
  for (const Member& member : kMembers) columns.push_back(&source_named(member.column));
  return columns;
}

void print_json(Console& console, std::span<const Group> groups, std::string_view cluster, Words words) {
  const inventory::JsonRecords<inventory::Partition> partitions{inventory::partition_fields()};
  JsonDocument json{console};
  json.key("sinfo").array([&] {
    for (const Group& group : groups) json.object([&] { write_group(json, group, partitions); });
  });
  json.finish(cluster, words);
}

}  // namespace sluice::sinfo
