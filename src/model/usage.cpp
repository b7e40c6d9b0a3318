#include "model/usage.h"

#include <algorithm>

#include "base/text.h"

namespace sluice {
namespace {

constexpr int kMostWaits = 16;

void add_spread(pb::Spread& total, const pb::Spread& part) {
  if (!part.has_total()) return;
  const bool is_first = !total.has_total();
  total.set_total(total.total() + part.total());
  if (is_first || part.max() > total.max()) {
    total.set_max(part.max());
    total.set_max_task(part.max_task());
    total.set_max_node(part.max_node());
  }
  if (is_first || part.min() < total.min()) {
    total.set_min(part.min());
    total.set_min_task(part.min_task());
    total.set_min_node(part.min_node());
  }
}

}  // namespace

void add_to_spread(pb::Spread& spread, std::uint64_t amount, std::uint32_t task, const std::string& node) {
  pb::Spread one;
  one.set_total(amount);
  one.set_max(amount);
  one.set_min(amount);
  one.set_max_task(task);
  one.set_min_task(task);
  one.set_max_node(node);
  one.set_min_node(node);
  add_spread(spread, one);
}

void add_waits(pb::Usage& total, const pb::Usage& part) {
  auto& waits = *total.mutable_waits();
  for (const pb::Wait& wait : part.waits()) {
    const auto known = std::ranges::find_if(
        waits, [&](const pb::Wait& each) { return each.kind() == wait.kind() && each.name() == wait.name(); });
    if (known == waits.end()) {
      *waits.Add() = wait;
    } else {
      known->set_milliseconds(known->milliseconds() + wait.milliseconds());
    }
  }
  std::stable_sort(waits.pointer_begin(), waits.pointer_end(), [](const pb::Wait* left, const pb::Wait* right) {
    return left->milliseconds() > right->milliseconds();
  });
  if (waits.size() > kMostWaits) waits.DeleteSubrange(kMostWaits, waits.size() - kMostWaits);
}

void add_usage(pb::Usage& total, const pb::Usage& part) {
  total.set_tasks(total.tasks() + part.tasks());
  total.set_user_microseconds(total.user_microseconds() + part.user_microseconds());
  total.set_system_microseconds(total.system_microseconds() + part.system_microseconds());
  add_spread(*total.mutable_cpu_microseconds(), part.cpu_microseconds());
  add_spread(*total.mutable_peak_resident_bytes(), part.peak_resident_bytes());
  add_spread(*total.mutable_peak_virtual_bytes(), part.peak_virtual_bytes());
  add_spread(*total.mutable_major_faults(), part.major_faults());
  add_spread(*total.mutable_bytes_read(), part.bytes_read());
  add_spread(*total.mutable_bytes_written(), part.bytes_written());
  total.set_peak_node_bytes(std::max(total.peak_node_bytes(), part.peak_node_bytes()));
  total.set_io_stall_microseconds(total.io_stall_microseconds() + part.io_stall_microseconds());
  if (part.has_gpu_milliseconds()) {
    total.set_gpu_milliseconds(total.gpu_milliseconds() + part.gpu_milliseconds());
    total.set_gpu_busy_milliseconds(total.gpu_busy_milliseconds() + part.gpu_busy_milliseconds());
  }
  if (part.has_peak_gpu_bytes()) total.set_peak_gpu_bytes(std::max(total.peak_gpu_bytes(), part.peak_gpu_bytes()));
  add_waits(total, part);
}

std::optional<SampleIntervals> parse_sample_intervals(std::string_view text) {
  const std::string lower = to_lower(text);
  SampleIntervals intervals;
  for (const std::string_view item : split(lower)) {
    const auto [kind, value] = item.contains('=') ? split_once(item, '=') : Halves{"task", item};
    const auto seconds = parse_number<std::uint16_t>(value);
    if (!seconds || (kind != "task" && kind != "energy" && kind != "network" && kind != "filesystem"))
      return std::nullopt;
    if (kind == "task") intervals.task = *seconds;
    intervals.asks_for_profiles |= kind != "task" && *seconds > 0;
  }
  return intervals;
}

}  // namespace sluice
