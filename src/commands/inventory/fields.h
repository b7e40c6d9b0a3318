// The fields of nodes, partitions and licences. One row serves scontrol, JSON and sinfo.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "commands/inventory/snapshot.h"
#include "commands/inventory/value.h"
#include "commands/output/json_paths.h"

namespace sluice::inventory {

// What sinfo does with nodes whose values differ.
enum class Merge : std::uint8_t {
  kSplit,  // They get lines of their own.
  kHosts,  // The same, and the values sort as host names.
  kLeast,  // "16000+", unless --exact.
  kRange,  // "0.10-3.00", unless --exact.
};

struct SinfoColumn {
  char letter = 0;        // For --format.
  std::string_view name;  // For --Format.
  std::string_view title;
  Merge merge = Merge::kSplit;
};

// The rows are in scontrol's order, and an empty row ends one of its lines. Each name may be left out.
template <class Subject>
struct Field {
  Value (*read)(const Subject& subject) = nullptr;
  Form form;
  std::string_view scontrol_key;
  std::string_view json_path;
  SinfoColumn sinfo;
  bool is_detail = false;  // scontrol shows it only with --details.
};

template <class Subject>
using Fields = std::span<const Field<Subject>>;

Fields<Node> node_fields();
Fields<Partition> partition_fields();
Fields<pb::License> license_fields();

// The reader for a field of Slurm's that has no value in Sluice.
template <class Subject>
Value nothing(const Subject& /*subject*/) {
  return {};
}

template <class Subject>
class JsonRecords {
 public:
  explicit JsonRecords(Fields<Subject> fields) {
    for (const Field<Subject>& field : fields) {
      if (!field.json_path.empty()) fields_.push_back(&field);
    }
    std::ranges::sort(fields_, {}, &Field<Subject>::json_path);
  }

  void write(JsonDocument& json, const Subject& subject) const {
    json.object([&] {
      JsonPaths paths{json};
      for (const auto* row : fields_) write_json(paths.key(row->json_path), row->read(subject), row->form.shape);
    });
  }

 private:
  std::vector<const Field<Subject>*> fields_;
};

}  // namespace sluice::inventory
