#include "core/submission.h"

#include "base/limits.h"
#include "core/admission.h"
#include "core/arrays.h"
#include "core/dependencies.h"
#include "core/life_cycle.h"
#include "core/mail.h"
#include "model/messages.h"

namespace sluice {
namespace {

Result<> check_sizes(const State& state, const pb::Submit& call) {
  const std::size_t script_limit = std::min(state.config.max_script_bytes.value_or(kMaxScriptBytes), kMaxScriptBytes);
  if (call.script().size() > script_limit) {
    return fail("the script is {} bytes, more than the limit of {}", call.script().size(), script_limit);
  }
  // Beside the variables and arguments, an Environment holds a few numbers.
  constexpr std::size_t kOverhead = 65536;
  if (call.environment().size() > kMaxEnvironmentBytes + kOverhead) {
    return fail("the environment is {} bytes, more than the limit of {}", call.environment().size(),
                kMaxEnvironmentBytes);
  }
  if (state.jobs.unfinished().size() >= state.config.max_job_count) {
    return fail("Resource temporarily unavailable: the queue is full at {} jobs (MaxJobCount)",
                state.config.max_job_count);
  }
  return {};
}

pb::Owner owner_of(const Caller& caller, const pb::Owner& asked) {
  pb::Owner owner;
  owner.set_uid(caller.uid);
  owner.set_gid(caller.gid);
  owner.set_user(caller.user);
  owner.set_group(caller.group);
  if (!asked.account().empty()) owner.set_account(asked.account());
  if (!asked.qos().empty()) owner.set_qos(asked.qos());
  return owner;
}

Result<> estimate_start(State& state, const Admitted& admitted, const Job& job, pb::Submitted& answer) {
  std::optional<Slot> best;
  for (const Demand& demand : admitted.demands) {
    const pb::Partition& partition = state.inventory().partition(demand.partition);
    if (partition.state() != pb::Partition::UP) continue;
    std::optional<Slot> slot = state.scheduler.estimate(demand, state.now);
    if (!slot || (best && best->from <= slot->from)) continue;
    best = std::move(slot);
    answer.set_partition(partition.name());
  }
  if (!best) return fail("Required node not available (down, drained or reserved)");

  std::vector<NodeId> nodes;
  for (const Piece& piece : best->allocation) {
    nodes.push_back(piece.node);
    answer.set_cpus(answer.cpus() + static_cast<std::uint32_t>(piece.amount.cpus));
  }
  answer.set_nodes(state.inventory().fold(nodes));
  answer.set_start_time(std::max(epoch_seconds(best->from), job.record.terms().begin_time()));
  return {};
}

void take_terms(const State& state, pb::JobSpec& spec, pb::JobRecord& record) {
  pb::Terms& terms = *record.mutable_terms();
  terms = std::move(*spec.mutable_terms());
  if (!terms.has_requeue()) terms.set_requeue(state.config.job_requeue);
  if (!terms.has_kill_on_invalid_dependency() && state.config.kill_invalid_dependencies)
    terms.set_kill_on_invalid_dependency(true);
  if (spec.hold() || (terms.has_fixed_priority() && terms.fixed_priority() == 0)) record.set_hold(pb::REASON_HELD_USER);
  if (terms.fixed_priority() == 0) terms.clear_fixed_priority();
}

}  // namespace

Result<pb::Submitted> submit(State& state, const Caller& caller, pb::Submit call) {
  pb::JobSpec& spec = *call.mutable_spec();
  TRY(check_sizes(state, call));
  TRY(vet_options(spec, caller));
  std::optional<ArraySpec> array;
  if (spec.has_array()) {
    TRY_ASSIGN(array, parse_array(spec.array(), state.config));
  }
  pb::Owner owner = owner_of(caller, spec.owner());
  TRY_ASSIGN(Admitted admitted, admit(state, std::move(*spec.mutable_request()), owner, caller));
  TRY_ASSIGN(pb::Dependencies dependencies, parse_dependencies(state, spec.dependency(), std::nullopt));

  Job job{.request = state.requests.intern(admitted.request), .owner = state.owners.intern(owner)};
  take_terms(state, spec, job.record);
  job.record.set_submit_time(epoch_seconds(state.now));
  if (!dependencies.conditions().empty()) *job.record.mutable_dependencies() = std::move(dependencies);
  if (latest_start(job) < std::max(state.now, to_time(job.record.terms().begin_time()))) {
    return refuse(message::kBadTimeLimit, "the job could not end by its deadline");
  }

  pb::Submitted answer;
  answer.set_cluster(state.config.cluster_name);
  for (std::string& hint : admitted.hints) answer.add_hints(std::move(hint));
  if (!is_safe_recipient(spec.details().mail_user()))
    answer.add_hints("--mail-user is not a mail address, so no mail will be sent");
  if (call.test_only()) TRY(estimate_start(state, admitted, job, answer));
  state.number(job);
  answer.set_id(job.record.id());
  if (call.test_only()) return answer;

  pb::Details& details = *spec.mutable_details();
  if (details.submit_dir() == details.work_dir()) details.clear_submit_dir();
  details.set_script_digest(state.contents.add(std::move(*call.mutable_script())));
  details.set_environment_digest(state.contents.add(std::move(*call.mutable_environment())));
  job.packed_details = std::make_shared<const std::string>(details.SerializeAsString());
  if (array) begin_array(state, job, std::move(*array));
  state.to_review.add(state.save(std::move(job))->id());
  return answer;
}

}  // namespace sluice
