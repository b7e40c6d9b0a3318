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
  listen_for(id, attendant, job, 0);
  due_.insert(id);
}

void Attendants::listen_for(CallId id, Attendant& attendant, JobId job, std::uint64_t step_key) {
  interests_.erase(attendant.interest);
  interests_.insert(attendant.interest = {job, step_key, id});
}

void Attendants::leave(CallId id) {
  const auto gone = attendants_.extract(id);
  if (!gone) return;
  interests_.erase(gone.mapped().interest);
  cluster_.for_events().leave(gone.mapped().caller, gone.mapped().call);
}

void Attendants::dismiss(CallId id, const Result<pb::Reply>& last_word) {
  // A job that is of no use without its step must not stay.
  if (!last_word) leave(id);
  if (const auto gone = attendants_.extract(id)) interests_.erase(gone.mapped().interest);
  callers_.answer(id, last_word);
}

void Attendants::review(Cluster& cluster) {
  for (const Stir& stir : cluster.take_stirs()) {
    for (auto each = interests_.lower_bound({stir.job, stir.step_key, CallId{}});
         each != interests_.end() && std::get<0>(*each) == stir.job && std::get<1>(*each) == stir.step_key; ++each)
      due_.insert(std::get<CallId>(*each));
  }
  std::set<std::string> waiting_shapes;
  for (const CallId id : std::exchange(due_, {})) {
    const auto found = attendants_.find(id);
    if (found == attendants_.end()) continue;
    const Attendant& attendant = found->second;
    if (attendant.last_told == pb::News::kStepWaits && waiting_shapes.contains(shape_of(attendant.call))) continue;
    Result<pb::News> news = cluster.attend(attendant.caller, attendant.call);
    if (news && news->has_step_waits()) waiting_shapes.insert(shape_of(attendant.call));
    tell(id, std::move(news));
  }
}

void Attendants::tell(CallId id, Result<pb::News> news) {
  Attendant& attendant = attendants_.at(id);
  if (news && std::exchange(attendant.last_told, news->kind_case()) == news->kind_case()) return;
  // srun waits for this only so that the next command finds the steps ended. Their nodes keep the results until they
  // are stored, so nothing is lost if they never are.
  if (news && news->has_ended() && attendant.call.had_steps()) return dismiss(id, reply_with(std::move(*news)));
  if (news && news->has_granted() && !attendant.call.steps().empty()) {
    attendant.call.set_had_steps(true);
    listen_for(id, attendant, std::get<JobId>(attendant.interest), attendant.call.step_key());
  }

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
    if (attendant.call.holds_job()) held.insert(std::get<JobId>(attendant.interest));
  }
  Cluster& cluster = cluster_.for_events();
  for (const JobId job : cluster.jobs_to_be_held()) {
    if (!held.contains(job)) cluster.abandon(job);
  }
}

}  // namespace sluice
