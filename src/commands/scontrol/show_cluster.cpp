// scontrol show node, partition and licenses.
#include "base/display.h"
#include "base/host_list.h"
#include "base/time.h"
#include "commands/inventory/fields.h"
#include "commands/output/record.h"
#include "commands/scontrol/show.h"

namespace sluice {
namespace {

using inventory::Node;
using inventory::Partition;
using inventory::Snapshot;

// For each that was asked for, the subject, or the words that say that there is none.
template <class Subject>
using Found = std::vector<std::expected<const Subject*, std::string>>;

template <class Subject>
struct Listing {
  std::string_view noun;  // As JSON's key.
  std::string_view load_failure;
  inventory::Fields<Subject> fields;
  Result<Found<Subject>> (*find)(const Snapshot& snapshot, const ShowStyle& style, std::string_view name);
  std::string_view when_empty;
  RecordSpacing spacing;
};

template <class Subject>
void print_record(RecordWriter& writer, inventory::Fields<Subject> fields, const Subject& subject, bool details) {
  for (const inventory::Field<Subject>& field : fields) {
    if (field.read == nullptr) writer.end_line();
    if (field.scontrol_key.empty() || (field.is_detail && !details)) continue;
    const inventory::Value value = field.read(subject);
    if (value.applies) writer.add(field.scontrol_key, to_text(value, field.form, inventory::Dialect::kScontrol));
  }
  writer.end_record();
}

template <class Subject>
void print_json(Console& console, const Listing<Subject>& kind, const Found<Subject>& found, std::string_view cluster) {
  const inventory::JsonRecords<Subject> records{kind.fields};
  JsonDocument json{console};
  json.key(kind.noun).array([&] {
    for (const auto& subject : found) {
      if (subject) records.write(json, **subject);
    }
  });
  json.key("last_update").optional_number(epoch_seconds(to_time(wall_clock())));
  json.finish(cluster, std::vector<std::string>{"show", std::string{kind.noun}, "--json"});
  for (const auto& subject : found) {
    if (!subject) console.complain(subject.error());
  }
}

template <class Subject>
int show(Console& console, const ShowStyle& style, std::string_view name, const Listing<Subject>& kind) {
  const Result<Snapshot> snapshot = Snapshot::fetch();
  if (!snapshot) return inventory::report_load_failure(console, kind.load_failure, snapshot.error());
  const Result<Found<Subject>> found = kind.find(*snapshot, style, name);
  if (!found) return console.error(found.error());

  if (style.json) {
    print_json(console, kind, *found, snapshot->cluster());
  } else {
    RecordWriter writer{console, style.one_line, kind.spacing};
    for (const auto& subject : *found) {
      if (subject) {
        print_record(writer, kind.fields, **subject, style.detail > 0);
      } else {
        console.print(printable(subject.error()) + '\n');  // On standard output, as in Slurm.
      }
    }
    if (name.empty() && found->empty()) console.print(kind.when_empty);
  }
  return std::ranges::all_of(*found, [](const auto& subject) { return subject.has_value(); }) ? 0 : 1;
}

Result<Found<Node>> find_nodes(const Snapshot& snapshot, const ShowStyle& style, std::string_view list) {
  Found<Node> found;
  if (list.empty()) {
    for (const Node& node : snapshot.nodes()) {
      if ((node.listed || style.all) && (!node.spec().future() || style.future)) found.emplace_back(&node);
    }
    return found;
  }
  TRY_ASSIGN(const std::vector<std::string> names, expand_hosts(list));
  const auto name_of = [](const Node& node) -> std::string_view { return node.spec().name(); };
  const std::span<const Node> nodes = snapshot.nodes();
  for (const std::string& name : names) {
    const auto node = std::ranges::lower_bound(nodes, std::string_view{name}, host_less, name_of);
    if (node != nodes.end() && name_of(*node) == name) {
      found.emplace_back(&*node);
    } else {
      found.emplace_back(std::unexpect, format("Node {} not found", name));
    }
  }
  return found;
}

Result<Found<Partition>> find_partitions(const Snapshot& snapshot, const ShowStyle& style, std::string_view name) {
  Found<Partition> found;
  for (const Partition& partition : snapshot.partitions()) {
    if ((partition.listed || style.all) && (name.empty() || partition.spec->name() == name)) {
      found.emplace_back(&partition);
    }
  }
  if (!name.empty() && found.empty()) found.emplace_back(std::unexpect, format("Partition {} not found", name));
  return found;
}

// Slurm says nothing of a licence that it does not know.
Result<Found<pb::License>> find_licenses(const Snapshot& snapshot, const ShowStyle& /*style*/, std::string_view name) {
  Found<pb::License> found;
  for (const pb::License& license : snapshot.licenses()) {
    if (name.empty() || license.name() == name) found.emplace_back(&license);
  }
  return found;
}

}  // namespace

int show_nodes(Console& console, const ShowStyle& style, std::string_view name) {
  return show<Node>(
      console, style, name,
      {"nodes", "slurm_load_node error", inventory::node_fields(), find_nodes, "No nodes in the system\n"});
}

int show_partitions(Console& console, const ShowStyle& style, std::string_view name) {
  return show<Partition>(console, style, name,
                         {"partitions", "slurm_load_partitions error", inventory::partition_fields(), find_partitions,
                          "No partitions in the system\n"});
}

int show_licenses(Console& console, const ShowStyle& style, std::string_view name) {
  return show<pb::License>(console, style, name,
                           {"licenses",
                            "slurm_load_licenses error",
                            inventory::license_fields(),
                            find_licenses,
                            "No licenses configured in Slurm.\n",
                            {"\n    ", "\n"}});
}

}  // namespace sluice
