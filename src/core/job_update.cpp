// `scontrol update job`: which options may change, when, and by whom.
#include "core/admission.h"
#include "core/dependencies.h"
#include "core/job_commands.h"
#include "model/gres.h"
#include "model/messages.h"

namespace sluice {
namespace {

Result<std::optional<Seconds>> new_time_limit(const State& state, const pb::JobUpdate& update, const Job& job) {
  if (update.has_end_time()) {
    if (!job.is_on_nodes()) return refuse(message::kJobPending, "only a running job has an end time to change");
    if (to_time(update.end_time()) < state.now || to_time(update.end_time()) >= kNever)
      return refuse(message::kBadTimeLimit);
    return std::max(job.elapsed(state.now) + (to_time(update.end_time()) - state.now), Seconds{1});
  }
  if (update.has_time_limit_change()) {
    const Seconds change{std::clamp(update.time_limit_change(), -kUnlimited.count(), kUnlimited.count())};
    if (job.time_limit() >= kUnlimited || job.time_limit() + change <= Seconds{0})
      return refuse(message::kBadTimeLimit);
    return std::min(job.time_limit() + change, kUnlimited);
  }
  if (!update.spec().request().has_time_limit()) return std::nullopt;
  const Seconds limit{update.spec().request().time_limit()};
  if (limit < Seconds{0}) return refuse(message::kBadTimeLimit);
  return limit == Seconds{0} ? kUnlimited : std::min(limit, kUnlimited);
}

bool names_files(const pb::Details& details) {
  return details.has_work_dir() || details.has_input() || details.has_output() || details.has_error();
}

bool changes_only_what_a_started_job_can(const pb::JobSpec& spec) {
  pb::Request request = spec.request();
  request.clear_time_limit();
  const pb::Details& details = spec.details();
  return request.ByteSizeLong() == 0 && !spec.has_owner() && !spec.has_dependency() && !spec.terms().has_begin_time() &&
         !names_files(details) && !details.has_warning() && !details.has_wckey();
}

Result<> change_request(State& state, const Caller& caller, const pb::JobSpec& spec, Job& job) {
  pb::Request request = *job.request;
  make_way_for_gres(request, spec.request());
  if (spec.request().has_cpus_per_task()) request.clear_cpus_per_gpu();
  if (spec.request().has_cpus_per_gpu()) request.clear_cpus_per_task();
  request.MergeFrom(spec.request());
  // A limit that the job has been seen to have stays with it in another partition, as in Slurm.
  if (spec.request().has_time_limit() || spec.request().has_partitions()) request.clear_time_limit_is_default();
  if (spec.request().memory_case() != pb::Request::MEMORY_NOT_SET) request.clear_memory_is_default();
  if (spec.request().has_min_nodes() && !spec.request().has_max_nodes()) request.clear_max_nodes();

  pb::Owner owner = *job.owner;
  if (spec.owner().has_account()) owner.set_account(spec.owner().account());
  if (spec.owner().has_qos()) owner.set_qos(spec.owner().qos());
  TRY_ASSIGN(const Admitted admitted, admit(state, std::move(request), owner, caller));
  job.request = state.requests.intern(admitted.request);
  job.owner = state.owners.intern(owner);
  return {};
}

void change_terms(const Caller& caller, const pb::JobSpec& spec, pb::JobRecord& record) {
  const pb::Terms& terms = spec.terms();
  record.mutable_terms()->MergeFrom(terms);
  if (terms.has_begin_time()) record.clear_eligible_time();
  if (terms.fixed_priority() > 0) record.clear_hold();
  if (terms.has_fixed_priority() && terms.fixed_priority() == 0) {
    record.mutable_terms()->clear_fixed_priority();
    if (record.hold() != pb::REASON_HELD_ADMIN)
      record.set_hold(caller.is_operator() ? pb::REASON_HELD_ADMIN : pb::REASON_HELD_USER);
  }
}

void change_details(pb::Details changes, Job& job) {
  // How the job was submitted is a matter of record.
  changes.clear_command();
  changes.clear_submit_dir();
  changes.clear_submit_host();
  changes.clear_submit_session();
  changes.clear_submit_line();
  pb::Details details = job.details();
  if (changes.has_work_dir() && !details.has_submit_dir()) details.set_submit_dir(details.work_dir());
  details.MergeFrom(changes);
  job.packed_details = std::make_shared<const std::string>(details.SerializeAsString());
}

}  // namespace

Result<> apply_update(State& state, const Caller& caller, pb::JobUpdate update, Job& job) {
  pb::JobSpec& spec = *update.mutable_spec();
  TRY(vet_options(spec, caller));
  if (spec.terms().has_ends_with()) return refuse(message::kDisabled, "what a job ends with cannot be changed");
  if (update.has_cpus()) {
    // CPUs come by the task.
    const std::uint32_t each =
        std::max((spec.request().has_cpus_per_task() ? spec.request() : *job.request).cpus_per_task(), 1U);
    if (!spec.request().has_tasks()) spec.mutable_request()->set_tasks((std::max(update.cpus(), 1U) - 1) / each + 1);
  }
  if (!job.is_pending() && !changes_only_what_a_started_job_can(spec)) return refuse(message::kJobNotPending);

  if (names_files(spec.details()) && !caller.is_trusted_by(*job.owner))
    return refuse(message::kAccessDenied, "only the owner or an administrator may change a job's files");

  TRY_ASSIGN(const std::optional<Seconds> limit, new_time_limit(state, update, job));
  if (limit && job.is_on_nodes()) {
    if (*limit > job.time_limit() && !caller.is_operator()) {
      return refuse(message::kAccessDenied, "only an operator may give a running job more time");
    }
    job.record.mutable_run()->set_time_limit(limit->count());
  } else if (limit) {
    spec.mutable_request()->set_time_limit(limit->count());
  }
  if (job.is_pending() && (spec.has_request() || spec.has_owner())) TRY(change_request(state, caller, spec, job));
  if (spec.has_dependency()) {
    TRY_ASSIGN(*job.record.mutable_dependencies(), parse_dependencies(state, spec.dependency(), job.id()));
    if (job.record.dependencies().conditions().empty()) job.record.clear_dependencies();
  }
  change_terms(caller, spec, job.record);
  if (spec.has_details()) change_details(spec.details(), job);
  return {};
}

}  // namespace sluice
