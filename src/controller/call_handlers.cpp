// One function for each kind of call.
#include <unistd.h>

#include "base/text.h"
#include "base/time_text.h"
#include "controller/calls.h"
#include "daemon/log.h"
#include "daemon/presence.h"
#include "model/listed_steps.h"
#include "model/messages.h"
#include "store/history.h"

namespace sluice {
namespace {

// The commands are linked statically and cannot look names up themselves.
Result<> resolve_users(pb::JobFilter& filter) {
  for (const std::string& name : filter.users()) {
    std::optional<std::uint32_t> uid = Users::uid_named(name);
    if (!uid) uid = parse_number<std::uint32_t>(name);
    if (!uid) return fail("{}{}", message::kUnknownUser, name);
    filter.add_uids(*uid);
  }
  filter.clear_users();
  return {};
}

// With PrivateData=jobs. A uid that nobody has stands for "no one", since an empty list means everyone.
void keep_to_own_jobs(pb::JobFilter& filter, std::uint32_t uid) {
  const bool includes_own = filter.uids().empty() || std::ranges::find(filter.uids(), uid) != filter.uids().end();
  filter.clear_uids();
  filter.add_uids(includes_own ? uid : UINT32_MAX);
}

// For a job that has ended and been forgotten while its `sbatch --wait` was waiting for a restart.
Result<std::optional<std::uint32_t>> stored_exit_status(Database& database, const Caller& caller, JobId id) {
  pb::ListJobs query;
  query.mutable_filter()->add_jobs()->set_id(raw(id));
  query.mutable_filter()->add_uids(caller.uid);
  TRY_ASSIGN(HistoryCursor history, HistoryCursor::open(database, query));
  std::optional<std::uint32_t> worst;
  while (true) {
    TRY_ASSIGN(const JobPtr job, history.next());
    if (!job || !job->has_ended()) break;
    worst = std::max(worst.value_or(0), job->wait_status());
  }
  if (!worst) return refuse(message::kBadJobId);
  return worst;
}

}  // namespace

Calls::Answer Calls::ping(Request& request) {
  pb::Reply reply;
  pb::Pong& pong = *reply.mutable_pong();
  pong.set_cluster(cluster_.as_is().config().cluster_name);
  pong.set_host(short_host_name());
  pong.set_pid(static_cast<std::uint32_t>(::getpid()));
  if (!request.call.ping().await_nodes() || !cluster_.check_writable()) return reply;
  conditions_[request.id] = {[](const Cluster& cluster) { return cluster.all_nodes_respond(); }, std::move(reply)};
  check_conditions();
  return std::nullopt;
}

Result<pb::Reply> Calls::admit_job(const Caller& caller, pb::Submit call) {
  TRY(cluster_.check_room_for_job(call.script().size() + call.environment().size()));
  pb::Reply reply;
  TRY_ASSIGN(*reply.mutable_submitted(), cluster_.for_events().submit(caller, std::move(call)));
  return reply;
}

Calls::Answer Calls::submit(Request& request) {
  return admit_job(request.caller, std::move(*request.call.mutable_submit()));
}

// A repeat of a call that submitted is answered from its receipt, and the caller then attends the job by its id.
Calls::Answer Calls::attend(Request& request) {
  pb::Attend& call = *request.call.mutable_attend();
  if (!call.steps().empty() && call.step_key() == 0) return fail("the request is malformed");
  if (call.has_submit()) {
    if (call.submit().test_only() || call.submit().spec().has_array()) return fail("the request is malformed");
    TRY_ASSIGN(pb::Reply reply, admit_job(request.caller, std::move(*call.mutable_submit())));
    call.mutable_existing()->set_id(reply.submitted().id());
    Receipt receipt{request.caller.uid, request.call.key(), reply.SerializeAsString()};
    reply.set_more(true);
    cluster_.when_durable(
        [this, id = request.id, reply](const Result<>& stored) {
          if (stored) callers_.tell(id, reply);
        },
        std::move(receipt));
  }
  attendants_.add(request.id, std::move(request.caller), std::move(call));
  return std::nullopt;
}

Calls::Answer Calls::give_back(Request& request) {
  TRY(cluster_.for_events().give_back(request.caller, request.call.give_back()));
  return pb::Reply{};
}

Calls::Answer Calls::find_step(Request& request) {
  pb::Reply reply;
  TRY_ASSIGN(*reply.mutable_step(), cluster_.settled().find_step(request.caller, request.call.find_step().step()));
  return reply;
}

Calls::Answer Calls::await_job(Request& request) {
  const JobId job{request.call.await_job().id()};
  // An ending that is still to be stored may yet be undone, so it is looked for again afterwards.
  cluster_.when_durable([this, job, id = request.id, caller = request.caller](const Result<>& /*stored*/) {
    Result<std::optional<std::uint32_t>> status = cluster_.for_events().exit_status(caller, job);
    if (!status && status.error().message == message::kBadJobId) status = stored_exit_status(reader_, caller, job);
    if (!status) return callers_.answer(id, Failure{status.error()});
    waiters_.emplace(job, id);
    awaited_[id] = job;
    if (!*status) return;
    cluster_.when_durable([this, ending = Ending{job, **status}](const Result<>& stored) {
      if (stored) announce({ending});
    });
  });
  return std::nullopt;
}

Calls::Answer Calls::change_jobs(Request& request) {
  pb::ChangeJobs& call = *request.call.mutable_change_jobs();
  TRY(resolve_users(*call.mutable_filter()));
  pb::Reply reply;
  TRY_ASSIGN(*reply.mutable_jobs_changed(), cluster_.settled().change_jobs(request.caller, call));
  return reply;
}

Calls::Answer Calls::list_jobs(Request& request) {
  pb::ListJobs& query = *request.call.mutable_list_jobs();
  const Caller& caller = request.caller;
  TRY(resolve_users(*query.mutable_filter()));
  const Config& config = cluster_.as_is().config();
  ListingContext context{to_time(wall_clock()), config.cluster_name, caller.uid,
                         caller.level == AdminLevel::kAdministrator};

  if (query.has_history()) {
    if (config.private_jobs && !caller.is_operator()) keep_to_own_jobs(*query.mutable_filter(), caller.uid);
    // Whatever squeue has shown, sacct shows too.
    cluster_.when_durable([this, id = request.id, query = std::move(query), context](const Result<>& /*stored*/) {
      if (const auto link = callers_.take(id)) listings_.send_history(*link, query, context);
    });
    return std::nullopt;
  }
  TRY_ASSIGN(std::vector<JobSnapshot> jobs, cluster_.settled().snapshot_jobs(caller, query));
  if (query.measure()) return list_measured(request, std::move(context), std::move(jobs));
  if (const auto link = callers_.take(request.id))
    listings_.send_queue(*link, std::move(query), std::move(context), std::move(jobs));
  return std::nullopt;
}

Calls::Answer Calls::list_measured(Request& request, ListingContext context, std::vector<JobSnapshot> jobs) {
  pb::ListJobs& query = *request.call.mutable_list_jobs();
  const auto is_own = [&](const JobSnapshot& each) { return request.caller.acts_for(*each.job->owner); };
  if (!std::ranges::all_of(jobs, is_own))
    return refuse(message::kAccessDenied, "only a job's owner and operators may measure it");
  choose_steps(query, jobs);

  Measurements::Done list = [this, id = request.id, query = std::move(query),
                             context = std::move(context)](std::vector<JobSnapshot> measured) {
    if (const auto link = callers_.take(id)) listings_.send_queue(*link, query, context, std::move(measured));
  };
  // A node hears of a step only once that is stored.
  cluster_.when_durable([this, jobs = std::move(jobs), list = std::move(list)](const Result<>& /*stored*/) {
    measurements_.measure(jobs, list);
  });
  return std::nullopt;
}

Calls::Answer Calls::get_statistics(Request& request) {
  const bool resets = request.call.get_statistics().reset();
  if (resets && !request.caller.is_operator())
    return refuse(message::kAccessDenied, "only an operator may reset the counts");
  pb::Reply reply;
  *reply.mutable_statistics() = cluster_.settled().statistics(resets);
  reply.mutable_statistics()->set_threads(static_cast<std::uint32_t>(listings_.thread_count()) + 1);
  return reply;
}

Calls::Answer Calls::get_script(Request& request) {
  TRY_ASSIGN(const std::string digest,
             cluster_.settled().script_digest(request.caller, request.call.get_script().job()));
  TRY_ASSIGN(std::optional<std::string> script, find_content(reader_, digest));
  if (!script) return refuse(message::kBadJobId);
  pb::Reply reply;
  reply.set_script(std::move(*script));
  return reply;
}

Calls::Answer Calls::get_cluster(Request& request) {
  // Each part is far below the limit on a message.
  constexpr int kNodesInAPart = 2000;
  pb::Reply reply;
  *reply.mutable_cluster() = cluster_.settled().view(request.caller);
  if (reply.cluster().nodes_size() <= kNodesInAPart) return reply;

  const auto link = callers_.take(request.id);
  auto nodes = std::move(*reply.mutable_cluster()->mutable_nodes());
  reply.mutable_cluster()->clear_nodes();
  for (int index = 0; link && index < nodes.size(); ++index) {
    *reply.mutable_cluster()->add_nodes() = std::move(nodes[index]);
    reply.set_more(index + 1 < nodes.size());
    if (reply.more() && reply.cluster().nodes_size() < kNodesInAPart) continue;
    link->queue(reply);
    reply.Clear();
  }
  if (link) link->close_when_sent();
  return std::nullopt;
}

Calls::Answer Calls::update_nodes(Request& request) {
  const pb::UpdateNodes& call = request.call.update_nodes();
  TRY(cluster_.settled().update_nodes(request.caller, call));
  log_info("{} changed {}{}{}", request.caller.user, call.nodes(), call.values().has_reason() ? ": " : "",
           call.values().reason());
  return pb::Reply{};
}

Calls::Answer Calls::get_config(Request& /*request*/) {
  pb::Reply reply;
  for (const pb::Setting& setting : cluster_.as_is().config().listing)
    *reply.mutable_config()->add_settings() = setting;
  pb::Setting& boot_time = *reply.mutable_config()->add_settings();
  boot_time.set_key("BOOT_TIME");
  boot_time.set_value(format_time(started_));
  return reply;
}

Calls::Answer Calls::reconfigure(Request& request) {
  TRY_ASSIGN(std::shared_ptr<const Config> config, load_config_());
  TRY(cluster_.load(std::move(config)));
  log_info("{} had the configuration read again", request.caller.user);
  return answer_when_registered(request.id, {});
}

Calls::Answer Calls::edit_partition(Request& request) {
  const pb::EditPartition& call = request.call.edit_partition();
  pb::Reply reply;
  TRY_ASSIGN(*reply.mutable_partition_edited(), cluster_.settled().edit_partition(call));
  cluster_.when_durable([](const Result<>& /*stored*/) {}, receipt_for(request, reply));
  TRY(cluster_.reload());
  std::string settings;
  for (const pb::Setting& setting : call.settings()) settings += format(" {}={}", setting.key(), setting.value());
  log_info("{} had partition {} {}d{}{}", request.caller.user, call.name(),
           to_lower(pb::EditPartition::Verb_Name(call.verb())), settings.empty() ? "" : ":", settings);
  return answer_when_registered(request.id, std::move(reply));
}

Calls::Answer Calls::manage_accounts(Request& request) {
  pb::Reply reply;
  TRY_ASSIGN(*reply.mutable_accounts(),
             cluster_.for_events().manage_accounts(request.caller, request.call.manage_accounts()));
  reply.mutable_accounts()->set_caller(request.caller.user);
  return reply;
}

Calls::Answer Calls::stop_jobs(Request& request) {
  TRY(cluster_.check_writable());
  pb::Reply reply;
  *reply.mutable_jobs_stopped() = cluster_.settled().stop_jobs();
  conditions_[request.id] = {[](const Cluster& cluster) { return !cluster.has_jobs_on_responding_nodes(); },
                             std::move(reply)};
  is_stopping_ = true;
  check_conditions();
  return std::nullopt;
}

}  // namespace sluice
