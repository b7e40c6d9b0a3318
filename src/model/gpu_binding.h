// --gpu-bind, read. Commands check the option with the same function that a node uses on it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/binding.h"

namespace sluice {

struct GpuBinding {
  enum class Kind : std::uint8_t { kUnstated, kNone, kClosest, kList, kPerTask, kSingle };

  Kind kind = Kind::kUnstated;
  std::uint32_t count = 1;  // GPUs a task for kPerTask, and tasks a GPU for kSingle.
  BindRequest list;
  bool is_verbose = false;
};

// [verbose,]KIND, in lower case. An empty text states nothing.
std::optional<GpuBinding> parse_gpu_binding(std::string_view text);

}  // namespace sluice
