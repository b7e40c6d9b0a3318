#include "core/cluster.h"

#include <algorithm>

#include "core/attendance.h"
#include "core/job_commands.h"
#include "core/life_cycle.h"
#include "core/nodes.h"
#include "core/outages.h"
#include "core/partitions.h"
#include "core/queries.h"
#include "core/selection.h"
#include "core/state.h"
#include "core/steps.h"
#include "core/submission.h"
#include "core/tally.h"
#include "model/messages.h"

namespace sluice {
namespace {

// However long MinJobAge is, memory holds no more ended jobs than this. History keeps them all.
constexpr std::size_t kMostEndedJobs = 250'000;

Time forget_time(const State& state, const Job& job) {
  return to_time(job.record.end_time()) + state.config.min_job_age;
}

void forget_old_jobs(State& state) {
  while (const JobPtr job = state.jobs.longest_ended()) {
    if (forget_time(state, *job) > state.now && state.jobs.ended().size() <= kMostEndedJobs) return;
    state.forget(job->id());
  }
}

// The second test is for a clock that has been set back.
bool awaits_nodes(const State& state) {
  return state.now < state.nodes_expected_until && state.nodes_expected_until <= state.now + kRegistrationTime;
}

void review_all_due(State& state) {
  while (const auto due = state.alarms.take_due(state.now)) state.to_review.add(*due);
  while (!state.to_review.empty()) review(state, state.to_review.take());
}

}  // namespace

Cluster::Cluster(std::shared_ptr<const Config> config, std::unique_ptr<State> state)
    : config_{std::move(config)}, state_{std::move(state)} {}
Cluster::Cluster(Cluster&& other) noexcept = default;
Cluster& Cluster::operator=(Cluster&& other) noexcept = default;
Cluster::~Cluster() = default;

AdminLevel Cluster::admin_level(std::string_view user) const { return state_->accounts.admin_level(user); }

void Cluster::set_time(Instant now) {
  now_ = now;
  state_->now = to_time(now);
}

void Cluster::settle() {
  set_silent_nodes_down(*state_);
  do {
    review_all_due(*state_);
    if (awaits_nodes(*state_)) break;
    for (Start& decided : state_->scheduler.pass(now_)) start(*state_, std::move(decided));
  } while (!state_->to_review.empty());
  forget_old_jobs(*state_);
  add_to_timing(*state_->counts.mutable_plans(), state_->scheduler.plan_count());
}

std::optional<Instant> Cluster::next_wake() const {
  const Instant pass =
      awaits_nodes(*state_) ? state_->nodes_expected_until : state_->scheduler.next_pass().value_or(kNever);
  Instant wake = std::min<Instant>(std::min(state_->alarms.next(), state_->first_down_at), pass);
  if (const JobPtr job = state_->jobs.longest_ended()) wake = std::min<Instant>(wake, forget_time(*state_, *job));
  return wake < kNever ? std::optional{wake} : std::nullopt;
}

Effects Cluster::take_effects() { return state_->take_effects(); }

Result<pb::Submitted> Cluster::submit(const Caller& caller, pb::Submit call) {
  if (call.test_only()) settle();
  return sluice::submit(*state_, caller, std::move(call));
}

Result<pb::JobsChanged> Cluster::change_jobs(const Caller& caller, const pb::ChangeJobs& call) {
  return sluice::change_jobs(*state_, caller, call);
}

Result<> Cluster::update_nodes(const Caller& caller, const pb::UpdateNodes& call) {
  return sluice::update_nodes(*state_, caller, call);
}

Result<> Cluster::check_replaceable() const {
  if (state_->shutting_down) return refuse(message::kDisabled, "the cluster is being taken down");
  return {};
}

Result<pb::PartitionEdited> Cluster::edit_partition(const pb::EditPartition& call) {
  TRY(check_replaceable());
  return sluice::edit_partition(*state_, call);
}

Result<pb::AccountsReply> Cluster::manage_accounts(const Caller& caller, const pb::ManageAccounts& call) {
  const auto in_use = [&](std::string_view account, std::string_view user) {
    return std::ranges::any_of(state_->jobs.unfinished(), [&](const auto& entry) {
      const pb::Owner& owner = *entry.second->owner;
      return owner.account() == account && (user.empty() || owner.user() == user);
    });
  };
  AccountingChanges changes;
  Result<pb::AccountsReply> reply = state_->accounts.manage(call, caller.level, in_use, changes);
  for (const auto& [key, record] : changes) {
    state_->effects.changes.records[{RecordKind::kAccounting, key}] =
        record ? std::optional{record->SerializeAsString()} : std::nullopt;
  }
  return reply;
}

pb::JobsStopped Cluster::stop_jobs() {
  constexpr Seconds kLongestKillWait{5};
  State& state = *state_;
  state.shutting_down = true;
  for (std::uint32_t node = 0; node < state.nodes.size(); ++node) {
    update_availability(state, NodeId{node});
    state.nodes[node].boot_time = 0;
    save_spool(state, NodeId{node});
  }

  std::vector<JobId> running;
  for (const auto& [id, booking] : state.bookings) running.push_back(id);
  pb::JobsStopped counts;
  for (const JobId id : running) {
    // The components of a heterogeneous job go with its leader.
    const JobPtr job = state.jobs.find(id);
    if (!job->is_on_nodes() || (job->record.het().offset() > 0 && job->is_batch())) continue;
    Stop how{.as = job->record.run().stopping_as(), .requeue = job->record.run().requeue_after()};
    if (!job->is_completing()) {
      how = {.as = can_requeue(*job) ? pb::JOB_REQUEUED : pb::JOB_CANCELLED,
             .requeue = can_requeue(*job),
             .yields_to_own_end = true};
      counts.set_requeued(counts.requeued() + (how.requeue ? 1 : 0));
      counts.set_cancelled(counts.cancelled() + (how.requeue ? 0 : 1));
    }
    how.kill_wait = std::min(state.config.kill_wait, kLongestKillWait);
    stop(state, *job, how);
  }
  return counts;
}

Result<pb::News> Cluster::attend(const Caller& caller, const pb::Attend& call) {
  return sluice::attend(*state_, caller, call);
}
void Cluster::leave(const Caller& caller, const pb::Attend& call) { sluice::leave(*state_, caller, call); }
JobId Cluster::attended_job(const pb::JobRef& job) { return sluice::attended_job(*state_, job); }
void Cluster::abandon(JobId job) { sluice::abandon(*state_, job); }
std::vector<Stir> Cluster::take_stirs() { return std::exchange(state_->stirs, {}); }
std::vector<JobId> Cluster::jobs_to_be_held() { return sluice::jobs_to_be_held(*state_); }
Result<> Cluster::give_back(const Caller& caller, const pb::GiveBack& call) {
  return sluice::give_back(*state_, caller, call);
}
Result<pb::Step> Cluster::find_step(const Caller& caller, const pb::JobRef& step) {
  return sluice::find_step(*state_, caller, step);
}

Result<NodeId> Cluster::find_node(std::string_view name) const {
  if (const std::optional<NodeId> node = state_->inventory().find_node(name)) return *node;
  return fail("the configuration has no node {}", name);
}

void Cluster::register_node(NodeId node, const pb::Registration& registration) {
  sluice::register_node(*state_, node, registration);
}

void Cluster::take_report(NodeId node, const pb::Report& report) {
  if (report.has_status()) take_status(*state_, node, report.status());
  if (report.has_machine()) state_->nodes[raw(node)].machine = report.machine();
}

void Cluster::lose_contact(NodeId node) { set_responding(*state_, node, false); }

Result<std::vector<JobSnapshot>> Cluster::snapshot_jobs(const Caller& caller, const pb::ListJobs& query) {
  return sluice::snapshot_jobs(*state_, caller, query);
}

pb::ClusterView Cluster::view(const Caller& caller) const { return view_cluster(*state_, caller); }

Result<std::string> Cluster::script_digest(const Caller& caller, const pb::JobRef& ref) {
  const std::vector<Selected> found = find_jobs(*state_, ref);
  if (found.empty()) return refuse(message::kBadJobId);
  if (!caller.is_trusted_by(*found.front().job->owner)) return refuse(message::kAccessDenied);
  return found.front().job->details().script_digest();
}

Result<std::optional<std::uint32_t>> Cluster::exit_status(const Caller& caller, JobId id) {
  const JobPtr job = state_->jobs.find(id);
  if (job && !caller.acts_for(*job->owner)) return refuse(message::kAccessDenied);
  if (const ArrayState* array = state_->jobs.find_array(id)) {
    return array->has_ended() ? std::optional{array->record.worst_exit_status()} : std::nullopt;
  }
  if (!job || job->is_in_array()) return refuse(message::kBadJobId);
  return job->has_ended() ? std::optional{job->wait_status()} : std::nullopt;
}

pb::Statistics& Cluster::counts() { return state_->counts; }

pb::Statistics Cluster::statistics(bool then_reset) {
  State& state = *state_;
  pb::Statistics counts = state.counts;
  counts.set_running(state.bookings.size());
  counts.set_pending(state.jobs.unfinished().size() - state.bookings.size());
  for (const NodeState& node : state.nodes)
    counts.set_undelivered_orders(counts.undelivered_orders() + node.undelivered.size());
  if (then_reset) {
    state.counts.Clear();
    state.counts.set_since(epoch_seconds(state.now));
    state.counts.set_ever_backfilled(counts.ever_backfilled());
  }
  return counts;
}

bool Cluster::all_nodes_respond() const { return state_->missing_nodes == 0; }

bool Cluster::has_jobs_on_responding_nodes() const {
  const State& state = *state_;
  const auto runs_script = [&](const auto& booking) {
    const Job& job = *state.jobs.find(booking.first);
    return job.has_script() && !job.record.run().awaits_steps() && state.nodes[raw(state.batch_host(job))].responding;
  };
  const auto runs_tasks = [&](const auto& step) {
    return std::ranges::any_of(step.second.shares(), [&](const pb::Share& share) {
      return open_share(step.second, share.node()) &&
             state.nodes[raw(state.inventory().find_node(share.node()).value())].responding;
    });
  };
  return std::ranges::any_of(state.bookings, runs_script) || std::ranges::any_of(state.steps, runs_tasks);
}

}  // namespace sluice
