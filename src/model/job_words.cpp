#include "model/job_words.h"

#include <array>

#include "base/format.h"
#include "base/text.h"

namespace sluice {
namespace {

struct StateWords {
  std::string_view name, code;
};

// Each table is in the order of its enumeration.
constexpr auto kStates = std::to_array<StateWords>({
    {"PENDING", "PD"},
    {"RUNNING", "R"},
    {"SUSPENDED", "S"},
    {"COMPLETED", "CD"},
    {"CANCELLED", "CA"},
    {"FAILED", "F"},
    {"TIMEOUT", "TO"},
    {"NODE_FAIL", "NF"},
    {"PREEMPTED", "PR"},
    {"BOOT_FAIL", "BF"},
    {"DEADLINE", "DL"},
    {"OUT_OF_MEMORY", "OOM"},
    {"REQUEUED", "RQ"},
    {"COMPLETING", "CG"},
    {"SPECIAL_EXIT", "SE"},
});
static_assert(kStates.size() == pb::JobState_ARRAYSIZE);

constexpr auto kReasons = std::to_array<std::string_view>({
    "None",
    "Priority",
    "Resources",
    "Dependency",
    "DependencyNeverSatisfied",
    "JobHeldUser",
    "JobHeldAdmin",
    "job requeued in held state",
    "JobHoldMaxRequeue",
    "BeginTime",
    "JobArrayTaskLimit",
    "Licenses",
    "PartitionDown",
    "PartitionInactive",
    "PartitionTimeLimit",
    "PartitionNodeLimit",
    "PartitionConfig",
    "ReqNodeNotAvail",
    "BadConstraints",
    "NonZeroExitCode",
    "RaisedSignal",
    "TimeLimit",
    "JobLaunchFailure",
    "NodeDown",
    "DeadLine",
    "JobHeldUser",
    "OutOfMemory",
});
static_assert(kReasons.size() == pb::Reason_ARRAYSIZE);

constexpr auto kDependencies =
    std::to_array<std::string_view>({"after", "afterany", "afterok", "afternotok", "aftercorr", "singleton"});
static_assert(kDependencies.size() == pb::Dependency::Kind_ARRAYSIZE);

}  // namespace

std::string_view state_name(pb::JobState state) { return kStates.at(state).name; }
std::string_view state_code(pb::JobState state) { return kStates.at(state).code; }
std::string_view reason_name(pb::Reason reason) { return kReasons.at(reason); }
std::string_view dependency_name(pb::Dependency::Kind kind) { return kDependencies.at(kind); }

std::optional<pb::JobState> parse_job_state(std::string_view text) {
  for (std::size_t state = 0; state < kStates.size(); ++state) {
    if (equals_ignoring_case(text, kStates[state].name) || equals_ignoring_case(text, kStates[state].code)) {
      return static_cast<pb::JobState>(state);
    }
  }
  return std::nullopt;
}

std::string describe(const pb::Dependencies& dependencies) {
  std::string text;
  for (const pb::Dependency& condition : dependencies.conditions()) {
    if (!text.empty()) text += dependencies.any() ? '?' : ',';
    text += dependency_name(condition.kind());
    if (condition.has_job()) text += format(":{}", condition.job());
    if (condition.has_task()) text += format("_{}", condition.task());
    if (condition.whole_array()) text += "_*";
    if (condition.delay() > 0) text += format("+{}", condition.delay() / 60);
    text += condition.failed() ? "(failed)" : "(unfulfilled)";
  }
  return text;
}

}  // namespace sluice
