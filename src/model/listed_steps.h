// Which jobs and steps a listing's list of ids names. To a listing, a job's script is a step too: the one with no
// number.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "model/job.h"
#include "model/listing.pb.h"
#include "model/step.pb.h"

namespace sluice {

// For a job that runs a script, and has started.
void describe_batch_step(const Job& job, pb::Step& step);

// The part of a job that a query names.
struct Choice {
  JobPtr job;           // A range of tasks may have been cut.
  bool itself = false;  // And so all of its steps.
  bool batch_step = false;
  std::vector<std::uint32_t> steps;  // Rising.
};

class NamedJobs {
 public:
  // The query must outlive it.
  explicit NamedJobs(const pb::ListJobs& query);

  [[nodiscard]] Choice choose(JobPtr job) const;

 private:
  struct Name {
    const pb::JobRef* ref;
    IndexSet indices;
  };
  [[nodiscard]] bool means(const Name& name, const Job& job) const;

  std::optional<bool> whole_het_jobs_;
  std::unordered_map<std::uint32_t, std::vector<Name>> names_;
};

// For a listing of the queue's steps: leaves each job with those that the query names, its script's among them.
void choose_steps(const pb::ListJobs& query, std::vector<JobSnapshot>& jobs);

}  // namespace sluice
