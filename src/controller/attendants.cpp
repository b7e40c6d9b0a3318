#include "controller/attendants.h"

namespace sluice {
namespace {

// How long srun and salloc have to come back after a restart, unless InactiveLimit says.
constexpr Seconds kUsualGrace{60};

// Steps with equal shapes wait for the same things.
std::string shape_of(const pb::Attend& call) {
  std::string shape = call.existing().SerializeAsString();
  for (pb::StepRequest asked : call.steps()) {
    shape += asked.step().overlaps() ? '+' : '-';
    asked.clear_step();
    shape += asked.SerializeAsString();
  }
  return shape;
}

pb::Reply reply_with(pb::News news) {
  pb::Reply reply;
  reply.set_more(!news.has_ended());
  *reply.mutable_news() = std::move(news);
  return reply;
}

}  // namespace

Attendants::Attendants(EventLoop& loop, DurableCluster& cluster, Callers& callers)
    : cluster_{cluster}, callers_{callers}, grace_{loop, [this] { end_unheld_jobs(); }} {}

void Attendants::add(CallId id, Caller caller, pb::Attend call) {
  const JobId job = cluster_.for_events().attended_job(call.existing());
  Attendant& attendant = attendants_[id] = {std::move(caller), std::move(call)};
  listen_for(attendant, {.job = job, .caller = id});
  due_.insert(id);
}

void Attendants::listen_for(Attendant& attendant, Interest interest) {
  drop(attendant.interest);
  interests_.insert(attendant.interest = std::move(interest));
}

// The next in its line may have better luck, or the same.
void Attendants::drop(const Interest& interest) {
  const auto found = interests_.find(interest);
  if (found == interests_.end()) return;
  const auto next = interests_.erase(found);
  if (!interest.shape.empty() && next != interests_.end() && next->shape == interest.shape) due_.insert(next->caller);
}

void Attendants::wake(const Stir& stir) {
  for (auto each = interests_.lower_bound({stir.job, stir.step_key});
       each != interests_.end() && each->job == stir.job && each->step_key == stir.step_key;) {
    due_.insert(each->caller);
    each =
        each->shape.empty() ? std::next(each) : interests_.upper_bound({stir.job, 0, each->shape, CallId{UINT64_MAX}});
  }
}

void Attendants::leave(CallId id) {
  const auto gone = attendants_.extract(id);
  if (!gone) return;
  drop(gone.mapped().interest);
  cluster_.for_events().leave(gone.mapped().caller, gone.mapped().call);
}

void Attendants::dismiss(CallId id, const Result<pb::Reply>& last_word) {
  // A job that is of no use without its step must not stay.
  if (!last_word) leave(id);
  if (const auto gone = attendants_.extract(id)) drop(gone.mapped().interest);
  callers_.answer(id, last_word);
}

void Attendants::review(Cluster& cluster) {
  for (const Stir& stir : cluster.take_stirs()) wake(stir);
  while (!due_.empty()) {
    const auto found = attendants_.find(due_.extract(due_.begin()).value());
    if (found != attendants_.end()) tell(found->first, cluster.attend(found->second.caller, found->second.call));
  }
}

void Attendants::tell(CallId id, Result<pb::News> news) {
  Attendant& attendant = attendants_.at(id);
  const JobId job = attendant.interest.job;
  if (news && std::exchange(attendant.last_told, news->kind_case()) == news->kind_case()) return;
  // srun waits for this only so that the next command finds the steps ended. Their nodes keep the results until they
  // are stored, so nothing is lost if they never are.
  if (news && news->has_ended() && attendant.call.had_steps()) return dismiss(id, reply_with(std::move(*news)));
  if (news && news->has_granted() && !attendant.call.steps().empty()) {
    attendant.call.set_had_steps(true);
    listen_for(attendant, {.job = job, .step_key = attendant.call.step_key(), .caller = id});
  }
  if (news && news->has_step_waits())
    listen_for(attendant, {.job = job, .shape = shape_of(attendant.call), .caller = id});
  // Its answer is settled, so it keeps nobody waiting.
  if (!news || news->has_ended()) drop(attendant.interest);

  cluster_.when_durable([this, id, news = std::move(news)](const Result<>& stored) mutable {
    if (!attendants_.contains(id)) return;
    if (!stored || !news) return dismiss(id, Failure{stored ? news.error() : stored.error()});
    if (news->has_ended()) return dismiss(id, reply_with(std::move(*news)));

    callers_.tell(id, reply_with(std::move(*news)));
  });
}

void Attendants::begin_afresh() {
  for (const auto& [id, attendant] : attendants_) due_.insert(id);
  const Seconds limit = cluster_.as_is().config().inactive_limit;
  grace_.set(limit > Seconds{0} ? limit : kUsualGrace);
}

void Attendants::end_unheld_jobs() {
  std::set<JobId> held;
  for (const auto& [id, attendant] : attendants_) {
    if (attendant.call.holds_job()) held.insert(attendant.interest.job);
  }
  Cluster& cluster = cluster_.for_events();
  for (const JobId job : cluster.jobs_to_be_held()) {
    if (!held.contains(job)) cluster.abandon(job);
  }
}

}  // namespace sluice
