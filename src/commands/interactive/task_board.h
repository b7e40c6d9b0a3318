// How each task of a step stands, what to say about it, and what srun is to exit with.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wire/relay.pb.h"

namespace sluice {

class TaskBoard {
 public:
  // The plan must outlive this.
  explicit TaskBoard(const pb::StepPlan& plan);

  // Gives a line for those that failed alike: "n01: tasks 1-2: Terminated".
  std::vector<std::string> take(const pb::Relay::Exits& exits);
  // A line for those that run, and one for those that have exited: "StepId=12.0 tasks 0-3: running".
  [[nodiscard]] std::vector<std::string> describe() const;

  [[nodiscard]] bool has_running_tasks() const { return exited_.size() < part_of_rank_.size(); }

  [[nodiscard]] int highest_status() const { return highest_status_; }

  // A rank that has ended where the others would wait for it for ever, given that the step uses MPI. One that failed
  // comes before one that only left early.
  [[nodiscard]] const std::optional<pb::Relay::Exit>& deserter() const { return deserter_; }
  // "rank 3 on n02"
  [[nodiscard]] std::string name_rank(std::uint32_t rank) const;

 private:
  const pb::StepPlan& plan_;
  std::vector<int> part_of_rank_;
  std::vector<std::uint32_t> exited_;
  std::optional<pb::Relay::Exit> deserter_;
  int highest_status_ = 0;
};

// As a shell gives it.
int exit_status_of(const pb::Relay::Exit& exit);
// "Exited with exit code 3", or "Segmentation fault".
std::string describe_exit(const pb::Relay::Exit& exit);

}  // namespace sluice
