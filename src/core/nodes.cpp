#include "core/nodes.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/text.h"
#include "core/launch.h"
#include "core/life_cycle.h"
#include "core/outages.h"
#include "core/steps.h"
#include "model/messages.h"

namespace sluice {
namespace {

// A copy, since what is done to one job may end others.
std::vector<JobId> jobs_on(const State& state, NodeId node) {
  const auto& jobs = state.nodes[raw(node)].jobs;
  return {jobs.begin(), jobs.end()};
}

bool runs_script_on(const State& state, const Job& job, NodeId node) {
  return job.is_on_nodes() && job.has_script() && !job.record.run().awaits_steps() && state.batch_host(job) == node;
}

// The job, if this is its present run and that is on this node. A node may speak of no others.
JobPtr current_job(const State& state, NodeId node, const pb::RunId& run) {
  JobPtr job = state.jobs.find(JobId{run.job()});
  return job && job->record.restarts() == run.number() && runs_script_on(state, *job, node) ? job : nullptr;
}

pb::Outcome outcome_of(pb::Outcome::Kind kind, std::string cause = {}) {
  pb::Outcome outcome;
  outcome.set_kind(kind);
  if (!cause.empty()) outcome.set_cause(std::move(cause));
  return outcome;
}

// For what was given up with its node.
pb::Control stop_order(const pb::RunId& run) {
  pb::Control control;
  *control.mutable_run() = run;
  control.set_stop(true);
  control.set_stop_cause("DUE TO NODE FAILURE");
  return control;
}

// Calls back for each step of the job that the node has yet to report on. The step may end in the call.
void for_each_step_on(State& state, JobId job, NodeId node, absl::FunctionRef<void(pb::Step&, int share)> visit) {
  for (pb::Step* step : live_steps(state, job)) {
    if (const auto share = open_share(*step, state.inventory().node(node).name())) visit(*step, *share);
  }
}

// Its tasks cannot run twice, since srun starts them only once. So the order is simply given again.
void resolve_unknown_share(State& state, pb::Step& step, int share) {
  if (step.is_stopping()) return end_share(state, step, share, outcome_of(pb::Outcome::STOPPED));
  send_step_launch(state, *state.jobs.find(JobId{step.id().job()}), step, share);
}

// Returns whether the node was known to be running it.
bool take_step_status(State& state, NodeId node, const pb::RunStatus& status) {
  pb::Step* const step = find_live_step(state, status.run());
  const std::optional<int> share =
      step != nullptr ? open_share(*step, state.inventory().node(node).name()) : std::nullopt;
  if (!share) return false;
  if (status.has_outcome()) {
    end_share(state, *step, *share, status.outcome());
  } else {
    pb::Order order;
    *order.mutable_control() =
        step_control(state, *state.jobs.find(JobId{status.run().job()}), *step, state.config.kill_wait);
    state.order(node, std::move(order));
  }
  return true;
}

bool take_script_status(State& state, NodeId node, const pb::RunStatus& status) {
  const JobPtr job = current_job(state, node, status.run());
  if (!job) return false;
  status.has_outcome() ? conclude(state, *job, status.outcome()) : send_control(state, *job, state.config.kill_wait);
  return true;
}

void resolve_unknown_run(State& state, Job job) {
  pb::Run& run = *job.record.mutable_run();
  if (job.is_completing()) return conclude(state, std::move(job), outcome_of(pb::Outcome::STOPPED));
  // The launch never arrived, so the job's time starts now.
  run.set_start_time(epoch_seconds(state.now));
  run.clear_suspended_for();
  if (run.has_suspended_since()) run.set_suspended_since(run.start_time());
  send_launch(state, *state.save(std::move(job)));
}

void apply_change(pb::UpdateNodes::Change change, pb::NodeStatus& status) {
  using Change = pb::UpdateNodes;
  if (change == Change::DOWN) status.set_down(true);
  if (change == Change::DRAIN || change == Change::FAIL) {
    status.set_drain(change == Change::DRAIN);
    status.set_fail(change == Change::FAIL);
  }
  if (change == Change::UNDRAIN || change == Change::RESUME || change == Change::IDLE) {
    status.clear_drain();
    status.clear_fail();
    if (change != Change::UNDRAIN) status.clear_down();
    if (!status.down()) clear_reason(status);
  }
}

Result<> check_change(const pb::UpdateNodes& call, const pb::NodeStatus& status) {
  using Change = pb::UpdateNodes;
  if (!call.has_change()) return {};
  const bool takes_out =
      call.change() == Change::DOWN || call.change() == Change::DRAIN || call.change() == Change::FAIL;
  if (takes_out && call.values().reason().empty())
    return fail("You must specify a reason when DOWNING or DRAINING a node. Request denied");
  const bool is_out = status.down() || status.drain() || status.fail();
  if ((call.change() == Change::RESUME && !is_out) || (call.change() == Change::UNDRAIN && !status.drain())) {
    return refuse(message::kBadNodeState, "the node is in service already");
  }
  return {};
}

void update_node(State& state, const Caller& caller, const pb::UpdateNodes& call, NodeId node) {
  pb::NodeStatus& status = state.nodes[raw(node)].status;
  const pb::NodeStatus& values = call.values();
  const bool was_down = status.down();
  if (call.has_change()) apply_change(call.change(), status);
  if (was_down && !status.down()) begin_silence(state, node);
  if (values.has_reason()) clear_reason(status);
  if (!values.reason().empty()) set_reason(status, values.reason(), caller, state.now);
  if (values.has_comment()) status.set_comment(values.comment());
  if (values.has_extra()) status.set_extra(values.extra());
  if (values.has_weight()) status.set_weight(values.weight());
  if (values.has_features()) status.set_features(values.features());
  if (values.has_weight() || values.has_features()) state.scheduler.adjust_node(node, status);
  state.save_node(node);
  update_availability(state, node);
  if (call.has_change() && call.change() == pb::UpdateNodes::DOWN)
    fail_jobs_on(state, node, format("node {} was set down: {}", state.inventory().node(node).name(), status.reason()));
}

}  // namespace

void fail_jobs_on(State& state, NodeId node, const std::string& cause) {
  for (const JobId id : jobs_on(state, node)) {
    const JobPtr job = state.jobs.find(id);
    if (!job->is_on_nodes()) continue;
    const bool ran_script = runs_script_on(state, *job, node);
    // A batch job's components cannot run again apart, so it is the leader that fails.
    const JobPtr whole = job->is_batch() ? components_of(state, *job).front() : job;
    if (whole->is_on_nodes() && !whole->is_completing() &&
        (ran_script || !job->record.terms().survives_node_failure())) {
      Job failed = *whole;
      failed.record.mutable_run()->mutable_outcome()->set_cause(cause);
      stop(state, std::move(failed),
           {.as = pb::JOB_NODE_FAIL, .kill_wait = ran_script ? Seconds{0} : state.config.kill_wait});
    }
    // Nothing more will come from the node.
    for_each_step_on(state, id, node, [&](pb::Step& step, int share) {
      pb::Order order;
      *order.mutable_control() = stop_order(step.id());
      state.order(node, std::move(order));
      end_share(state, step, share, outcome_of(pb::Outcome::LOST, cause));
    });
    if (ran_script) give_up(state, *state.jobs.find(id), cause);
  }
}

void clear_reason(pb::NodeStatus& status) {
  status.clear_reason();
  status.clear_reason_user();
  status.clear_reason_uid();
  status.clear_reason_time();
}

void set_reason(pb::NodeStatus& status, std::string_view reason, const Caller& giver, Time now) {
  *status.mutable_reason() = reason;
  status.set_reason_user(giver.user);
  status.set_reason_uid(giver.uid);
  status.set_reason_time(epoch_seconds(now));
}

void save_spool(State& state, NodeId node) {
  const NodeState& known = state.nodes[raw(node)];
  state.effects.changes.records[{RecordKind::kSpool, state.inventory().node(node).name()}] =
      format("{} {}", known.spool_id, known.boot_time);
}

void update_availability(State& state, NodeId node) {
  const NodeState& known = state.nodes[raw(node)];
  const bool in_service = !known.status.down() && !known.status.drain() && !known.status.fail();
  state.scheduler.set_available(node, known.responding && in_service && !state.shutting_down);
}

void set_responding(State& state, NodeId node, bool responding) {
  if (std::exchange(state.nodes[raw(node)].responding, responding) == responding) return;
  if (!state.inventory().node(node).future()) responding ? --state.missing_nodes : ++state.missing_nodes;
  if (!responding) begin_silence(state, node);
  if (state.missing_nodes == 0) state.nodes_expected_until = {};
  update_availability(state, node);
}

void register_node(State& state, NodeId node, const pb::Registration& registration) {
  NodeState& known = state.nodes[raw(node)];
  set_responding(state, node, true);
  known.machine = registration.machine();
  const bool has_restarted = std::exchange(known.spool_id, registration.spool_id()) != registration.spool_id();
  // A new spool alone is no reboot. The time of a boot is worked out from the uptime, and wavers.
  constexpr std::int64_t kWavering = 2;
  const bool has_rebooted =
      has_restarted && known.boot_time != 0 && known.machine.boot_time() > known.boot_time + kWavering;
  if (has_restarted || known.boot_time == 0) {
    known.boot_time = known.machine.boot_time();
    save_spool(state, node);
  }
  settle_service(state, node, has_rebooted);

  absl::flat_hash_set<std::string> listed;
  for (const pb::RunStatus& status : registration.runs()) {
    listed.insert(status.run().SerializeAsString());
    take_status(state, node, status);
  }
  if (has_restarted)
    fail_jobs_on(state, node, format("node {} restarted while the job ran", state.inventory().node(node).name()));
  const auto is_unknown = [&](const pb::RunId& run) { return !listed.contains(run.SerializeAsString()); };
  for (const JobId id : jobs_on(state, node)) {
    for_each_step_on(state, id, node, [&](pb::Step& step, int share) {
      if (is_unknown(step.id())) resolve_unknown_share(state, step, share);
    });
    const JobPtr job = state.jobs.find(id);
    if (runs_script_on(state, *job, node) && is_unknown(run_id_of(*job))) resolve_unknown_run(state, *job);
  }
  for (pb::Order& order : std::exchange(known.undelivered, {})) state.order(node, std::move(order));
}

void take_status(State& state, NodeId node, const pb::RunStatus& status) {
  const bool is_current =
      status.run().has_step() ? take_step_status(state, node, status) : take_script_status(state, node, status);
  if (is_current && !status.has_outcome()) return;
  pb::Order order;
  if (status.has_outcome()) {
    *order.mutable_forget() = status.run();
  } else {
    *order.mutable_control() = stop_order(status.run());
  }
  state.order(node, std::move(order));
}

Result<> update_nodes(State& state, const Caller& caller, const pb::UpdateNodes& call) {
  std::vector<NodeId> nodes;
  if (equals_ignoring_case(call.nodes(), "ALL")) {
    for (std::uint32_t id = 0; id < state.nodes.size(); ++id) nodes.push_back(NodeId{id});
  } else {
    TRY_ASSIGN(nodes, state.inventory().find_nodes(call.nodes()));
  }
  if (nodes.empty()) return refuse(message::kBadNodeName, "no node is named");
  // As in Slurm, the nodes that can be changed are, even if another is refused.
  Result<> result;
  for (const NodeId node : nodes) {
    if (Result<> allowed = check_change(call, state.nodes[raw(node)].status)) {
      update_node(state, caller, call, node);
    } else {
      result = std::move(allowed);
    }
  }
  return result;
}

}  // namespace sluice
