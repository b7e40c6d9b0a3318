// The core on a fake clock, with nodes that do as they are told at once and run each job to its time limit.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/cluster.h"
#include "support/requests.h"

namespace sluice::testing {

class TestCluster {
 public:
  // Unless the text has its own, there is one partition of all nodes, and memory is not counted.
  explicit TestCluster(std::string_view config);
  explicit TestCluster(std::shared_ptr<const Config> config);

  JobId submit(std::string_view options = "");
  Error refusal(std::string_view options);

  void advance(Seconds time);
  // `job` is written as for scancel.
  void exit(std::string_view job, std::uint32_t status = 0);
  void exit(JobId job, std::uint32_t status = 0) { exit(std::to_string(raw(job)), status); }
  void change(pb::ChangeJobs::Verb verb, std::string_view job);
  void change(pb::ChangeJobs::Verb verb, JobId job) { change(verb, std::to_string(raw(job))); }
  void change_node(std::string_view node, pb::UpdateNodes::Change change);
  void lose_contact(std::string_view node);
  // These two are for nodes without jobs.
  void reconnect(std::string_view node);
  void reboot(std::string_view node);
  void stop_jobs() { cluster_.stop_jobs(); }

  JobSnapshot job(std::string_view job);
  JobSnapshot job(JobId id) { return job(std::to_string(raw(id))); }
  // "RUNNING", or for a waiting job its reason.
  std::string state(JobId id);
  // "n1:3 n2:1", with the CPUs of each.
  std::string cpus(JobId id);
  // "down drain: REASON". Empty for a node in service.
  std::string outage(std::string_view node);
  // "1_1:R 1_[2-4]:PD", for the jobs that have not ended.
  std::string queue();

  [[nodiscard]] Time now() const { return to_time(now_); }
  [[nodiscard]] const std::vector<Mail>& mails() const { return mails_; }

 private:
  struct Run {
    NodeId node{};
    pb::Control control;
  };

  void settle();
  void report(std::uint32_t job, pb::Outcome::Kind kind, std::uint32_t status);

  Instant now_ = kStartOfTests;
  Cluster cluster_;
  std::map<NodeId, pb::Registration> registrations_;
  std::map<std::uint32_t, Run> runs_;
  std::vector<Mail> mails_;
};

}  // namespace sluice::testing
