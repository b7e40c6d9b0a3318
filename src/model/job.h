// A job in memory, and the facts that follow from its record.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/index_set.h"
#include "base/time.h"
#include "model/job.pb.h"

namespace sluice {

namespace pb {
class Step;
}
using StepPtr = std::shared_ptr<const pb::Step>;

using PackedIndices = google::protobuf::RepeatedField<std::uint32_t>;
IndexSet unpack(const PackedIndices& packed);
PackedIndices pack(const IndexSet& indices);

// Cheap to copy: all but the record is shared with other jobs, and never changed in place.
struct Job {
  pb::JobRecord record;
  std::shared_ptr<const pb::Request> request;
  std::shared_ptr<const pb::Owner> owner;
  std::shared_ptr<const std::string> packed_details;
  std::uint32_t array_throttle = 0;

  [[nodiscard]] JobId id() const { return JobId{record.id()}; }
  [[nodiscard]] const std::string& name() const { return record.terms().name(); }
  [[nodiscard]] pb::Details details() const;

  [[nodiscard]] bool is_pending() const { return record.state() == pb::JOB_PENDING; }
  [[nodiscard]] bool has_ended() const { return record.state() > pb::JOB_SUSPENDED; }
  // Running, suspended or completing.
  [[nodiscard]] bool is_on_nodes() const { return !is_pending() && !has_ended(); }
  [[nodiscard]] bool is_completing() const {
    return is_on_nodes() && (record.run().has_stopping_as() || record.run().awaits_steps());
  }
  [[nodiscard]] bool is_held() const { return record.hold() != pb::REASON_NONE; }
  [[nodiscard]] pb::JobState shown_state() const {
    if (is_pending()) return record.hold() == pb::REASON_HELD_SPECIAL_EXIT ? pb::JOB_SPECIAL_EXIT : pb::JOB_PENDING;
    return is_completing() ? pb::JOB_COMPLETING : record.state();
  }

  [[nodiscard]] bool is_in_array() const { return record.has_array_id(); }
  // The id that sbatch printed.
  [[nodiscard]] JobId submission_id() const { return JobId{is_in_array() ? record.array_id() : record.id()}; }
  // True for the record that stands for the tasks of an array that have not been split off.
  [[nodiscard]] bool is_task_range() const { return !record.array_indices().empty(); }
  [[nodiscard]] IndexSet task_range() const { return unpack(record.array_indices()); }
  // Makes it a range of these tasks, or if there is only one, that task.
  void stand_for(const IndexSet& tasks);

  // Zero while it is held.
  [[nodiscard]] std::uint32_t priority() const;
  // The partition that it runs in, or the list that it waits in.
  [[nodiscard]] const std::string& partition() const;
  [[nodiscard]] Seconds time_limit() const;
  // Time on nodes, less suspensions.
  [[nodiscard]] Seconds elapsed(Time now) const;
  // When a started job reaches its time limit if it is not suspended from now on. kNever if it has none.
  [[nodiscard]] Time limit_time(Time now) const;

  // What `sbatch --wait` exits with once it has ended.
  [[nodiscard]] std::uint32_t wait_status() const;

  [[nodiscard]] bool is_batch() const { return record.terms().ends_with() == pb::Terms::SCRIPT; }
  // Of a heterogeneous job, only the first component runs it.
  [[nodiscard]] bool has_script() const { return is_batch() && record.het().offset() == 0; }

  // The first component of its heterogeneous job, or else itself.
  [[nodiscard]] JobId het_leader() const { return JobId{record.id() - record.het().offset()}; }
  [[nodiscard]] std::uint32_t het_size() const { return record.has_het() ? record.het().size() : 1; }

  // What it was given, or before that, the least that it asks for.
  [[nodiscard]] std::uint32_t node_count() const;
  [[nodiscard]] std::uint32_t cpu_count() const;
  [[nodiscard]] std::uint64_t memory() const;

  // 12, 12+1, 12_3 or 12_[4-9%2].
  [[nodiscard]] std::string label() const;
};

using JobPtr = std::shared_ptr<const Job>;

// A job with what only the scheduler knows of it, at one moment. Safe to read on any thread.
struct JobSnapshot {
  JobPtr job;
  pb::Reason reason = pb::REASON_NONE;
  struct Forecast {
    Time start;
    std::string nodes;
  };
  std::shared_ptr<const Forecast> forecast;
  std::shared_ptr<const std::string> unavailable_nodes;  // With REASON_NODES_UNAVAILABLE.
  std::shared_ptr<const std::vector<StepPtr>> steps;     // By number, if the listing has steps and so has the job.
};

pb::StoredJob to_stored(const Job& job);
Job from_stored(pb::StoredJob stored);

// The absolute paths of a job's streams, with the patterns expanded as far as they are known.
struct StreamPaths {
  std::string input, output, error;
};
StreamPaths stream_paths(const Job& job, const pb::Details& details);

}  // namespace sluice
