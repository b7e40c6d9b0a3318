#include "commands/listing/json_members.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.h"
#include "base/time_text.h"
#include "commands/output/json_paths.h"

namespace sluice {
namespace {

constexpr std::int64_t kMicrosecondsPerSecond = 1'000'000;

// In the order of Slurm's ids for them, which start at one.
constexpr auto kResourceNames =
    std::to_array<std::string_view>({"cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages"});

// Those of generic resources start at 1001. Slurm gives them out as a site names them, which is mostly in this order.
constexpr auto kGresNames = std::to_array<std::string_view>({"gres/gpu", "gres/gpumem", "gres/gpuutil"});

std::int64_t resource_id(std::string_view name) {
  if (name.starts_with("gres/")) return std::ranges::find(kGresNames, name) - kGresNames.begin() + 1001;
  return std::ranges::find(kResourceNames, name) - kResourceNames.begin() + 1;
}

std::optional<std::int64_t> number_of(const Value& value) {
  return value.is_absent() || value.is_text() ? std::nullopt : std::optional{value.number};
}

void write_exit(JsonDocument& json, std::int64_t status) {
  const int signal = static_cast<int>(status % Value::kStatusBase);
  const char* const signal_name = ::sigabbrev_np(signal);
  json.key("status").array([&] { json.text(signal != 0 ? "SIGNALED" : status != 0 ? "ERROR" : "SUCCESS"); });
  json.key("return_code").optional_number(signal == 0 ? std::optional{status / Value::kStatusBase} : std::nullopt);
  json.key("signal").object([&] {
    json.key("id").optional_number(signal != 0 ? std::optional{signal} : std::nullopt);
    json.key("name").text(signal_name != nullptr ? signal_name : "");
  });
}

void write_resource(JsonDocument& json, const Resource& resource) {
  const auto [type, name] = split_once(resource.name, '/');
  json.key("type").text(type);
  json.key("name").text(name);
  json.key("id").number(resource_id(resource.name));
  if (resource.amount.is_absent()) {
    json.key("count").number(std::chrono::milliseconds{parse_duration(resource.text).value_or(Seconds{0})}.count());
  } else {
    json.key("count").number(resource.amount.number);
  }
}

void write_share(JsonDocument& json, std::int64_t index, std::string_view share) {
  const std::vector<std::string_view> parts = split(share, "|");
  const auto amounts = [&](std::string_view key, std::size_t part) {
    const std::int64_t amount = parse_number<std::int64_t>(parts.at(part)).value_or(0);
    json.key(key).number(amount);
    json.key("used").number(amount);
  };
  json.key("index").number(index);
  json.key("name").text(parts.front());
  json.key("cpus").object([&] { amounts("count", 1); });
  json.key("memory").object([&] { amounts("allocated", 2); });
  json.key("sockets").array([] {});
}

}  // namespace

JsonMembers::JsonMembers(JobQuery& query, std::span<const Member> members) : members_{members} {
  for (const Member& member : members) places_.push_back(query.want(member.field));
}

void JsonMembers::write(JsonDocument& json, Cells cells) {
  JsonPaths paths{json};
  for (auto place = places_.begin(); const Member& member : members_) {
    write_value(paths.key(member.path), member.shape, cells[*place++]);
  }
}

void JsonMembers::write_value(JsonDocument& json, Shape shape, const Value& value) {
  const bool is_endless =
      (value.kind == Value::Kind::kTime || value.kind == Value::Kind::kDuration) && Seconds{value.number} >= kUnlimited;
  const auto objects = [&](const char* separator, auto write_item) {
    json.array([&] {
      for (const std::string_view item : split(value.text, separator)) json.object([&] { write_item(item); });
    });
  };
  std::int64_t index = 0;
  switch (shape) {
    case Shape::kText: return json.text(text_(value));
    case Shape::kRange: return json.text(value.text);
    case Shape::kNumber: return json.number(value.number);
    case Shape::kFlag: return json.boolean(value.number != 0);
    case Shape::kOptional: return json.optional_number(number_of(value));
    case Shape::kSet: return is_endless ? json.infinite_number() : json.optional_number(value.number);
    case Shape::kMinutes:
      if (is_endless) return json.infinite_number();
      return json.optional_number(std::chrono::ceil<std::chrono::minutes>(Seconds{value.number}).count());
    case Shape::kWords: return json.texts(split(value.text));
    case Shape::kByNode: return json.texts(split(value.text, " "));
    case Shape::kExit: return json.object([&] { write_exit(json, value.number); });
    case Shape::kSeconds: return json.number(value.number / kMicrosecondsPerSecond);
    case Shape::kMicroseconds: return json.number(value.number % kMicrosecondsPerSecond);
    case Shape::kResources:
      return objects(",", [&](std::string_view item) { write_resource(json, parse_resource(item)); });
    case Shape::kAllocation: return objects(" ", [&](std::string_view item) { write_share(json, index++, item); });
  }
}

}  // namespace sluice
