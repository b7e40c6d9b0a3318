#include "core/submission.h"

#include <algorithm>

#include "base/limits.h"
#include "core/admission.h"
#include "core/arrays.h"
#include "core/dependencies.h"
#include "core/life_cycle.h"
#include "core/mail.h"
#include "model/het_options.h"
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
  const auto others = static_cast<std::size_t>(call.components_size());
  TRY(check_component_count(others + 1));
  if (state.jobs.unfinished().size() + others >= state.config.max_job_count) {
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

// A job, or a component of one, that has been admitted and has no id yet.
struct Draft {
  Job job;
  pb::Details details;
  std::vector<Demand> demands;
};

Gang gang_of(const std::vector<Draft>& drafts) {
  std::vector<Gang::Member> members;
  for (const Draft& draft : drafts) members.push_back(draft.demands);
  return Gang{std::move(members)};
}

Gang::Parts estimate_alone(State& state, const Draft& draft) {
  Gang::Parts best;
  for (const Demand& demand : draft.demands) {
    std::optional<Slot> slot = state.scheduler.estimate(demand, state.now);
    if (slot && (best.empty() || slot->from < best.front().from))
      best = {{&demand, std::move(slot->allocation), slot->from}};
  }
  return best;
}

Result<> estimate_start(State& state, std::vector<Draft>& drafts, pb::Submitted& answer) {
  for (Draft& draft : drafts) {
    std::erase_if(draft.demands, [&](const Demand& demand) {
      return state.inventory().partition(demand.partition).state() != pb::Partition::UP;
    });
    answer.set_start_time(std::max(answer.start_time(), draft.job.record.terms().begin_time()));
  }
  const Gang gang = gang_of(drafts);
  const Gang::Parts parts =
      drafts.size() > 1 ? state.scheduler.estimate(gang, state.now) : estimate_alone(state, drafts.front());
  if (parts.empty()) return fail("Required node not available (down, drained or reserved)");

  std::vector<NodeId> nodes;
  for (const Gang::Part& part : parts) {
    for (const Piece& piece : part.allocation) {
      nodes.push_back(piece.node);
      answer.set_cpus(answer.cpus() + static_cast<std::uint32_t>(piece.amount.cpus));
    }
  }
  answer.set_nodes(state.inventory().fold(nodes));
  answer.set_partition(state.inventory().partition(parts.front().demand->partition).name());
  answer.set_start_time(std::max(answer.start_time(), epoch_seconds(parts.front().from)));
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

Result<Draft> draft_of(State& state, const Caller& caller, pb::JobSpec& spec, pb::Submitted& answer) {
  TRY(vet_options(spec, caller));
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

  for (std::string& hint : admitted.hints) answer.add_hints(std::move(hint));
  if (!is_safe_recipient(spec.details().mail_user()))
    answer.add_hints("--mail-user is not a mail address, so no mail will be sent");
  return Draft{std::move(job), std::move(*spec.mutable_details()), std::move(admitted.demands)};
}

Result<> check_together(const State& state, const std::vector<Draft>& drafts) {
  const Gang gang = gang_of(drafts);
  for (const LicenseUse& use : gang.licenses().licenses) {
    const pb::License& license = state.config.licenses[use.license];
    if (use.count <= license.total()) continue;
    return refuse(message::kBadLicense, format("the components need {} of {} at once, and there are {}", use.count,
                                               license.name(), license.total()));
  }
  // One that breaks a partition's limit waits to be changed, as it would on its own.
  const bool is_final = std::ranges::none_of(gang.members(), &Gang::Member::empty);
  if (!is_final || gang.fits_empty_cluster(state.scheduler.ledger())) return {};
  return refuse(message::kNoSuchNodes,
                "the components never share a node, and would not all fit even an empty cluster");
}

void join_components(std::vector<Draft>& drafts) {
  const pb::Terms first = drafts.front().job.record.terms();
  for (std::uint32_t offset = 0; offset < drafts.size(); ++offset) {
    pb::JobRecord& record = drafts[offset].job.record;
    record.mutable_het()->set_offset(offset);
    record.mutable_het()->set_size(static_cast<std::uint32_t>(drafts.size()));
    record.mutable_terms()->set_ends_with(first.ends_with());
    record.mutable_terms()->set_requeue(first.requeue());
  }
}

// Where ids wrap round, or run into one that is in use, it begins again.
Result<> number_in_a_row(State& state, std::vector<Draft>& drafts) {
  const auto round = [&] { return state.last_job_number >> 32; };
  const std::uint64_t last_round = round() + 1;
  state.number(drafts.front().job);
  for (std::uint32_t offset = 1; offset < drafts.size();) {
    pb::JobRecord& first = drafts.front().job.record;
    Job& next = drafts[offset].job;
    state.number(next);
    if (next.record.id() == first.id() + offset && next.record.id_round() == first.id_round()) {
      ++offset;
      continue;
    }
    if (round() > last_round) return fail("no {} ids in a row are free up to MaxJobId", drafts.size());
    first.set_id(next.record.id());
    first.set_id_round(next.record.id_round());
    offset = 1;
  }
  return {};
}

}  // namespace

Result<pb::Submitted> submit(State& state, const Caller& caller, pb::Submit call) {
  TRY(check_sizes(state, call));
  const bool is_het = !call.components().empty();
  if (is_het && (call.spec().has_array() || std::ranges::any_of(call.components(), &pb::JobSpec::has_array))) {
    return refuse(message::kBadArray, "a heterogeneous job cannot be an array");
  }
  std::optional<ArraySpec> array;
  if (call.spec().has_array()) {
    TRY_ASSIGN(array, parse_array(call.spec().array(), state.config));
  }

  pb::Submitted answer;
  answer.set_cluster(state.config.cluster_name);
  std::vector<Draft> drafts;
  TRY_ASSIGN(drafts.emplace_back(), draft_of(state, caller, *call.mutable_spec(), answer));
  for (pb::JobSpec& spec : *call.mutable_components()) {
    TRY_ASSIGN(drafts.emplace_back(), draft_of(state, caller, spec, answer));
  }
  if (is_het) {
    TRY(check_together(state, drafts));
    join_components(drafts);
  }
  if (call.test_only()) TRY(estimate_start(state, drafts, answer));
  TRY(number_in_a_row(state, drafts));
  answer.set_id(drafts.front().job.record.id());
  if (call.test_only()) return answer;

  const std::string script = state.contents.add(std::move(*call.mutable_script()));
  const std::string environment = state.contents.add(std::move(*call.mutable_environment()));
  for (auto& [job, details, demands] : drafts) {
    if (details.submit_dir() == details.work_dir()) details.clear_submit_dir();
    details.set_script_digest(script);
    details.set_environment_digest(environment);
    job.packed_details = std::make_shared<const std::string>(details.SerializeAsString());
    state.counts.set_submitted(state.counts.submitted() + (array ? array->indices.size() : 1));
    if (array) begin_array(state, job, *std::exchange(array, std::nullopt));
    state.to_review.add(state.save(std::move(job))->id());
  }
  return answer;
}

}  // namespace sluice
