// The way of every call: who makes it, whether they may, and when its answer can go out.
#include "controller/calls.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "controller/call_times.h"
#include "daemon/log.h"
#include "model/messages.h"

namespace sluice {

struct Calls::Rule {
  pb::Call::KindCase kind;
  std::string_view name;
  AdminLevel least_level;
  Answer (Calls::*handle)(Request&);
  bool changes = false;
};

// A call that has no row is refused. What a caller may do to each job or account is for the core to say.
const Calls::Rule* Calls::rule_for(const pb::Call& call) {
  using enum AdminLevel;
  static constexpr auto kRules = std::to_array<Rule>({
      {pb::Call::kPing, "ping", kNone, &Calls::ping},
      {pb::Call::kSubmit, "submit", kNone, &Calls::submit, true},
      {pb::Call::kAwaitJob, "await job", kNone, &Calls::await_job},
      {pb::Call::kAttend, "attend", kNone, &Calls::attend, true},
      {pb::Call::kGiveBack, "give back", kNone, &Calls::give_back, true},
      {pb::Call::kFindStep, "find step", kNone, &Calls::find_step},
      {pb::Call::kChangeJobs, "change jobs", kNone, &Calls::change_jobs, true},
      {pb::Call::kListJobs, "list jobs", kNone, &Calls::list_jobs},
      {pb::Call::kGetScript, "get script", kNone, &Calls::get_script},
      {pb::Call::kGetCluster, "get cluster", kNone, &Calls::get_cluster},
      {pb::Call::kUpdateNodes, "update nodes", kAdministrator, &Calls::update_nodes, true},
      {pb::Call::kEditPartition, "edit partition", kAdministrator, &Calls::edit_partition, true},
      {pb::Call::kGetStatistics, "get statistics", kNone, &Calls::get_statistics},
      {pb::Call::kGetConfig, "get config", kNone, &Calls::get_config},
      {pb::Call::kReconfigure, "reconfigure", kAdministrator, &Calls::reconfigure},
      {pb::Call::kManageAccounts, "manage accounts", kNone, &Calls::manage_accounts, true},
      {pb::Call::kStopJobs, "stop jobs", kAdministrator, &Calls::stop_jobs},
  });
  const auto* rule = std::ranges::find(kRules, call.kind_case(), &Rule::kind);
  return rule == kRules.end() ? nullptr : rule;
}

Calls::Calls(EventLoop& loop, DurableCluster& cluster, Measurements& measurements, Database reader,
             std::string store_path, ConfigLoader load_config)
    : loop_{loop},
      cluster_{cluster},
      measurements_{measurements},
      reader_{std::move(reader)},
      load_config_{std::move(load_config)},
      callers_{loop,
               {.on_call = [this](CallId id, const Peer& peer, pb::Call call) { receive(id, peer, std::move(call)); },
                .on_gone = [this](CallId id) { forget_waiter(id); }}},
      attendants_{loop, cluster, callers_},
      listings_{loop, std::move(store_path)},
      registration_grace_{loop, [this] { end_registration_grace(); }} {}

Caller Calls::identify(const Peer& peer) {
  const Config& config = cluster_.as_is().config();
  const User user = users_.user(peer.uid);
  Caller caller{.uid = peer.uid, .gid = peer.gid, .user = user.name, .group = users_.group_name(peer.gid)};
  if (std::ranges::any_of(config.partitions, [](const pb::Partition& each) { return !each.allow_groups().empty(); })) {
    for (const std::uint32_t gid : user.groups) caller.groups.push_back(users_.group_name(gid));
  }
  const bool rules = peer.uid == ::geteuid() || caller.user == config.administrator;
  caller.level = rules ? AdminLevel::kAdministrator : cluster_.as_is().admin_level(caller.user);
  return caller;
}

void Calls::receive(CallId id, const Peer& peer, pb::Call call) {
  const Rule* rule = rule_for(call);
  if (rule == nullptr)
    return callers_.answer(id, fail("the controller does not know this request; is it an older release?"));
  Request request{id, identify(peer), std::move(call)};
  log_at(LogLevel::kTrace, "{} by {}", rule->name, request.caller.user);
  if (request.caller.level < rule->least_level) {
    return callers_.answer(id, refuse(message::kAccessDenied, "only an administrator may do this"));
  }
  if (!rule->changes || !request.call.is_repeat()) return dispatch(request, *rule);

  cluster_.when_durable([this, rule, request = std::move(request)](const Result<>& /*stored*/) mutable {
    const auto receipt = find_receipt(reader_, request.caller.uid, request.call.key());
    if (!receipt) return callers_.answer(request.id, Failure{receipt.error()});
    if (!*receipt) return dispatch(request, *rule);
    pb::Reply reply;
    reply.ParseFromString(**receipt);
    callers_.answer(request.id, reply);
  });
}

void Calls::dispatch(Request& request, const Rule& rule) {
  const bool changes =
      rule.changes && (!request.call.has_manage_accounts() || is_change(request.call.manage_accounts()));
  if (Result<> writable = cluster_.check_writable(); changes && !writable)
    return callers_.answer(request.id, Failure{writable.error()});
  const auto start = std::chrono::steady_clock::now();
  Answer answer = (this->*rule.handle)(request);
  count_call(cluster_.counts(), static_cast<std::uint32_t>(rule.kind), rule.name, request.caller,
             microseconds_since(start));
  if (answer && !*answer) return;
  Result<pb::Reply> reply = answer ? Result<pb::Reply>{std::move(**answer)} : Failure{std::move(answer.error())};
  if (!changes) return callers_.answer(request.id, reply);

  // A refusal waits too: the call may have been carried out in part.
  std::optional<Receipt> receipt = reply ? receipt_for(request, *reply) : std::nullopt;
  cluster_.when_durable([this, id = request.id, reply = std::move(reply)](
                            const Result<>& stored) { callers_.answer(id, stored ? reply : Failure{stored.error()}); },
                        std::move(receipt));
}

std::optional<Receipt> Calls::receipt_for(const Request& request, const pb::Reply& reply) {
  if (request.call.key() == 0) return std::nullopt;
  return Receipt{request.caller.uid, request.call.key(), reply.SerializeAsString()};
}

void Calls::forget_waiter(CallId id) {
  attendants_.leave(id);
  conditions_.erase(id);
  if (const auto awaited = awaited_.extract(id)) waiters_.erase({awaited.mapped(), id});
}

// Agents register with a new core at once, and the caller should not find their nodes missing. A dead one never will.
Calls::Answer Calls::answer_when_registered(CallId id, pb::Reply reply) {
  conditions_[id] = {[](const Cluster& cluster) { return cluster.all_nodes_respond(); }, std::move(reply)};
  registration_grace_.set(std::chrono::milliseconds{300});
  reconfiguring_.push_back(id);
  check_conditions();
  return std::nullopt;
}

void Calls::end_registration_grace() {
  for (const CallId id : std::exchange(reconfiguring_, {})) {
    if (const auto waiting = conditions_.extract(id)) callers_.answer(id, waiting.mapped().reply);
  }
}

void Calls::announce(const std::vector<Ending>& endings) {
  for (const Ending& ending : endings) {
    for (auto waiter = waiters_.lower_bound({ending.job, CallId{}});
         waiter != waiters_.end() && waiter->first == ending.job;) {
      pb::Reply reply;
      reply.mutable_job_ended()->set_exit_status(ending.exit_status);
      callers_.answer(waiter->second, reply);
      awaited_.erase(waiter->second);
      waiter = waiters_.erase(waiter);
    }
  }
}

void Calls::check_conditions() {
  std::erase_if(conditions_, [&](const auto& entry) {
    if (!entry.second.holds(cluster_.as_is())) return false;
    cluster_.when_durable(
        [this, entry](const Result<>& /*stored*/) { callers_.answer(entry.first, entry.second.reply); });
    return true;
  });
  // Even if `sluice down` has been interrupted: a controller that starts nothing must not stay.
  if (is_stopping_ && !cluster_.as_is().has_jobs_on_responding_nodes()) {
    is_stopping_ = false;
    cluster_.when_durable([this](const Result<>& /*stored*/) { loop_.stop(); });
  }
}

}  // namespace sluice
