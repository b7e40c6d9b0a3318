#include "core/het_jobs.h"

#include <algorithm>

#include "core/life_cycle.h"

namespace sluice {
namespace {

bool is_a_run_behind(const Job& other, const Job& waiting) {
  return other.record.restarts() < waiting.record.restarts();
}

// Whether the other component can ever start together with the one that waits.
bool can_follow(const JobPtr& other, const Job& waiting) {
  if (other->is_pending()) return true;
  // Once the script is over, only a requeue of its own component runs it again.
  const bool is_all_over = other->has_ended() && other->record.het().offset() == 0;
  return is_a_run_behind(*other, waiting) && can_requeue(*other) && !is_all_over;
}

}  // namespace

bool keep_in_step(State& state, const Job& job) {
  const std::vector<JobPtr> components = components_of(state, job);
  const auto lost = std::ranges::find_if(components, [&](const JobPtr& each) { return !can_follow(each, job); });
  if (lost != components.end() || components.size() < job.het_size()) {
    const pb::JobRecord& cause = lost != components.end() ? (*lost)->record : job.record;
    Job ended = job;
    if (cause.has_cancelled_by()) ended.record.set_cancelled_by(cause.cancelled_by());
    const bool is_too_late = cause.state() == pb::JOB_DEADLINE;
    finish(state, std::move(ended), is_too_late ? pb::JOB_DEADLINE : pb::JOB_CANCELLED,
           is_too_late ? pb::REASON_DEADLINE : pb::REASON_NONE);
    return false;
  }
  for (const JobPtr& other : components) {
    if (other->has_ended()) {
      return_to_queue(state, *other);
    } else if (other->is_on_nodes() && !other->is_completing()) {
      stop(state, *other, {.as = pb::JOB_REQUEUED, .requeue = true, .kill_wait = state.config.kill_wait});
    }
  }
  return true;
}

void review_components(State& state, const Job& job) {
  if (!job.record.has_het()) return;
  for (const JobPtr& other : components_of(state, job)) {
    if (other->is_pending()) state.to_review.add(other->id());
  }
}

}  // namespace sluice
