#include "support/test_cluster.h"

#include <algorithm>

#include "base/text.h"
#include "model/job_filter.h"
#include "model/job_words.h"

namespace sluice::testing {
namespace {

std::string completed(std::string_view config) {
  std::string text{config};
  if (!text.contains("PartitionName")) text += "\nPartitionName=all Nodes=ALL Default=YES";
  if (!text.contains("SelectType")) text += "\nSelectTypeParameters=CR_Core";
  return text;
}

}  // namespace

TestCluster::TestCluster(std::string_view config) : TestCluster{config_from(completed(config))} {}

TestCluster::TestCluster(std::shared_ptr<const Config> config)
    : cluster_{must(Cluster::restore(std::move(config), "root", {}, kStartOfTests))} {
  for (const pb::NodeSpec& node : cluster_.config().nodes) reboot(node.name());
}

void TestCluster::lose_contact(std::string_view node) { cluster_.lose_contact(must(cluster_.find_node(node))); }

void TestCluster::reconnect(std::string_view node) {
  const NodeId id = must(cluster_.find_node(node));
  cluster_.register_node(id, registrations_[id]);
}

void TestCluster::reboot(std::string_view node) {
  pb::Registration& registration = registrations_[must(cluster_.find_node(node))];
  registration.set_spool_id(registration.spool_id() + 1);
  registration.mutable_machine()->set_boot_time(epoch_seconds(now()));
  registration.mutable_machine()->set_agent_start_time(epoch_seconds(now()));
  reconnect(node);
}

std::string TestCluster::outage(std::string_view node) {
  const auto index = static_cast<int>(raw(must(cluster_.find_node(node))));
  const pb::NodeStatus status = cluster_.view(administrator()).nodes(index).status();
  std::vector<std::string> flags;
  if (status.down()) flags.emplace_back("down");
  if (status.drain()) flags.emplace_back("drain");
  return join(flags, " ") + (status.has_reason() ? ": " : "") + status.reason();
}

void TestCluster::settle() {
  cluster_.settle();
  Effects effects = cluster_.take_effects();
  mails_.insert(mails_.end(), effects.mails.begin(), effects.mails.end());
  for (const auto& [node, order] : effects.orders) {
    if (!order.has_launch() && !order.has_control()) continue;
    const pb::Control& control = order.has_launch() ? order.launch().control() : order.control();
    runs_[control.run().job()] = {node, control};
  }
  for (const auto& [id, run] : runs_) {
    if (run.control.stop()) return report(id, pb::Outcome::STOPPED, 0);
    if (run.control.has_stop_time() && to_time(run.control.stop_time()) <= now_)
      return report(id, pb::Outcome::TIMED_OUT, 0);
  }
}

void TestCluster::report(std::uint32_t job, pb::Outcome::Kind kind, std::uint32_t status) {
  const Run run = runs_.extract(job).mapped();
  pb::Report report;
  *report.mutable_status()->mutable_run() = run.control.run();
  report.mutable_status()->mutable_outcome()->set_kind(kind);
  report.mutable_status()->mutable_outcome()->set_exit_status(status);
  cluster_.take_report(run.node, report);
  settle();
}

JobId TestCluster::submit(std::string_view options) {
  const JobId id{must(cluster_.submit(user(1000), submission_from(options, now()))).id()};
  settle();
  return id;
}

Error TestCluster::refusal(std::string_view options) {
  const Result<pb::Submitted> result = cluster_.submit(user(1000), submission_from(options, now()));
  return result ? Error{"accepted"} : result.error();
}

void TestCluster::advance(Seconds time) {
  for (const Instant end = now_ + time; now_ < end;) {
    Instant next = std::min(end, cluster_.next_wake().value_or(end));
    for (const auto& [id, run] : runs_) {
      if (run.control.has_stop_time()) next = std::min<Instant>(next, to_time(run.control.stop_time()));
    }
    cluster_.set_time(now_ = std::max(next, now_));
    settle();
  }
}

void TestCluster::exit(std::string_view job, std::uint32_t status) {
  report(this->job(job).job->record.id(), pb::Outcome::EXITED, status);
}

void TestCluster::change(pb::ChangeJobs::Verb verb, std::string_view job) {
  const pb::JobsChanged answer = must(cluster_.change_jobs(administrator(), change_of(verb, job)));
  if (!answer.refusals().empty()) throw std::runtime_error{answer.refusals(0).problem().message()};
  settle();
}

void TestCluster::change_node(std::string_view node, pb::UpdateNodes::Change change) {
  pb::UpdateNodes call;
  call.set_nodes(std::string{node});
  call.set_change(change);
  if (change != pb::UpdateNodes::RESUME) call.mutable_values()->set_reason("test");
  must(cluster_.update_nodes(administrator(), call));
  settle();
}

JobSnapshot TestCluster::job(std::string_view job) {
  pb::ListJobs query;
  *query.mutable_filter()->add_jobs() = parse_job_ref(job).value();
  for (int state = 0; state < pb::JobState_ARRAYSIZE; ++state)
    query.mutable_filter()->add_states(static_cast<pb::JobState>(state));
  return must(cluster_.snapshot_jobs(administrator(), query)).at(0);
}

std::string TestCluster::state(JobId id) {
  const JobSnapshot found = job(id);
  return std::string{found.job->is_pending() ? reason_name(found.reason) : state_name(found.job->shown_state())};
}

std::string TestCluster::cpus(JobId id) {
  const JobSnapshot found = job(id);
  std::vector<std::string> shares;
  for (const pb::Share& share : found.job->record.run().shares())
    shares.push_back(format("{}:{}", share.node(), share.cpus()));
  return join(shares, " ");
}

std::string TestCluster::queue() {
  std::vector<std::string> jobs;
  for (const JobSnapshot& each : must(cluster_.snapshot_jobs(administrator(), {}))) {
    jobs.push_back(format("{}:{}", each.job->label(), state_code(each.job->shown_state())));
  }
  std::ranges::sort(jobs);
  return join(jobs, " ");
}

}  // namespace sluice::testing
