#include "commands/interactive/task_board.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "base/format.h"
#include "base/text.h"
#include "commands/interactive/step_plan.h"
#include "model/step.h"

namespace sluice {
namespace {

// "task 3" or "tasks 0-2,5"
std::string name_tasks(std::vector<std::uint32_t> ranks) {
  std::ranges::sort(ranks);
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(ranks[first]) : format("{}-{}", ranks[first], ranks[last]));
  }
  return format("task{} {}", ranks.size() == 1 ? "" : "s", join(ranges));
}

}  // namespace

int exit_status_of(const pb::Relay::Exit& exit) {
  constexpr int kSignalled = 128;
  if (exit.was_out_of_memory()) return 1;
  return WIFSIGNALED(exit.status()) ? kSignalled + WTERMSIG(exit.status()) : WEXITSTATUS(exit.status());
}

std::string describe_exit(const pb::Relay::Exit& exit) {
  if (exit.was_out_of_memory()) return "Out Of Memory";
  if (!WIFSIGNALED(exit.status())) return format("Exited with exit code {}", WEXITSTATUS(exit.status()));
  const char* const name = ::sigdescr_np(WTERMSIG(exit.status()));
  return (name != nullptr ? name : format("Signal {}", WTERMSIG(exit.status()))) +
         (WCOREDUMP(exit.status()) ? " (core dumped)" : "");
}

TaskBoard::TaskBoard(const pb::StepPlan& plan) : plan_{plan}, part_of_rank_(task_count(plan)) {
  for (int part = 0; part < plan.parts_size(); ++part) {
    for (const std::uint32_t rank : plan.parts(part).ranks()) part_of_rank_.at(rank) = part;
  }
}

std::string TaskBoard::name_rank(std::uint32_t rank) const {
  return format("rank {} on {}", rank, rank < part_of_rank_.size() ? plan_.parts(part_of_rank_[rank]).node() : "?");
}

std::vector<std::string> TaskBoard::take(const pb::Relay::Exits& exits) {
  std::map<std::string, std::vector<std::uint32_t>> failures;
  for (const pb::Relay::Exit& exit : exits.exits()) {
    if (exit.rank() >= part_of_rank_.size()) continue;
    exited_.push_back(exit.rank());
    const int status = exit_status_of(exit);
    highest_status_ = std::max(highest_status_, status);
    if (status != 0) failures[describe_exit(exit)].push_back(exit.rank());
    const bool says_more = !deserter_ || (status != 0 && exit_status_of(*deserter_) == 0);
    if (exit.mpi() != pb::Relay::Exit::FINALIZED && !exits.were_stopped() && says_more) deserter_ = exit;
  }
  std::vector<std::string> lines;
  lines.reserve(failures.size());
  for (const auto& [how, ranks] : failures)
    lines.push_back(format("{}: {}: {}", plan_.parts(part_of_rank_[ranks.front()]).node(), name_tasks(ranks), how));
  return lines;
}

std::vector<std::string> TaskBoard::describe() const {
  std::vector<bool> has_exited(part_of_rank_.size());
  for (const std::uint32_t rank : exited_) has_exited[rank] = true;
  std::vector<std::uint32_t> running;
  for (std::uint32_t rank = 0; rank < has_exited.size(); ++rank) {
    if (!has_exited[rank]) running.push_back(rank);
  }
  std::vector<std::string> lines;
  for (const auto& [ranks, state] : {std::pair{running, "running"}, {exited_, "exited"}}) {
    if (!ranks.empty())
      lines.push_back(format("StepId={} {}: {}", step_label(plan_.parts(0).run()), name_tasks(ranks), state));
  }
  return lines;
}

}  // namespace sluice
