// Jobs' values as members of JSON objects, in the shapes that Slurm's REST interface gives them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "commands/listing/job_query.h"
#include "commands/listing/value_text.h"
#include "commands/output/json.h"

namespace sluice {

enum class Shape : std::uint8_t {
  kText,
  kRange,  // Text, but empty for a plain number.
  kNumber,
  kFlag,
  kOptional,      // {set, infinite, number}. Not set if the value is absent.
  kSet,           // The same, but set to zero if the value is absent.
  kMinutes,       // The same, for a duration.
  kWords,         // An array, from a list with commas.
  kExit,          // {status, return_code, signal}.
  kSeconds,       // The whole seconds of a CPU time,
  kMicroseconds,  // and the rest.
  kResources,     // An array of {type, name, id, count}.
  kByNode,        // An array of texts, from a field with a word for each node.
  kAllocation,    // An array of nodes, from the field Shares.
};

struct Member {
  std::string_view path;  // "time/end" is "end" in the object "time". Those of one object must stand together.
  Shape shape = Shape::kText;
  std::string_view field;  // None for a feature that Sluice lacks.
};

class JsonMembers {
 public:
  // Asks the query for the members' fields.
  JsonMembers(JobQuery& query, std::span<const Member> members);

  // Into the object that is open.
  void write(JsonDocument& json, Cells cells);

 private:
  void write_value(JsonDocument& json, Shape shape, const Value& value);

  std::span<const Member> members_;
  std::vector<std::size_t> places_;
  ValueText text_;
};

}  // namespace sluice
