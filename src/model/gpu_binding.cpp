#include "model/gpu_binding.h"

#include "base/text.h"

namespace sluice {

std::optional<GpuBinding> parse_gpu_binding(std::string_view text) {
  using enum GpuBinding::Kind;
  GpuBinding binding;
  if (const auto [first, rest] = split_once(text, ','); first == "verbose") {
    binding.is_verbose = true;
    text = rest;
  }
  const auto [word, value] = split_once(text, ':');
  if (text == "none" || text == "closest") {
    binding.kind = text == "none" ? kNone : kClosest;
  } else if (word == "per_task" || word == "single") {
    binding.kind = word == "single" ? kSingle : kPerTask;
    binding.count = parse_number<std::uint16_t>(value).value_or(0);
    if (binding.count == 0) return std::nullopt;
  } else if (word == "map_gpu" || word == "mask_gpu") {
    // The lists are written as those for CPUs are.
    Result<BindRequest> list = parse_cpu_binding(format("{}_cpu:{}", split_once(word, '_').before, value));
    if (!list || list->kind != BindRequest::Kind::kList) return std::nullopt;
    binding.kind = kList;
    binding.list.entries = std::move(list->entries);
  } else if (!text.empty()) {
    return std::nullopt;
  }
  return binding;
}

}  // namespace sluice
