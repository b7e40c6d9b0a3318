// What must always hold.
#include <algorithm>

#include "model/job_words.h"
#include "store/history.h"
#include "unit/store/world.h"

namespace sluice::testing {
namespace {

std::map<std::uint32_t, std::string> contents_of(const std::vector<JobSnapshot>& jobs) {
  std::map<std::uint32_t, std::string> contents;
  for (const JobSnapshot& each : jobs) contents[each.job->record.id()] = to_stored(*each.job).SerializeAsString();
  return contents;
}

std::string holdings_of(const Cluster& cluster) {
  const pb::ClusterView view = cluster.view(administrator());
  std::string text = format("{} licences", view.licenses(0).used());
  for (const pb::NodeView& node : view.nodes()) {
    text += format(", {} {} {} {}", node.allocated_cpus(), node.allocated_memory(), node.completing(),
                   node.status().SerializeAsString());
  }
  return text;
}

}  // namespace

std::vector<JobSnapshot> World::all_jobs(Cluster& cluster) {
  pb::ListJobs query;
  for (int state = 0; state < pb::JobState_ARRAYSIZE; ++state)
    query.mutable_filter()->add_states(static_cast<pb::JobState>(state));
  return must(cluster.snapshot_jobs(administrator(), query));
}

void World::check_allocations() {
  cluster_->settle();
  std::map<std::string, std::pair<std::uint32_t, std::uint64_t>> used;
  std::uint32_t licenses = 0;
  for (const JobSnapshot& each : all_jobs(*cluster_)) {
    const JobPtr& job = each.job;
    require(!job->is_pending() || each.reason != pb::REASON_NONE, "job {} waits for no reason", job->label());
    if (!job->is_on_nodes()) continue;
    require(!job->record.has_dependencies(), "job {} runs before its dependencies are met", job->label());
    for (const pb::Share& share : job->record.run().shares()) {
      if (!job->record.run().has_suspended_since()) used[share.node()].first += share.cpus();
      used[share.node()].second += share.memory();
    }
    if (!job->request->licenses().empty()) licenses += job->request->licenses() == "solver:2" ? 2 : 1;
  }
  const pb::ClusterView view = cluster_->view(administrator());
  for (const pb::NodeView& node : view.nodes()) {
    const auto [cpus, memory] = used[node.spec().name()];
    require(cpus <= node.spec().cpus() && memory <= node.spec().memory(), "{} is over-allocated", node.spec().name());
    require(cpus == node.allocated_cpus() && memory == node.allocated_memory(), "the ledger of {} has drifted",
            node.spec().name());
  }
  require(licenses <= 2 && licenses == view.licenses(0).used(), "{} licences are in use", licenses);
}

void World::check_store() {
  Cluster reloaded = restored();
  reloaded.set_time(now_);
  const std::vector<JobSnapshot> live = all_jobs(*cluster_);
  const auto live_contents = contents_of(live);
  const std::string stored_steps = check_steps(reloaded);
  auto reloaded_contents = contents_of(all_jobs(reloaded));
  // One that has just been forgotten is loaded, to be forgotten again at once.
  reloaded.settle();
  const auto after_settling = contents_of(all_jobs(reloaded));
  std::erase_if(reloaded_contents, [&](const auto& entry) { return !after_settling.contains(entry.first); });
  require(reloaded_contents == live_contents, "the reloaded jobs differ from the live ones");
  require(check_steps(*cluster_) == stored_steps, "the reloaded steps differ from the live ones");
  require(holdings_of(reloaded) == holdings_of(*cluster_), "the reloaded nodes differ from the live ones");

  for (const JobSnapshot& each : live) {
    const bool can_run_again = !each.job->has_ended() || each.job->record.terms().requeue();
    const pb::Details details = each.job->details();
    require(must(find_content(store_.database(), details.script_digest())).has_value(), "job {} has lost its script",
            each.job->label());
    require(!can_run_again || must(find_content(store_.database(), details.environment_digest())),
            "job {} has lost its environment", each.job->label());
  }

  std::map<std::uint32_t, std::uint32_t> stored_tasks;
  HistoryCursor history = must(HistoryCursor::open(store_.database(), {}));
  while (const JobPtr job = must(history.next())) {
    stored_tasks[raw(job->submission_id())] += job->is_task_range() ? job->task_range().size() : 1;
  }
  for (const auto& [id, tasks] : acknowledged_)
    require(stored_tasks[id] == tasks, "job {} has {} of its {} tasks", id, stored_tasks[id], tasks);
}

void World::check_all_is_done() {
  for (const JobSnapshot& each : all_jobs(*cluster_)) {
    require(false, "job {} is left, {} for the reason {} {}", each.job->label(), state_name(each.job->shown_state()),
            reason_name(each.reason), describe(each.job->record.dependencies()));
  }
  const StoredState stored = must(store_.load(kNever));
  require(attendants_.empty(), "an srun or salloc is left waiting");
  require(stored.steps.empty(), "the store has steps that have not ended");
  require(stored.jobs.empty(), "the store has jobs that have not ended");
  require(stored.content_digests.empty(), "scripts or environments are left in the store");
  require(
      std::ranges::none_of(stored.records, [](const auto& record) { return record.first.first == RecordKind::kArray; }),
      "arrays are left in the store");
}

}  // namespace sluice::testing
