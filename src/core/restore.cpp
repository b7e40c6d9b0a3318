// Rebuilds the core from what was stored. Everything else that it holds follows from these records.
#include "base/text.h"
#include "config/partition_changes.h"
#include "core/cluster.h"
#include "core/device_lists.h"
#include "core/outages.h"
#include "core/partitions.h"
#include "core/state.h"

namespace sluice {
namespace {

template <class Message>
Result<Message> decode(const RecordKey& key, const std::string& bytes) {
  Message message;
  if (message.ParseFromString(bytes)) return message;
  return fail("the stored record '{}' of kind {} is damaged", key.second, raw(key.first));
}

Result<Accounts> restore_accounts(const Config& config, std::string owner, const StoredState& stored) {
  std::vector<pb::AccountingRecord> records;
  for (const auto& [key, bytes] : stored.records) {
    if (key.first != RecordKind::kAccounting) continue;
    TRY_ASSIGN(records.emplace_back(), decode<pb::AccountingRecord>(key, bytes));
  }
  return Accounts{config, std::move(owner), std::move(records)};
}

Result<> restore_nodes(State& state, const StoredState& stored) {
  for (std::uint32_t index = 0; index < state.nodes.size(); ++index) {
    const pb::NodeSpec& spec = state.config.nodes[index];
    NodeState& node = state.nodes[index];
    node.last_busy = state.now;
    if (!spec.future()) ++state.missing_nodes;
    begin_silence(state, NodeId{index});
    if (const auto spool = stored.records.find({RecordKind::kSpool, spec.name()}); spool != stored.records.end()) {
      const auto [first, second] = split_once(spool->second, ' ');
      const auto id = parse_number<std::uint64_t>(first);
      const auto boot_time = parse_number<std::int64_t>(second);
      if (!id || !boot_time) return fail("the stored record of the spool of {} is damaged", spec.name());
      node.spool_id = *id;
      node.boot_time = *boot_time;
    }
    node.status = spec.initial_status();
    const auto record = stored.records.find({RecordKind::kNode, spec.name()});
    if (record == stored.records.end()) continue;
    TRY_ASSIGN(node.status, decode<pb::NodeStatus>(record->first, record->second));
    if (node.status.has_weight() || node.status.has_features()) state.scheduler.adjust_node(NodeId{index}, node.status);
  }
  return {};
}

Result<> restore_array(State& state, const StoredState& stored, const Job& task) {
  if (state.jobs.array_of(task) != nullptr) return {};
  const auto record = stored.records.find({RecordKind::kArray, std::to_string(task.record.array_id())});
  if (record == stored.records.end()) return fail("the stored record of array {} is missing", task.record.array_id());
  ArrayState& array = state.jobs.add_array(task.submission_id());
  TRY_ASSIGN(array.record, decode<pb::Array>(record->first, record->second));
  array.indices = unpack(array.record.indices());
  array.failed = unpack(array.record.failed_indices());
  array.record.clear_indices();
  array.record.clear_failed_indices();
  return {};
}

// A job that was forgotten stays so, even if MinJobAge has since been raised: what it would need is gone.
bool was_forgotten(const StoredState& stored, const Job& job) {
  if (!job.has_ended()) return false;
  if (job.is_in_array() && !stored.records.contains({RecordKind::kArray, std::to_string(job.record.array_id())}))
    return true;
  const pb::Details details = job.details();
  const auto is_stored = [&](const std::string& digest) {
    return std::ranges::binary_search(stored.content_digests, digest);
  };
  return !is_stored(details.script_digest()) ||
         (job.record.terms().requeue() && !is_stored(details.environment_digest()));
}

// Its supervisor may well be running still, so the job can be neither given up nor requeued.
Result<> check_nodes_exist(const State& state, const Job& job) {
  for (const pb::Share& share : job.record.run().shares()) {
    if (job.is_on_nodes() && !state.inventory().find_node(share.node())) {
      return fail("node {} must stay in the configuration until job {} has ended on it", share.node(), job.label());
    }
  }
  return {};
}

Result<> restore_jobs(State& state, StoredState& stored) {
  std::ranges::sort(stored.content_digests);
  for (std::size_t index = 0; index < stored.jobs.size(); ++index) {
    Job& job = stored.jobs[index];
    const bool is_superseded = index + 1 < stored.jobs.size() && stored.jobs[index + 1].id() == job.id();
    if (is_superseded || was_forgotten(stored, job)) continue;
    TRY(check_nodes_exist(state, job));
    if (job.is_in_array()) TRY(restore_array(state, stored, job));
    job.request = state.requests.intern(*job.request);
    job.owner = state.owners.intern(*job.owner);
    if (!job.has_ended()) state.to_review.add(job.id());
    state.adopt(std::make_shared<const Job>(std::move(job)));
  }
  return {};
}

Result<> restore_steps(State& state, StoredState& stored) {
  for (pb::Step& step : stored.steps) {
    const JobPtr job = state.jobs.find(JobId{step.id().job()});
    if (!job || !job->is_on_nodes() || job->record.restarts() != step.id().number())
      return fail("the stored step {}.{} is running, and its job is not", step.id().job(), step.id().step());
    const StepTable::key_type key{job->id(), step.id().step()};
    state.steps[key] = std::move(step);
  }
  return {};
}

void erase_what_no_job_needs(State& state, const StoredState& stored) {
  for (const std::string& digest : stored.content_digests) state.contents.erase_unless_held(digest);
  for (const auto& [key, bytes] : stored.records) {
    if (key.first != RecordKind::kArray) continue;
    const JobId id{parse_number<std::uint32_t>(key.second).value_or(0)};
    if (state.jobs.find_array(id) == nullptr) state.effects.changes.records[key] = std::nullopt;
  }
}

}  // namespace

Result<Cluster> Cluster::restore(std::shared_ptr<const Config> configured, std::string owner, StoredState stored,
                                 Instant now, KeptChanges kept) {
  TRY_ASSIGN(pb::PartitionChanges changes,
             decode<pb::PartitionChanges>(kPartitionChangesKey, stored.records[kPartitionChangesKey]));
  const bool has_changes = !changes.changes().empty();
  std::shared_ptr<const Config> config =
      has_changes ? std::make_shared<const Config>(with_partition_changes(*configured, changes, kept)) : configured;
  TRY_ASSIGN(Accounts accounts, restore_accounts(*config, std::move(owner), stored));
  auto state = std::make_unique<State>(*config, std::move(accounts));
  state->configured = std::move(configured);
  state->partition_changes = std::move(changes);
  if (has_changes) save_partitions(*state, *config);
  state->now = to_time(now);
  state->counts.set_since(epoch_seconds(state->now));
  state->nodes_expected_until = state->now + kRegistrationTime;
  if (const auto counter = stored.records.find(kJobCounterKey); counter != stored.records.end()) {
    const auto number = parse_number<std::uint64_t>(counter->second);
    if (!number) return fail("the stored job counter is damaged");
    state->last_job_number = *number;
  }
  TRY(restore_nodes(*state, stored));
  TRY(restore_jobs(*state, stored));
  TRY(restore_steps(*state, stored));
  TRY(follow_device_lists(*state, stored));
  erase_what_no_job_needs(*state, stored);

  Cluster cluster{std::move(config), std::move(state)};
  cluster.set_time(now);
  return cluster;
}

}  // namespace sluice
