#include "unit/store/world.h"

#include <array>

namespace sluice::testing {
namespace {

using namespace std::chrono_literals;
using Verb = pb::ChangeJobs;

constexpr std::string_view kConfig = R"(
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
MinJobAge=120
SlurmdTimeout=100
ReturnToService=1
RequeueExit=3
Licenses=solver:2
GresTypes=gpu
NodeName=n[1-2] CPUs=4 RealMemory=1000 Features=thin
NodeName=n3 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=4000 Features=fat Weight=5 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES DefaultTime=10
PartitionName=quick Nodes=n[2-3] MaxTime=30 PriorityTier=2
)";

}  // namespace

World::World(std::uint32_t seed)
    : random_{seed},
      config_{config_from(kConfig)},
      store_{must(Store::open(":memory:"))},
      nodes_(config_->nodes.size()) {
  cluster_.emplace(restored());
}

Cluster World::restored() {
  return must(Cluster::restore(config_, "root", must(store_.load(to_time(now_) - config_->min_job_age)), now_));
}

std::string World::any_job() {
  const std::vector<JobSnapshot> jobs = all_jobs(*cluster_);
  if (jobs.empty()) return "1";
  const Job& job = *jobs[below(jobs.size())].job;
  if (!job.is_in_array() || below(3) == 0) return std::to_string(job.record.id());
  return below(2) == 0 ? format("{}_{}", job.record.array_id(), below(6))
                       : format("{}_[{}-5]", job.record.array_id(), below(5));
}

std::string World::any_options() {
  constexpr std::array kOptions = {"-n3",
                                   "-n6",
                                   "-N2",
                                   "-N1-3",
                                   "-c2",
                                   "--exclusive",
                                   "--mem=700",
                                   "--mem=0",
                                   "-C fat",
                                   "--gpus=2",
                                   "-w n2",
                                   "-L solver",
                                   "-L solver:2",
                                   "-p quick,all",
                                   "-p quick",
                                   "-t 2",
                                   "-t 25",
                                   "-t 25 --time-min=1",
                                   "--nice=9",
                                   "-H",
                                   "--begin=now+90",
                                   "--no-requeue",
                                   "--no-kill",
                                   "--deadline=now+40minutes",
                                   "--kill-on-invalid-dep=yes",
                                   "-a 0-5",
                                   "-a 0-5%2",
                                   "-d singleton",
                                   "--mail-type=ALL,TIME_LIMIT_50"};
  constexpr std::array kKinds = {"after", "afterany", "afterok", "afternotok", "aftercorr"};
  std::string options = format("-J job{}", below(3));
  for (std::uint32_t count = below(4); count > 0; --count)
    options += format(" {}", kOptions.at(below(kOptions.size())));
  if (below(3) == 0) options += format(" -d {}:{}", kKinds.at(below(kKinds.size())), any_job());
  return options;
}

void World::submit() {
  std::string options = any_options();
  if (below(4) == 0) options += " : " + any_options();
  const pb::Submit call = submission_from(options, to_time(now_));
  const Result<pb::Submitted> answer = cluster_->submit(user(1000 + below(2)), call);
  if (answer) unacknowledged_[answer->id()] = call.spec().has_array() ? 6 : 1;
}

void World::change_job() {
  constexpr std::array kVerbs = {Verb::CANCEL,  Verb::HOLD,         Verb::RELEASE, Verb::RELEASE,
                                 Verb::REQUEUE, Verb::REQUEUE_HOLD, Verb::SUSPEND, Verb::UPDATE};
  pb::ChangeJobs call = change_of(kVerbs.at(below(kVerbs.size())), any_job());
  pb::JobUpdate& update = *call.mutable_update();
  switch (below(4)) {
    case 0: update.set_time_limit_change(60); break;
    case 1: update.set_array_throttle(2 + below(3)); break;
    case 2: update.mutable_spec()->mutable_terms()->set_name(format("job{}", below(3))); break;
    default: update.mutable_spec()->mutable_request()->set_tasks(1 + below(4));
  }
  must(cluster_->change_jobs(administrator(), call));
}

void World::change_node(NodeId node) {
  constexpr std::array kChanges = {pb::UpdateNodes::DRAIN, pb::UpdateNodes::DOWN, pb::UpdateNodes::IDLE,
                                   pb::UpdateNodes::IDLE, pb::UpdateNodes::IDLE};
  pb::UpdateNodes call;
  call.set_nodes(config_->nodes[raw(node)].name());
  call.set_change(kChanges.at(below(kChanges.size())));
  call.mutable_values()->set_reason("test");
  must(cluster_->update_nodes(administrator(), call));
}

void World::pass_time(Seconds time) { cluster_->set_time(now_ += time); }

void World::commit(bool then_crash) {
  cluster_->settle();
  hear_attendants();
  const Effects effects = cluster_->take_effects();
  must(store_.write(effects.changes, {}, to_time(now_)));
  check_store();
  if (then_crash) return crash();
  acknowledged_.merge(unacknowledged_);
  for (Attendant& each : attendants_) each.as_told = each.call;
  for (const auto& [id, order] : effects.orders) {
    if (nodes_[raw(id)].is_linked) nodes_[raw(id)].orders.push_back(order);
  }
}

void World::crash() {
  unacknowledged_.clear();
  for (Node& node : nodes_) unlink(node);
  cluster_.reset();
  cluster_.emplace(restored());
  reconnect_attendants();
}

