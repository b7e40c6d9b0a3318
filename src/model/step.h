// The facts that follow from a step's record.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/step.pb.h"

namespace sluice {

// Steps that only serve a command of ours, such as sbcast, are numbered from here, and no listing shows them.
inline constexpr std::uint32_t kFirstUnlistedStep = 1U << 31;
inline bool is_listed(const pb::Step& step) { return step.id().step() < kFirstUnlistedStep; }

std::uint32_t task_count(const pb::Step& step);

// For each share, the ranks of its tasks, rising.
std::vector<std::vector<std::uint32_t>> ranks_by_share(const pb::Step& step);

// 12.0, or for a script 12.batch.
std::string step_label(const pb::RunId& id);

}  // namespace sluice
