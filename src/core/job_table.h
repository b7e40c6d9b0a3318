// The jobs in memory, and the indexes over them. A job is never changed in place: a new version replaces it, so any
// thread may go on reading the one that it was given.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/node_hash_map.h>

#include <optional>
#include <string_view>
#include <vector>

#include "model/job.h"

namespace sluice {

// An array, and which jobs stand for its tasks.
struct ArrayState {
  pb::Array record;  // Without its index sets, which are here:
  IndexSet indices;
  IndexSet failed;

  absl::btree_map<std::uint32_t, JobId> single_tasks;  // Those in memory, by index.
  absl::btree_set<JobId> ranges;
  std::uint32_t pending_records = 0;
  std::uint32_t on_nodes = 0;

  // Under a throttle: how many starts each record has been promised, their sum, and the records that got none.
  absl::btree_map<JobId, std::uint32_t> promised;
  std::uint32_t promised_total = 0;
  absl::btree_set<std::pair<std::uint32_t, JobId>> throttled;  // With each one's queue_index.

  [[nodiscard]] bool has_ended() const { return pending_records == 0 && on_nodes == 0; }
  [[nodiscard]] bool has_members() const { return !single_tasks.empty() || !ranges.empty(); }
};

class JobTable {
 public:
  using Jobs = absl::btree_map<JobId, JobPtr>;

  [[nodiscard]] JobPtr find(JobId id) const;
  [[nodiscard]] const Jobs& unfinished() const { return unfinished_; }
  [[nodiscard]] const Jobs& ended() const { return ended_; }

  // Each gives the version that was there before, if any. A job's array must have been added first.
  JobPtr put(const JobPtr& job);
  JobPtr erase(JobId id);

  // The ended job that ended first.
  [[nodiscard]] JobPtr longest_ended() const;

  // In any letter case.
  [[nodiscard]] std::vector<JobPtr> unfinished_named(std::string_view name) const;
  // Among the unfinished jobs of the same name and user: one that is on nodes, or else the first submitted.
  [[nodiscard]] JobPtr first_namesake(const Job& job) const;

  ArrayState& add_array(JobId id) { return arrays_[id]; }
  void erase_array(JobId id) { arrays_.erase(id); }
  ArrayState* find_array(JobId id);
  ArrayState* array_of(const Job& job) {
    return job.is_in_array() ? find_array(JobId{job.record.array_id()}) : nullptr;
  }

 private:
  struct NameKey {
    std::uint32_t name_hash = 0;
    std::uint32_t uid = 0;
    std::uint32_t is_pending = 0;
    std::uint32_t submission = 0;
    JobId id{};
    friend auto operator<=>(const NameKey&, const NameKey&) = default;
  };
  static NameKey name_key(const Job& job);

  void index(const JobPtr& job);
  void unindex(const Job& job);

  Jobs unfinished_;
  Jobs ended_;
  absl::btree_set<std::pair<std::int64_t, JobId>> by_end_time_;
  absl::btree_set<NameKey> by_name_;
  absl::node_hash_map<JobId, ArrayState> arrays_;
};

}  // namespace sluice