// A stream delivers some beginning of what was sent, and nothing after a gap.
void World::unlink(Node& node) {
  for (std::uint32_t arrived = below(node.orders.size() + 1); arrived > 0; --arrived) deliver_order(node);
  node.orders.clear();
  node.reports.clear();
  node.is_linked = false;
}

void World::link(NodeId id) {
  Node& node = nodes_[raw(id)];
  if (std::exchange(node.is_linked, true)) return;
  pb::Registration registration;
  registration.set_spool_id(node.spool_id);
  for (const auto& [run, status] : node.runs) *registration.add_runs() = status;
  cluster_->register_node(id, registration);
}

void World::end_run(Node& node, pb::RunStatus& run, pb::Outcome::Kind kind, std::uint32_t status) {
  if (run.has_outcome()) return;
  run.mutable_outcome()->set_kind(kind);
  run.mutable_outcome()->set_exit_status(status);
  if (node.is_linked) *node.reports.emplace_back().mutable_status() = run;
}

void World::deliver_order(Node& node) {
  if (node.orders.empty()) return;
  const pb::Order order = node.orders.front();
  node.orders.pop_front();
  const pb::RunId& named = order.has_launch()   ? order.launch().control().run()
                           : order.has_forget() ? order.forget()
                                                : order.control().run();
  const RunId id{named.job(), named.number(), named.has_step() ? std::optional{named.step()} : std::nullopt};
  if (order.has_forget()) node.runs.erase(id);
  if (order.control().stop() && node.runs.contains(id)) end_run(node, node.runs[id], pb::Outcome::STOPPED, 0);
  if (!order.has_launch() || node.runs.contains(id)) return;
  // A step's launch only lets srun start its tasks, and may be repeated.
  if (named.has_step()) steps_started_.insert(id);
  require(named.has_step() || started_.insert(id).second, "run {} of job {} was started twice", named.number(),
          named.job());
  *node.runs[id].mutable_run() = named;
}

void World::deliver_report(NodeId id) {
  Node& node = nodes_[raw(id)];
  if (node.reports.empty()) return;
  cluster_->take_report(id, node.reports.front());
  node.reports.pop_front();
}

void World::step() {
  const NodeId id{below(nodes_.size())};
  Node& node = nodes_[raw(id)];
  const auto exit = [&] {
    if (!node.runs.empty())
      end_run(node, std::next(node.runs.begin(), below(node.runs.size()))->second, pb::Outcome::EXITED,
              below(2) * below(4));
  };
  const auto lose_link = [&] {
    if (node.is_linked) cluster_->lose_contact(id);
    unlink(node);
  };
  const auto reboot = [&] {
    lose_link();
    node.runs.clear();
    ++node.spool_id;
  };
  const std::vector<std::pair<std::uint32_t, std::function<void()>>> events = {
      {10, [&] { submit(); }},
      {6, [&] { change_job(); }},
      {1, [&] { change_node(id); }},
      {5, [&] { pass_time(Seconds{below(100)}); }},
      {14, [&] { commit(false); }},
      {1, [&] { commit(true); }},
      {1, [&] { crash(); }},
      {10, [&] { link(id); }},
      {2, lose_link},
      {1, reboot},
      {25, [&] { deliver_order(node); }},
      {12, [&] { deliver_report(id); }},
      {12, exit},
      {12, [&] { add_attendant(); }},
      {2, [&] { dismiss_attendant(); }},
      {1, [&] { abandon_unheld_jobs(); }},
  };
  std::uint32_t draw = below(115);
  for (const auto& [weight, event] : events) {
    if (draw < weight) return event();
    draw -= weight;
  }
}

void World::wind_down() {
  pb::UpdateNodes restore_nodes;
  restore_nodes.set_nodes("ALL");
  restore_nodes.set_change(pb::UpdateNodes::IDLE);
  must(cluster_->update_nodes(administrator(), restore_nodes));

  for (int round = 0; round < 400 && !all_jobs(*cluster_).empty(); ++round) {
    for (const JobSnapshot& each : all_jobs(*cluster_)) {
      // What can never run by itself, an administrator would deal with.
      const bool is_stuck = each.reason == pb::REASON_DEPENDENCY_NEVER_SATISFIED ||
                            each.reason == pb::REASON_PARTITION_TIME_LIMIT ||
                            each.job->record.state() == pb::JOB_SUSPENDED;
      if (!is_stuck && !each.job->is_held()) continue;
      must(cluster_->change_jobs(administrator(), change_of(is_stuck ? Verb::CANCEL : Verb::RELEASE,
                                                            each.job->is_task_range() || !each.job->is_in_array()
                                                                ? std::to_string(raw(each.job->het_leader()))
                                                                : each.job->label())));
    }
    for (std::uint32_t index = 0; index < nodes_.size(); ++index) {
      Node& node = nodes_[index];
      link(NodeId{index});
      while (!node.orders.empty()) deliver_order(node);
      for (auto& [run, status] : node.runs) end_run(node, status, pb::Outcome::EXITED, 0);
      while (!node.reports.empty()) deliver_report(NodeId{index});
    }
    abandon_unheld_jobs();
    pass_time(30s);
    commit(false);
    check_allocations();
  }
}

}  // namespace sluice::testing
