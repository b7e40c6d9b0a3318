// The world's srun and salloc commands, and what must hold for their steps.
#include <algorithm>

#include "base/format.h"
#include "model/step.h"
#include "unit/store/world.h"

namespace sluice::testing {
namespace {

pb::StepRequest step_of(const pb::Request& request, bool exact, bool overlaps) {
  pb::StepRequest asked;
  *asked.mutable_request() = request;
  asked.set_exact(exact);
  asked.mutable_step()->set_overlaps(overlaps);
  return asked;
}

// A name for each CPU and each GPU of the share.
std::vector<std::string> pieces_of(const pb::Share& share) {
  std::vector<std::string> pieces;
  unpack(share.cpu_ids()).for_each([&](std::uint32_t cpu) {
    pieces.push_back(format("{} CPU {}", share.node(), cpu));
  });
  require(pieces.size() == share.cpus(), "a share of {} CPUs names {}", share.cpus(), pieces.size());
  for (const pb::GresShare& gres : share.gres()) {
    for (const std::uint32_t index : gres.indices()) pieces.push_back(format("{} GPU {}", share.node(), index));
  }
  return pieces;
}

void check_steps_of(const Job& job, const std::vector<StepPtr>& steps) {
  std::set<std::string> given;
  std::map<std::string, std::int64_t> free_memory;
  for (const pb::Share& share : job.record.run().shares()) {
    for (std::string& piece : pieces_of(share)) given.insert(std::move(piece));
    free_memory[share.node()] = static_cast<std::int64_t>(share.memory());
  }
  std::set<std::string> held;
  for (const StepPtr& step : steps) {
    const std::string name = step_label(step->id());
    require(job.is_on_nodes() && (step->is_stopping() || !job.is_completing()), "step {} outlives its job", name);
    for (const pb::Share& share : step->shares()) {
      require(share.tasks() > 0, "step {} has a node with no task", name);
      for (const std::string& piece : pieces_of(share)) {
        require(given.contains(piece), "step {} has {}, and its job does not", name, piece);
        require(step->overlaps() || held.insert(piece).second, "step {} has {}, as has another", name, piece);
      }
      if (!step->overlaps() && !step->shares_memory())
        free_memory[share.node()] -= static_cast<std::int64_t>(share.memory());
      require(free_memory[share.node()] >= 0, "step {} has more memory than its job has left", name);
    }
  }
}

}  // namespace

void World::add_attendant() {
  constexpr std::array kShapes = {"",
                                  "-n1",
                                  "-n2",
                                  "-n3",
                                  "-N1",
                                  "-N2 -n2",
                                  "-n1 -c2",
                                  "-n1 --mem=100",
                                  "-n5 -O",
                                  "-w n2",
                                  "-t 1",
                                  "-n1 --gres=gpu:1",
                                  "--gpus=2",
                                  "-n2 --gpus-per-task=1",
                                  "-n1 --gres=none",
                                  "--ntasks-per-node=2",
                                  "-c1 --mem-per-cpu=60"};
  Attendant attendant{.caller = user(1000)};
  pb::Attend& call = attendant.call;
  call.set_step_key(random_() + 1);
  const std::uint32_t kind = below(5);
  if (kind < 2) {
    pb::Submit submission = submission_from(kShapes.at(below(kShapes.size())), to_time(now_));
    submission.mutable_spec()->mutable_terms()->set_ends_with(kind == 0 ? pb::Terms::FIRST_STEP : pb::Terms::COMMAND);
    const Result<pb::Submitted> answer = cluster_->submit(attendant.caller, submission);
    if (!answer) return;
    unacknowledged_[answer->id()] = 1;
    call.mutable_existing()->set_id(answer->id());
    call.set_holds_job(true);
    if (kind == 0) call.add_steps();
  } else {
    std::vector<JobSnapshot> jobs = all_jobs(*cluster_);
    std::erase_if(jobs, [](const JobSnapshot& each) { return !each.job->is_on_nodes(); });
    if (jobs.empty()) return;
    const Job& job = *jobs[below(jobs.size())].job;
    attendant.caller = user(job.owner->uid());
    call.mutable_existing()->set_id(job.record.id());
    *call.add_steps() = step_of(submission_from(kShapes.at(below(kShapes.size())), to_time(now_)).spec().request(),
                                below(3) > 0, below(5) == 0);
  }
  attendants_.push_back(std::move(attendant));
}

void World::dismiss_attendant() {
  if (attendants_.empty()) return;
  const auto gone = attendants_.begin() + below(attendants_.size());
  pb::GiveBack farewell;
  farewell.set_job(gone->call.existing().id());
  if (below(2) == 0 && gone->call.steps().empty()) static_cast<void>(cluster_->give_back(gone->caller, farewell));
  cluster_->leave(gone->caller, gone->call);
  attendants_.erase(gone);
}

// As the controller does: only those whom a Stir names, or who are new to this core, are heard.
void World::hear_attendants() {
  const std::vector<Stir> stirs = cluster_->take_stirs();
  std::erase_if(attendants_, [&](Attendant& each) {
    pb::Attend& call = each.call;
    const auto is_for_it = [&](const Stir& stir) {
      return stir.job == cluster_->attended_job(call.existing()) &&
             stir.step_key == (call.had_steps() ? call.step_key() : 0);
    };
    if (std::exchange(each.was_heard, true) && std::ranges::none_of(stirs, is_for_it)) return false;
    const Result<pb::News> news = cluster_->attend(each.caller, call);
    if (!news) cluster_->leave(each.caller, call);
    if (!news || news->has_ended()) return true;
    if (!news->has_granted() || call.steps().empty() || call.had_steps()) return false;
    const pb::Step& step = news->granted().components(0).step();
    const pb::Request& request = call.steps(0).request();
    require(!request.has_tasks() || task_count(step) == request.tasks(), "step {} has the wrong tasks",
            step_label(step.id()));
    call.set_had_steps(true);
    return false;
  });
}

// They know only what a commit has let them be told.
void World::reconnect_attendants() {
  std::erase_if(attendants_, [](const Attendant& each) { return !each.as_told; });
  for (Attendant& each : attendants_) {
    each.call = *each.as_told;
    each.was_heard = false;
  }
}

void World::abandon_unheld_jobs() {
  for (const JobId job : cluster_->jobs_to_be_held()) {
    const auto holds_it = [&](const Attendant& each) {
      return each.call.holds_job() && each.call.existing().id() == raw(job);
    };
    if (std::ranges::none_of(attendants_, holds_it)) cluster_->abandon(job);
  }
}

std::string World::check_steps(Cluster& cluster) {
  pb::ListJobs query;
  query.set_only_steps(true);
  std::string all;
  for (const JobSnapshot& each : must(cluster.snapshot_jobs(administrator(), query))) {
    if (!each.steps) continue;
    check_steps_of(*each.job, *each.steps);
    for (const StepPtr& step : *each.steps) all += step->SerializeAsString();
  }
  return all;
}

}  // namespace sluice::testing
