#include "core/queries.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "core/selection.h"
#include "core/shares.h"
#include "core/steps.h"
#include "model/messages.h"

namespace sluice {
namespace {

JobPtr cut_to(const Job& range, const IndexSet& part) {
  Job cut = range;
  cut.stand_for(part);
  return std::make_shared<const Job>(std::move(cut));
}

std::shared_ptr<const std::vector<StepPtr>> copy_steps(State& state, JobId job) {
  std::vector<StepPtr> steps;
  for (const pb::Step* step : live_steps(state, job)) steps.push_back(std::make_shared<const pb::Step>(*step));
  return steps.empty() ? nullptr : std::make_shared<const std::vector<StepPtr>>(std::move(steps));
}

bool is_unlisted(const pb::Partition& partition, const Caller& caller) {
  return !caller.is_operator() && (partition.hidden() || !caller.is_in_any(partition.allow_groups()));
}

// Jobs in hidden partitions show only to those who ask for them, in any way.
std::vector<std::string_view> partitions_to_hide(const State& state, const Caller& caller, const pb::ListJobs& query) {
  std::vector<std::string_view> names;
  if (query.hidden_partitions() || !query.filter().jobs().empty() || !query.filter().partitions().empty()) {
    return names;
  }
  for (const pb::Partition& partition : state.config.partitions) {
    if (is_unlisted(partition, caller)) names.push_back(partition.name());
  }
  return names;
}

JobSnapshot snapshot_of(State& state, const JobPtr& job, const pb::ListJobs& query) {
  JobSnapshot snapshot{job, job->record.reason()};
  if (query.only_steps()) snapshot.steps = copy_steps(state, job->id());
  if (job->is_held() && job->is_on_nodes()) snapshot.reason = job->record.hold();
  if (job->is_pending() && snapshot.reason == pb::REASON_NONE) state.scheduler.explain(snapshot);
  return snapshot;
}

}  // namespace

Result<std::vector<JobSnapshot>> snapshot_jobs(State& state, const Caller& caller, const pb::ListJobs& query) {
  TRY_ASSIGN(const QueueFilter filter, QueueFilter::compile(query.filter(), QueueFilter::Ended::kOnlyByState));
  const std::vector<std::string_view> hidden = partitions_to_hide(state, caller, query);
  const auto may_see = [&](const Job& job) { return !state.config.private_jobs || caller.acts_for(*job.owner); };

  std::vector<JobSnapshot> snapshots;
  const auto take = [&](const JobPtr& job) {
    if (!may_see(*job) || (!hidden.empty() && std::ranges::find(hidden, job->partition()) != hidden.end())) return;
    snapshots.push_back(snapshot_of(state, job, query));
  };
  if (query.filter().jobs().empty()) {
    if (query.filter().names().empty()) snapshots.reserve(state.jobs.unfinished().size());
    filter.scan(state.jobs, take);
    return snapshots;
  }

  bool any_exists = false;
  absl::flat_hash_set<JobId> taken;
  for (const pb::JobRef& ref : query.filter().jobs()) {
    const JobPtr named = state.jobs.find(JobId{ref.id()});
    any_exists = any_exists || (named && may_see(*named));
    for (const Selected& found : find_jobs(state, ref)) {
      any_exists = any_exists || may_see(*found.job);
      if (!filter.matches(*found.job)) continue;
      if (found.part) {
        take(cut_to(*found.job, *found.part));
      } else if (taken.insert(found.job->id()).second) {
        take(found.job);
      }
    }
  }
  if (!any_exists && query.job_must_exist()) return refuse(message::kBadJobId);
  return snapshots;
}

pb::ClusterView view_cluster(const State& state, const Caller& caller) {
  const Ledger& ledger = state.scheduler.ledger();
  pb::ClusterView view;
  view.set_cluster(state.config.cluster_name);
  for (std::uint32_t index = 0; index < state.nodes.size(); ++index) {
    const NodeId id{index};
    const NodeState& known = state.nodes[index];
    pb::NodeView& node = *view.add_nodes();
    *node.mutable_spec() = state.inventory().node(id);
    *node.mutable_status() = known.status;
    if (known.machine.has_version()) *node.mutable_machine() = known.machine;
    node.set_responding(known.responding);
    view_gres_in_use(state, id, node);
    node.set_planned(ledger.has_plans(id));
    node.set_allocated_cpus(static_cast<std::uint32_t>(ledger.in_use(id).cpus));
    node.set_allocated_memory(static_cast<std::uint64_t>(ledger.in_use(id).memory));
    node.set_last_busy_time(epoch_seconds(ledger.in_use(id).cpus > 0 ? state.now : known.last_busy));
  }
  for (const std::string& name : state.config.tracked_gres) view.add_tracked_gres(name);
  for (const JobId job : state.completing) {
    for (const Piece& piece : state.bookings.at(job).allocation)
      view.mutable_nodes(static_cast<int>(raw(piece.node)))->set_completing(true);
  }
  for (const pb::Partition& partition : state.config.partitions) {
    if (is_unlisted(partition, caller))
      view.add_unlisted_partitions(static_cast<std::uint32_t>(view.partitions_size()));
    *view.add_partitions() = partition;
  }
  for (std::size_t index = 0; index < state.config.licenses.size(); ++index) {
    pb::License& license = *view.add_licenses() = state.config.licenses[index];
    license.set_used(ledger.licenses_in_use(index));
  }
  return view;
}

}  // namespace sluice
