// Decides which waiting jobs start, and where. It has no clock and does no I/O.
//
// Jobs start in order of rank. One starts out of order only if, run to its limit, it delays the plan of no job ahead.
// Plans are made only when some job could use them, and that work is paced; a start in order is never put off.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/job.h"
#include "schedule/inventory.h"
#include "schedule/ledger.h"
#include "schedule/plans.h"
#include "schedule/queue.h"

namespace sluice {

struct Start {
  JobId job{};
  PartitionId partition{};
  Seconds time_limit{};
  bool backfilled = false;
  Booking booking;  // Already in the ledger.
};

// The limit of its partition that a demand breaks, as the reason for which such a job waits.
pb::Reason broken_limit(const Demand& demand, const pb::Partition& partition);

class Scheduler {
 public:
  // The configuration must outlive this.
  explicit Scheduler(const Config& config);

  Inventory& inventory() { return inventory_; }
  [[nodiscard]] const Inventory& inventory() const { return inventory_; }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  [[nodiscard]] std::size_t plan_count() const { return plans_.all().size(); }

  void set_available(NodeId node, bool available);
  void adjust_node(NodeId node, const pb::NodeStatus& status);

  // Puts the job in the queue to start up to `count` times, in place of any earlier entry. Zero takes it out.
  // The components of a heterogeneous job start once all are there, and in one pass, the first of them last.
  void enqueue(const Ticket& ticket, const std::shared_ptr<const pb::Request>& request, std::uint32_t count,
               const pb::HetPlace& place = pb::HetPlace::default_instance());
  void withdraw(JobId job);

  void book(const Booking& booking);
  void release(const Booking& booking);

  std::vector<Start> pass(Instant now);
  // When a pass is due even if nothing happens.
  [[nodiscard]] std::optional<Instant> next_pass() const;

  // For a job in the queue: fills in why it has not started, and when it is expected to.
  void explain(JobSnapshot& snapshot);

  // Where and when a demand would start if it joined the end of the queue.
  std::optional<Slot> estimate(const Demand& demand, Time now);
  Gang::Parts estimate(const Gang& gang, Time now);

 private:
  enum class Verdict : std::uint8_t { kStarted, kLineWaits, kPartitionWaits };
  struct Pass {
    Time now;
    bool may_backfill = false;
    bool deferred = false;
    std::vector<Start> starts;
  };

  void walk(Pass& pass);
  Verdict try_first_job(Line& line, Pass& pass);
  std::optional<Start> backfill(Line& line, Time now);
  [[nodiscard]] bool may_backfill(Pass& pass) const;
  void grant(Start start, const Demand& demand, Pass& pass);
  void plan_up_to(const Rank& rank, Time now);
  void plan_for_estimate(Time now);
  void make_forecasts(Instant now);

  // The components of each heterogeneous job that is still to start, by the first's id. One that is not ready is empty.
  struct Component {
    Ticket ticket;
    std::shared_ptr<const pb::Request> request;
  };
  using Gatherings = absl::btree_map<JobId, std::vector<Component>>;
  Gatherings::iterator gathering_of(JobId job);
  void enqueue_component(const Ticket& ticket, const std::shared_ptr<const pb::Request>& request,
                         const pb::HetPlace& place);
  void withdraw_component(Gatherings::iterator gathering, JobId job);
  void queue_gang(JobId leader, std::span<const Component> components);
  pb::Reason gang_barrier(Line& line);
  Verdict try_gang(const Line& line, Pass& pass);

  void take_out(JobId job);
  [[nodiscard]] pb::Reason why_closed(const Demand& demand) const;
  pb::Reason barrier(Line& line);
  std::optional<Rank> first_competitor(PartitionId partition);
  const std::shared_ptr<const std::string>& unavailable_nodes(Line& line);
  bool has_competitor_ahead(PartitionId partition, const Rank& rank);
  void cut_plans(const Queue::Entry& entry);
  void resources_changed();

  Inventory inventory_;
  Ledger ledger_;
  Queue queue_;
  Plans plans_;
  Gatherings gatherings_;
  std::vector<std::vector<PartitionId>> overlapping_;  // For each partition, those that share a node with it.

  bool verdicts_stand_ = true;  // Nothing has changed that could let a line start which could not before.
  std::uint64_t barrier_epoch_ = 1;
  absl::flat_hash_map<PartitionId, std::optional<Rank>> first_competitors_;  // A cache.

  Instant backfill_paid_until_{};
  std::optional<Instant> backfill_due_;

  bool forecasts_stand_ = true;
  std::optional<Instant> forecast_due_;
  absl::flat_hash_map<JobId, std::shared_ptr<const JobSnapshot::Forecast>> forecasts_;
};

}  // namespace sluice
