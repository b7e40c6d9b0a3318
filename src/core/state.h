// Everything that the core knows. Only the core's own files include this; others go through Cluster.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "core/accounts.h"
#include "core/alarms.h"
#include "core/contents.h"
#include "core/effects.h"
#include "core/interner.h"
#include "core/job_table.h"
#include "core/review_list.h"
#include "model/config.h"
#include "model/partitions.pb.h"
#include "model/statistics.pb.h"
#include "schedule/scheduler.h"

namespace sluice {

struct NodeState {
  pb::NodeStatus status;
  pb::Machine machine;
  bool responding = false;
  std::uint64_t spool_id = 0;
  std::int64_t boot_time = 0;  // Zero if a reboot would be no surprise.
  Time down_at = kNever;       // If it is not responding then.
  Time last_busy;
  absl::btree_set<JobId> jobs;
  std::vector<pb::Order> undelivered;
};

// The steps that have not ended, by job and number. Unlike jobs they are changed in place, since each node reports.
using StepTable = std::map<std::pair<JobId, std::uint32_t>, pb::Step>;

struct State {
  State(const Config& configuration, Accounts known_accounts);

  // The one way in which a job changes: it keeps the indexes, the ledger, the contents and the store in step.
  JobPtr save(Job job);
  // The same for a job that comes from the store.
  void adopt(const JobPtr& job);
  void forget(JobId id);

  // For a booking that is in the ledger already.
  void hold_booking(JobId job, Booking booking);

  Effects take_effects();

  void save_array(const ArrayState& array) { changed_arrays.insert(JobId{array.record.id()}); }
  void save_node(NodeId node);
  // Gives the job the next free id.
  void number(Job& job);

  void order(NodeId node, pb::Order order);
  [[nodiscard]] NodeId batch_host(const Job& job) const;
  [[nodiscard]] const Inventory& inventory() const { return scheduler.inventory(); }

  const Config& config;
  std::shared_ptr<const Config> configured;  // As the file has it, without these changes.
  pb::PartitionChanges partition_changes;
  Time now;
  Effects effects;
  pb::Statistics counts;

  Accounts accounts;
  std::vector<NodeState> nodes;
  Scheduler scheduler;
  absl::btree_map<JobId, Booking> bookings;  // Of every job that is on nodes.
  absl::btree_set<JobId> completing;
  bool shutting_down = false;
  // After a start of the controller, jobs wait for the nodes to register, or until this time. Otherwise a small job
  // would take the first node to come from a wide one that is ahead of it.
  Time nodes_expected_until;
  std::size_t missing_nodes = 0;
  Time first_down_at = kNever;  // No node's down_at is earlier.

  JobTable jobs;
  absl::btree_set<JobId> changed_arrays;  // They can be large, so each is written once a commit.
  Contents contents{effects.changes};
  Interner<pb::Request> requests;
  Interner<pb::Owner> owners;
  std::uint64_t last_job_number = 0;  // The round of ids in the high half, and the id in the low.

  StepTable steps;
  absl::btree_set<StepTable::key_type> changed_steps;
  std::vector<Stir> stirs;

  ReviewList to_review;
  Alarms alarms;
  // (awaited job or array, which part of it, waiting job): see dependencies.cpp.
  using Watches = absl::btree_set<std::tuple<JobId, std::uint32_t, JobId>>;
  Watches start_watches;
  Watches end_watches;
};

inline constexpr Seconds kRegistrationTime{3};
inline const RecordKey kJobCounterKey{RecordKind::kCounter, "job"};

}  // namespace sluice
