#include "commands/listing/value_text.h"

#include <charconv>
#include <vector>

#include "base/format.h"
#include "base/limits.h"
#include "base/memory_text.h"
#include "base/text.h"
#include "base/time_text.h"

namespace sluice {
namespace {

using Kind = Value::Kind;

// 01:02.345 below an hour, and from there as other durations are.
std::string cpu_time(std::chrono::microseconds time) {
  const auto seconds = std::chrono::floor<Seconds>(time);
  std::string whole = format_duration(seconds);
  if (time.count() == 0 || seconds >= std::chrono::hours{1}) return whole;
  return format("{}.{:03}", whole.substr(whole.find(':') + 1),
                std::chrono::floor<std::chrono::milliseconds>(time - seconds).count());
}

}  // namespace

std::string_view ValueText::make(const Value& value) {
  switch (value.kind) {
    case Kind::kNumber:
      return {digits_.data(), std::to_chars(digits_.data(), digits_.data() + digits_.size(), value.number).ptr};
    case Kind::kPriority: return made_ = format("{:.14f}", static_cast<double>(value.number) / UINT32_MAX);
    case Kind::kTime:
      if (to_time(value.number) >= kNever) return style_.never;
      return made_ = format_time(to_time(value.number));
    case Kind::kDuration:
      return made_ = (style_.short_durations ? format_short_duration : format_duration)(Seconds{value.number});
    case Kind::kCpuTime: return made_ = cpu_time(std::chrono::microseconds{value.number});
    case Kind::kMemory:
    case Kind::kSize:
    case Kind::kTraffic: return made_ = size(value);
    case Kind::kStatus:
      return made_ = format("{}:{}", value.number / Value::kStatusBase, value.number % Value::kStatusBase);
    case Kind::kResources: return made_ = resources(value.text);
    default: return value.text;
  }
}

std::string ValueText::size(const Value& value) const {
  const auto amount = static_cast<std::uint64_t>(value.number);
  const bool is_memory = value.kind == Kind::kMemory;
  const double bytes = static_cast<double>(amount) * (is_memory ? kMebibyte : 1);
  if (style_.unit != 0) return format_bytes_in(bytes, style_.unit);
  if (value.kind == Kind::kTraffic || (is_memory && !style_.converts)) return format_bytes_in(bytes, 'M');
  if (!style_.converts) return std::to_string(amount);
  return is_memory ? format_mebibytes(amount) : format_bytes(amount);
}

std::string ValueText::resources(std::string_view list) const {
  std::vector<std::string> items;
  for (const std::string_view item : split(list)) {
    const Resource resource = parse_resource(item);
    const bool is_size = resource.name == "mem" || resource.name == "vmem" || resource.name == "gres/gpumem" ||
                         (resource.name == "fs/disk" && style_.unit != 0);
    items.push_back(is_size ? format("{}={}", resource.name, size(resource.amount)) : std::string{item});
  }
  return join(items);
}

Resource parse_resource(std::string_view item) {
  const auto [name, text] = split_once(item, '=');
  Resource resource{.name = name, .text = text};
  const bool in_mebibytes = resource.text.ends_with('M');
  if (const auto number = parse_number<std::int64_t>(resource.text.substr(0, resource.text.find('M')))) {
    resource.amount = {in_mebibytes ? Kind::kMemory : Kind::kSize, *number};
  }
  return resource;
}

}  // namespace sluice
