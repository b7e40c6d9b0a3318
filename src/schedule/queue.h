// The jobs that only the scheduler keeps waiting, in lines: one for each request in each of its partitions.
// If the first job of a line cannot start, none of the others can, so a pass costs lines and not jobs.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/ids.h"
#include "model/job.pb.h"
#include "schedule/gang.h"
#include "schedule/inventory.h"

namespace sluice {

// A job's claim to a place in the queue.
struct Ticket {
  std::uint32_t priority = 0;
  std::uint32_t submit_time = 0;
  std::uint32_t submission = 0;  // The job's id, or its array's.
  std::uint32_t array_index = 0;
  JobId job{};
  friend bool operator==(const Ticket&, const Ticket&) = default;
};

// A job's place in the order of the whole queue. A job has one in each of its partitions.
struct Rank {
  std::uint32_t tier = 0;
  Ticket ticket;
  std::uint32_t preference = 0;  // The partition's place in the job's list.

  friend bool operator==(const Rank& left, const Rank& right) { return (left <=> right) == 0; }
  friend std::strong_ordering operator<=>(const Rank& left, const Rank& right) {
    const auto key = [](const Rank& rank) {
      return std::tuple{~rank.tier,
                        ~rank.ticket.priority,
                        rank.ticket.submit_time,
                        rank.ticket.submission,
                        rank.ticket.array_index,
                        rank.ticket.job,
                        rank.preference};
    };
    return key(left) <=> key(right);
  }
};

struct Line {
  PartitionId partition{};
  std::optional<Demand> demand;  // Empty if the request no longer makes sense there.
  const Gang* gang = nullptr;    // In place of a demand. Such a line has one job.
  absl::btree_set<Rank> jobs;

  // What keeps every job of the line from starting however many nodes are free. The scheduler's cache.
  pb::Reason barrier = pb::REASON_NONE;
  std::uint64_t barrier_epoch = 0;
  std::shared_ptr<const std::string> unavailable_nodes;

  [[nodiscard]] const Rank& first() const { return *jobs.begin(); }
};

// Lines by the rank of their first job.
using LineIndex = absl::btree_map<Rank, Line*>;

class Queue {
 public:
  explicit Queue(Inventory& inventory) : inventory_{inventory}, by_partition_(inventory.config().partitions.size()) {}

  struct Shape {
    std::shared_ptr<const pb::Request> request;
    std::vector<Line> lines;
    std::size_t job_count = 0;

    // In place of a request:
    std::unique_ptr<const Gang> gang;
    std::uint32_t tier = 0;               // The lowest of its partitions'.
    pb::Reason closed = pb::REASON_NONE;  // Why one of its members has no demand.

    [[nodiscard]] const void* key() const { return gang ? static_cast<const void*>(gang.get()) : request.get(); }
  };
  struct Entry {
    Shape* shape = nullptr;
    Ticket ticket;
    std::uint32_t count = 0;  // How many times it may start: more than once for the tasks of an array.
  };

  // Equal requests must be one object.
  const Entry& add(const Ticket& ticket, const std::shared_ptr<const pb::Request>& request, std::uint32_t count);
  const Entry& add(const Ticket& ticket, Gang gang, pb::Reason closed);
  void remove(JobId job);
  // Uses up one start, and removes the job after its last.
  void take_one(JobId job);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] const Entry* find(JobId job) const;
  [[nodiscard]] Rank rank_in(const Entry& entry, const Line& line) const;
  [[nodiscard]] const LineIndex& lines_of(PartitionId partition) const { return by_partition_[raw(partition)]; }

  // The lines that a newcomer has gone to the front of since forget_fresh_lines. No verdict on them stands yet.
  [[nodiscard]] const LineIndex& fresh_lines() const { return fresh_; }
  void forget_fresh_lines() { fresh_.clear(); }

  // After nodes' weights or features have changed.
  void remake_demands();

 private:
  const Entry& join_lines(const Ticket& ticket, Shape& shape, std::uint32_t count);
  void make_demand(const Shape& shape, Line& line);

  Inventory& inventory_;
  absl::flat_hash_map<const void*, std::unique_ptr<Shape>> shapes_;
  absl::btree_map<JobId, Entry> entries_;  // Ids mostly rise, so a tree is full, and smaller than a hash table.
  std::vector<LineIndex> by_partition_;
  LineIndex fresh_;
};

}  // namespace sluice
