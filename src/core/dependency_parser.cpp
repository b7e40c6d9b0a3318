// Reads --dependency.
#include <absl/container/flat_hash_set.h>

#include "base/text.h"
#include "core/dependencies.h"
#include "model/job_words.h"
#include "model/messages.h"

namespace sluice {
namespace {

Failure bad_dependency(std::string hint) { return refuse(message::kBadDependency, std::move(hint)); }

std::optional<pb::Dependency::Kind> kind_named(std::string_view name) {
  // With no burst buffer to empty, that is when the job has ended.
  if (equals_ignoring_case(name, "afterburstbuffer")) return pb::Dependency::AFTER_ANY;
  for (int number = 0; number < pb::Dependency::Kind_ARRAYSIZE; ++number) {
    const auto kind = static_cast<pb::Dependency::Kind>(number);
    if (equals_ignoring_case(name, dependency_name(kind))) return kind;
  }
  return std::nullopt;
}

// 12, 12_3 or 12_*, and for `after` also +MINUTES.
Result<pb::Dependency> parse_target(pb::Dependency::Kind kind, std::string_view text) {
  const Failure malformed = bad_dependency(format("'{}' is not a job id", text));
  pb::Dependency condition;
  condition.set_kind(kind);
  if (const std::size_t plus = text.find('+'); plus != std::string_view::npos) {
    const auto minutes = parse_number<std::uint32_t>(text.substr(plus + 1));
    if (kind != pb::Dependency::AFTER || !minutes || *minutes > UINT32_MAX / 60) return malformed;
    if (*minutes > 0) condition.set_delay(*minutes * 60);
    text = text.substr(0, plus);
  }
  if (const std::size_t underscore = text.find('_'); underscore != std::string_view::npos) {
    const std::string_view task = text.substr(underscore + 1);
    const auto index = parse_number<std::uint32_t>(task);
    if (!index && task != "*") return malformed;
    if (index) condition.set_task(*index);
    text = text.substr(0, underscore);
  }
  const auto id = parse_number<std::uint32_t>(text);
  if (!id || *id == 0) return malformed;
  condition.set_job(*id);
  return condition;
}

// A job that is no longer known has ended, which is all that after and afterany ask.
Result<> resolve_target(State& state, pb::Dependency& condition) {
  const JobId id{condition.job()};
  if (const ArrayState* array = state.jobs.find_array(id)) {
    if (!condition.has_task()) condition.set_whole_array(true);
    if (condition.whole_array() || array->indices.contains(condition.task())) return {};
    return bad_dependency(format("array {} has no task {}", condition.job(), condition.task()));
  }
  if (state.jobs.find(id)) {
    if (condition.has_task()) return bad_dependency(format("job {} is not an array", condition.job()));
    return {};
  }
  if (condition.job() > state.last_job_number) return bad_dependency(format("there is no job {}", condition.job()));
  if (condition.kind() == pb::Dependency::AFTER || condition.kind() == pb::Dependency::AFTER_ANY) return {};
  return bad_dependency(format("job {} ended more than MinJobAge ago, or never existed", condition.job()));
}

bool leads_to(State& state, const pb::Dependencies& dependencies, JobId self) {
  absl::flat_hash_set<std::uint32_t> seen;
  std::vector<const pb::Dependencies*> unexplored{&dependencies};
  while (!unexplored.empty()) {
    const pb::Dependencies& next = *unexplored.back();
    unexplored.pop_back();
    for (const pb::Dependency& condition : next.conditions()) {
      if (JobId{condition.job()} == self) return true;
      const JobPtr awaited = state.jobs.find(JobId{condition.job()});
      if (awaited && seen.insert(condition.job()).second) unexplored.push_back(&awaited->record.dependencies());
    }
  }
  return false;
}

}  // namespace

Result<pb::Dependencies> parse_dependencies(State& state, std::string_view text, std::optional<JobId> self) {
  pb::Dependencies dependencies;
  if (text.empty() || text == "0") return dependencies;
  if (text.contains('?') && text.contains(','))
    return bad_dependency("conditions are joined by ',' or by '?', not by both");
  if (text.contains('?')) dependencies.set_any(true);

  for (std::string_view clause : split(text, ",?")) {
    // What squeue prints may be given back.
    if (clause.ends_with(')')) clause = clause.substr(0, clause.find('('));
    std::vector<std::string_view> words = split(clause, ":");
    if (words.empty()) return bad_dependency(format("'{}' names no job", clause));
    const std::optional<pb::Dependency::Kind> kind = kind_named(words.front());
    if (kind == pb::Dependency::SINGLETON && words.size() == 1) {
      dependencies.add_conditions()->set_kind(*kind);
      continue;
    }
    if (kind == pb::Dependency::SINGLETON || (!kind && words.size() > 1)) {
      return bad_dependency(
          format("'{}' is none of after, afterany, afterok, afternotok, aftercorr and singleton", clause));
    }
    if (kind) words.erase(words.begin());
    if (words.empty()) return bad_dependency(format("'{}' names no job", clause));
    for (const std::string_view word : words) {
      TRY_ASSIGN(pb::Dependency condition, parse_target(kind.value_or(pb::Dependency::AFTER_ANY), word));
      TRY(resolve_target(state, condition));
      *dependencies.add_conditions() = std::move(condition);
    }
  }
  if (self && leads_to(state, dependencies, *self)) return refuse(message::kCircularDependency);
  return dependencies;
}

}  // namespace sluice
