#include "controller/measurements.h"

#include <algorithm>

#include "base/format.h"
#include "base/host_list.h"
#include "base/text.h"
#include "model/usage.h"

namespace sluice {
namespace {

// A node answers within milliseconds, unless it is swapping or cut off.
constexpr Seconds kPatience{5};

}  // namespace

Measurements::Key Measurements::key_of(const pb::RunId& run, const std::string& node) {
  return {run.job(), run.number(), run.has_step() ? std::optional{run.step()} : std::nullopt, node};
}

void Measurements::ask(Survey& survey, pb::Step& step) {
  // What it holds already is the usage of the nodes on which it has ended.
  step.mutable_outcome()->clear_cause();
  std::vector<bool> has_ended(static_cast<std::size_t>(step.shares_size()));
  for (const std::uint32_t share : step.ended_shares()) has_ended.at(share) = true;

  pb::Order order;
  *order.mutable_measure() = step.id();
  for (int share = 0; share < step.shares_size(); ++share) {
    step.add_pids();
    if (has_ended[static_cast<std::size_t>(share)]) continue;
    const std::string& node = step.shares(share).node();
    survey.open[key_of(step.id(), node)] = {&step, share};
    if (!send_(node, order)) ++survey.unreachable;
  }
}

void Measurements::measure(std::vector<JobSnapshot> jobs, Done done) {
  const auto survey = surveys_.emplace(surveys_.end());
  survey->done = std::move(done);
  survey->jobs = std::move(jobs);
  for (JobSnapshot& job : survey->jobs) {
    std::vector<StepPtr> copies;
    for (const StepPtr& step : *job.steps) {
      auto copy = std::make_shared<pb::Step>(*step);
      ask(*survey, *copy);
      copies.push_back(std::move(copy));
    }
    job.steps = std::make_shared<const std::vector<StepPtr>>(std::move(copies));
  }
  if (survey->open.size() <= survey->unreachable) return finish(survey);
  survey->deadline.emplace(loop_, [this, survey] { finish(survey); }).set(kPatience);
}

void Measurements::take(const std::string& node, const pb::RunStatus& status) {
  // A part that has just ended will give no other answer.
  if (surveys_.empty() || (!status.has_usage() && !status.has_outcome())) return;
  const Key key = key_of(status.run(), node);
  std::vector<std::string> pids;
  for (const std::uint32_t pid : status.pids()) pids.push_back(std::to_string(pid));

  for (auto next = surveys_.begin(); next != surveys_.end();) {
    const auto survey = next++;
    const auto part = survey->open.extract(key);
    if (part.empty()) continue;
    const auto [step, share] = part.mapped();
    add_usage(*step->mutable_outcome()->mutable_usage(),
              status.has_usage() ? status.usage() : status.outcome().usage());
    step->set_pids(share, join(pids));
    if (survey->open.size() <= survey->unreachable) finish(survey);
  }
}

void Measurements::finish(std::list<Survey>::iterator survey) {
  std::map<pb::Step*, std::vector<std::string>> silent_nodes;
  for (const auto& [key, part] : survey->open) silent_nodes[part.step].push_back(std::get<std::string>(key));
  for (auto& [step, nodes] : silent_nodes) {
    std::ranges::sort(nodes, host_less);
    step->mutable_outcome()->set_cause(format("no answer came from {}, so its tasks are left out", fold_hosts(nodes)));
  }
  survey->done(std::move(survey->jobs));
  surveys_.erase(survey);
}

}  // namespace sluice
