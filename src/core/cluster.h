// The deterministic core: events and the time go in, and Effects come out. It has no socket, clock, disk or thread.
//
// Call set_time, then any number of events, then settle; and act on take_effects only once its changes are durable.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "core/caller.h"
#include "core/effects.h"
#include "model/calls.pb.h"
#include "model/config.h"
#include "model/listing.pb.h"
#include "model/partitions.pb.h"
#include "model/statistics.pb.h"
#include "model/step_calls.pb.h"

namespace sluice {

struct State;

// What a store gives back.
struct StoredState {
  std::vector<Job> jobs;        // Every run that has not ended or ended within MinJobAge, in the order of their keys.
  std::vector<pb::Step> steps;  // Those that have not ended.
  std::map<RecordKey, std::string> records;
  std::vector<std::string> content_digests;
};

class Cluster {
 public:
  // Fails if something stored cannot be read, or a job is on a node that the configuration lacks.
  // `owner` is the user who started the cluster.
  static Result<Cluster> restore(std::shared_ptr<const Config> configured, std::string owner, StoredState stored,
                                 Instant now, KeptChanges kept = KeptChanges::kAll);
  Cluster(Cluster&& other) noexcept;
  Cluster& operator=(Cluster&& other) noexcept;
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  [[nodiscard]] const Config& config() const { return *config_; }
  [[nodiscard]] AdminLevel admin_level(std::string_view user) const;

  void set_time(Instant now);
  // Follows the events so far, and the passing of time, to their consequences: jobs become eligible, and start.
  void settle();
  // When to settle again even if nothing happens.
  [[nodiscard]] std::optional<Instant> next_wake() const;
  Effects take_effects();

  // Calls of users. Each checks what the caller may do to each job; who may call at all is the controller's table.
  Result<pb::Submitted> submit(const Caller& caller, pb::Submit call);
  Result<pb::JobsChanged> change_jobs(const Caller& caller, const pb::ChangeJobs& call);
  Result<> update_nodes(const Caller& caller, const pb::UpdateNodes& call);
  // Takes effect in the next cluster that is restored.
  Result<pb::PartitionEdited> edit_partition(const pb::EditPartition& call);
  Result<pb::AccountsReply> manage_accounts(const Caller& caller, const pb::ManageAccounts& call);
  // Nothing starts after this. Running jobs are stopped, and requeued if they may be.
  pb::JobsStopped stop_jobs();

  // For srun and salloc: see attendance.h. Stirs that are not taken go with the effects.
  Result<pb::News> attend(const Caller& caller, const pb::Attend& call);
  void leave(const Caller& caller, const pb::Attend& call);
  JobId attended_job(const pb::JobRef& job);
  std::vector<Stir> take_stirs();
  std::vector<JobId> jobs_to_be_held();
  void abandon(JobId job);
  Result<> give_back(const Caller& caller, const pb::GiveBack& call);
  Result<pb::Step> find_step(const Caller& caller, const pb::JobRef& step);

  // Events of nodes.
  [[nodiscard]] Result<NodeId> find_node(std::string_view name) const;
  void register_node(NodeId node, const pb::Registration& registration);
  void take_report(NodeId node, const pb::Report& report);
  void lose_contact(NodeId node);

  // Questions. Ask them only of a settled cluster.
  Result<std::vector<JobSnapshot>> snapshot_jobs(const Caller& caller, const pb::ListJobs& query);
  [[nodiscard]] pb::ClusterView view(const Caller& caller) const;
  Result<std::string> script_digest(const Caller& caller, const pb::JobRef& ref);
  // Empty while the job, or any task of the array, has not ended.
  Result<std::optional<std::uint32_t>> exit_status(const Caller& caller, JobId id);
  // What has been counted, with how things stand.
  pb::Statistics statistics(bool then_reset);
  // For the controller to add its times to.
  pb::Statistics& counts();
  // Fails after stop_jobs, which a new core would not know of.
  [[nodiscard]] Result<> check_replaceable() const;
  [[nodiscard]] bool all_nodes_respond() const;
  [[nodiscard]] bool has_jobs_on_responding_nodes() const;

 private:
  Cluster(std::shared_ptr<const Config> config, std::unique_ptr<State> state);

  std::shared_ptr<const Config> config_;
  std::unique_ptr<State> state_;
  Instant now_;
};

}  // namespace sluice
