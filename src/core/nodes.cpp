#include "core/nodes.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/text.h"
#include "core/launch.h"
#include "core/life_cycle.h"
#include "model/messages.h"

namespace sluice {
namespace {

std::vector<JobPtr> jobs_on(const State& state, NodeId node) {
  std::vector<JobPtr> jobs;
  for (const JobId id : state.nodes[raw(node)].jobs) jobs.push_back(state.jobs.find(id));
  return jobs;
}

// The job, if this is its present run and that is on this node. A node may speak of no others.
JobPtr current_job(const State& state, NodeId node, const pb::RunId& run) {
  JobPtr job = state.jobs.find(JobId{run.job()});
  const bool is_current =
      job && job->is_on_nodes() && job->record.restarts() == run.number() && state.batch_host(*job) == node;
  return is_current ? job : nullptr;
}

void resolve_unknown_run(State& state, Job job, const pb::Registration& registration) {
  pb::Run& run = *job.record.mutable_run();
  if (run.spool_id() != registration.spool_id()) {
    return give_up(state, std::move(job), format("node {} restarted while the job ran", registration.node()));
  }
  if (job.is_completing()) {
    pb::Outcome never_began;
    never_began.set_kind(pb::Outcome::STOPPED);
    return conclude(state, std::move(job), std::move(never_began));
  }
  // The launch never arrived, so the job's time starts now.
  run.set_start_time(epoch_seconds(state.now));
  run.clear_suspended_for();
  if (run.has_suspended_since()) run.set_suspended_since(run.start_time());
  send_launch(state, *state.save(std::move(job)));
}

void fail_jobs_on(State& state, NodeId node) {
  const std::string cause =
      format("node {} was set down: {}", state.inventory().node(node).name(), state.nodes[raw(node)].status.reason());
  for (const JobPtr& job : jobs_on(state, node)) {
    const bool ran_script = state.batch_host(*job) == node;
    if (!ran_script && job->record.terms().survives_node_failure()) continue;
    if (!job->is_completing()) {
      Job failed = *job;
      failed.record.mutable_run()->mutable_outcome()->set_cause(cause);
      stop(state, std::move(failed),
           {.as = pb::JOB_NODE_FAIL, .kill_wait = ran_script ? Seconds{0} : state.config.kill_wait});
    }
    // A node that is down cannot be waited for.
    if (ran_script) give_up(state, *state.jobs.find(job->id()), cause);
  }
}

void clear_reason(pb::NodeStatus& status) {
  status.clear_reason();
  status.clear_reason_user();
  status.clear_reason_uid();
  status.clear_reason_time();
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
  if (call.has_change()) apply_change(call.change(), status);
  if (values.has_reason()) clear_reason(status);
  if (!values.reason().empty()) {
    status.set_reason(values.reason());
    status.set_reason_user(caller.user);
    status.set_reason_uid(caller.uid);
    status.set_reason_time(epoch_seconds(state.now));
  }
  if (values.has_comment()) status.set_comment(values.comment());
  if (values.has_extra()) status.set_extra(values.extra());
  if (values.has_weight()) status.set_weight(values.weight());
  if (values.has_features()) status.set_features(values.features());
  if (values.has_weight() || values.has_features()) state.scheduler.adjust_node(node, status);
  state.save_node(node);
  update_availability(state, node);
  if (call.has_change() && call.change() == pb::UpdateNodes::DOWN) fail_jobs_on(state, node);
}

}  // namespace

void update_availability(State& state, NodeId node) {
  const NodeState& known = state.nodes[raw(node)];
  const bool in_service = !known.status.down() && !known.status.drain() && !known.status.fail();
  state.scheduler.set_available(node, known.responding && in_service && !state.shutting_down);
}

void set_responding(State& state, NodeId node, bool responding) {
  if (std::exchange(state.nodes[raw(node)].responding, responding) == responding) return;
  if (!state.inventory().node(node).future()) responding ? --state.missing_nodes : ++state.missing_nodes;
  if (state.missing_nodes == 0) state.nodes_expected_until = {};
  update_availability(state, node);
}

void register_node(State& state, NodeId node, const pb::Registration& registration) {
  NodeState& known = state.nodes[raw(node)];
  set_responding(state, node, true);
  known.machine = registration.machine();
  known.spool_id = registration.spool_id();

  absl::flat_hash_set<JobId> accounted_for;
  for (const pb::RunStatus& status : registration.runs()) {
    if (const JobPtr job = current_job(state, node, status.run())) accounted_for.insert(job->id());
    take_status(state, node, status);
  }
  for (const JobPtr& job : jobs_on(state, node)) {
    if (state.batch_host(*job) == node && !accounted_for.contains(job->id()))
      resolve_unknown_run(state, *job, registration);
  }
  for (pb::Order& order : std::exchange(known.undelivered, {})) state.order(node, std::move(order));
}

void take_status(State& state, NodeId node, const pb::RunStatus& status) {
  const JobPtr job = current_job(state, node, status.run());
  pb::Order order;
  if (status.has_outcome()) {
    if (job) conclude(state, *job, status.outcome());
    *order.mutable_forget() = status.run();
  } else if (job) {
    return send_control(state, *job, state.config.kill_wait);
  } else {
    // The run was given up while the node was away.
    *order.mutable_control()->mutable_run() = status.run();
    order.mutable_control()->set_stop(true);
    order.mutable_control()->set_stop_cause("DUE TO NODE FAILURE");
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
