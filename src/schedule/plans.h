// The planned starts of the first jobs in the queue. They always cover the queue up to some rank, in order, so they
// can be carried further or cut back without being made again.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <optional>
#include <span>
#include <vector>

#include "schedule/ledger.h"
#include "schedule/queue.h"

namespace sluice {

class Plans {
 public:
  struct Plan {
    Rank rank;
    std::vector<Slot> slots;  // One, or one for each member of a gang. None for a job that fits at no time.
  };

  Plans(const Inventory& inventory, const Queue& queue, Ledger& ledger)
      : inventory_{inventory}, queue_{queue}, ledger_{ledger} {}

  // Whether a line's jobs wait for nodes, and so keep them from others.
  using Competes = absl::FunctionRef<bool(Line&)>;

  // Plans the jobs ranked before `bound` (or all), which are known not to fit now, up to the configured number.
  // Stops early, and returns false, once the ledger's work passes the limit.
  bool extend(const std::optional<Rank>& bound, Time now, Competes competes, std::uint64_t work_limit = UINT64_MAX);

  // Drops the plans of this rank and later ones. Returns whether there were any.
  bool cut_from(const Rank& rank);
  void clear();
  // A plan whose time has come without a start says nothing about the future.
  void clear_if_overdue(Time now);

  [[nodiscard]] std::span<const Plan> all() const { return plans_; }
  // The job's first plan.
  [[nodiscard]] const Plan* find(JobId job) const;

 private:
  void add(const Rank& rank, const Line& line, Time now);
  void drop_last();
  [[nodiscard]] bool is_full() const { return plans_.size() >= inventory_.config().plan_depth; }

  const Inventory& inventory_;
  const Queue& queue_;
  Ledger& ledger_;
  std::vector<Plan> plans_;
  absl::flat_hash_map<JobId, std::size_t> first_plan_;
  Time earliest_start_ = kNever;  // A lower bound.
};

}  // namespace sluice
