// The verbs that act on jobs, but for update.
#include <fcntl.h>

#include <csignal>

#include "base/files.h"
#include "commands/job_list.h"
#include "commands/scontrol/session.h"
#include "model/job_filter.h"
#include "model/messages.h"
#include "wire/client.h"

namespace sluice {
namespace {

using pb::ChangeJobs;

std::optional<pb::JobRef> parse_whole_job(std::string_view text) {
  std::optional<pb::JobRef> ref = parse_job_ref(text);
  return ref && !ref->has_step() ? ref : std::nullopt;
}

// Slurm writes "CAUSE for job 12", but "12_4-9: CAUSE" for the tasks of an array.
int report_refusal(const Session& session, ChangeJobs::Verb verb, std::string_view job, Error error) {
  // The line that Slurm puts first is for sbatch alone.
  if (error.hint.empty()) error.hint = error.preface;
  error.preface.clear();
  if (verb == ChangeJobs::NOTIFY) return session.complain(error, "job notify failure: ");
  if (job.contains('_')) {
    std::string tasks{split_once(job, '%').before};
    std::erase_if(tasks, [](char letter) { return letter == '[' || letter == ']'; });
    return session.complain(error, tasks + ": ");
  }
  session.complain(error, "", format(" for job {}", job));
  const bool is_about_holds = verb == ChangeJobs::HOLD || verb == ChangeJobs::USER_HOLD || verb == ChangeJobs::RELEASE;
  return is_about_holds ? session.complain(format("slurm_suspend error: {}", error.message)) : 1;
}

ChangeJobs change_with(ChangeJobs::Verb verb) {
  ChangeJobs change;
  change.set_verb(verb);
  return change;
}

// Each word is a list of ids, perhaps after JobId=, or else Name=NAME.
int apply_verb(const Session& session, const ChangeJobs& change, Words words) {
  int status = 0;
  std::vector<std::string_view> lists;
  for (const std::string_view word : words) {
    const auto [key, value] = split_once(word, '=');
    if (word.contains('=') && (equals_ignoring_case(key, "name") || equals_ignoring_case(key, "jobname"))) {
      ChangeJobs by_name = change;
      by_name.mutable_filter()->add_names(std::string{value});
      status |= change_jobs(session, std::move(by_name), "");
    } else {
      lists.push_back(word.contains('=') && abbreviates(key, "jobid", 3) ? value : word);
    }
  }
  return lists.empty() ? status : status | change_jobs(session, change, join(lists));
}

int requeue_with(const Session& session, ChangeJobs::Verb verb, Words words) {
  ChangeJobs change = change_with(verb);
  if (const auto [key, state] = split_once(words.front(), '=');
      equals_ignoring_case(key, "state") && words.size() > 1) {
    if (verb != ChangeJobs::REQUEUE_HOLD ||
        !(equals_ignoring_case(state, "SpecialExit") || equals_ignoring_case(state, "SE")))
      return session.refuse_unsupported(words.front());
    change.set_special_exit(true);
    words = words.subspan(1);
  }
  if (abbreviates(words.front(), "incomplete", 4) && words.size() > 1) {
    change.mutable_filter()->add_states(pb::JOB_RUNNING);
    change.mutable_filter()->add_states(pb::JOB_SUSPENDED);
    words = words.subspan(1);
  }
  // A job that requeues itself is sent SIGTERM as the answer leaves, and tools take our death for a failure.
  if (environment_variable("SLURM_JOB_ID")) static_cast<void>(std::signal(SIGTERM, SIG_IGN));
  return apply_verb(session, change, words);
}

Result<std::string> fetch_script(std::string_view job) {
  const std::optional<pb::JobRef> ref = parse_whole_job(job);
  if (!ref) return refuse(message::kBadJobId);
  pb::Call call;
  *call.mutable_get_script()->mutable_job() = *ref;
  TRY_ASSIGN(const pb::Reply reply, call_controller(call));
  return reply.script();
}

Result<> save_script(const std::string& path, std::string_view script) {
  constexpr mode_t kMode = 0666;
  const Result<Descriptor> file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC, kMode);
  if (!file) return fail_errno(format("failed to open file `{}`", path));
  if (!write_all(file->get(), script)) return fail_errno(format("failed to write file `{}`", path));
  return {};
}

}  // namespace

int change_jobs(const Session& session, ChangeJobs change, std::string_view list) {
  const ChangeJobs::Verb verb = change.verb();
  const bool is_by_name = !change.filter().names().empty();
  const Error bad_id{std::string{message::kBadJobId}};
  int status = 0;
  for (const std::string_view job : split_job_list(list)) {
    if (const std::optional<pb::JobRef> ref = parse_whole_job(job)) {
      *change.mutable_filter()->add_jobs() = *ref;
    } else {
      status = report_refusal(session, verb, job, bad_id);
    }
  }
  // A filter with neither ids nor a name would take every job.
  if (!is_by_name && change.filter().jobs().empty())
    return status != 0 ? status : report_refusal(session, verb, list, bad_id);

  pb::Call call;
  call.mutable_change_jobs()->Swap(&change);
  call.mutable_change_jobs()->set_list_changed(session.verbose || is_by_name);
  const Result<pb::Reply> reply = call_controller(call);
  if (!reply) return session.console->error(reply.error());

  const pb::JobsChanged& outcome = reply->jobs_changed();
  if (verb == ChangeJobs::UPDATE && is_by_name && outcome.changed().empty() && outcome.refusals().empty()) {
    return session.console->error(format("No jobs with name '{}'", call.change_jobs().filter().names(0)));
  }
  for (const std::string& job : outcome.changed()) {
    if (session.verbose) session.console->hint(format("changed job {}", job));
  }
  for (const pb::JobsChanged::Refusal& refusal : outcome.refusals()) {
    status = report_refusal(session, verb, refusal.job(), to_error(refusal.problem()));
  }
  return status;
}

int hold(Session& session, Words words) { return apply_verb(session, change_with(ChangeJobs::HOLD), words); }
int user_hold(Session& session, Words words) { return apply_verb(session, change_with(ChangeJobs::USER_HOLD), words); }
int release(Session& session, Words words) { return apply_verb(session, change_with(ChangeJobs::RELEASE), words); }
int suspend(Session& session, Words words) { return apply_verb(session, change_with(ChangeJobs::SUSPEND), words); }
int resume(Session& session, Words words) { return apply_verb(session, change_with(ChangeJobs::RESUME), words); }
int requeue(Session& session, Words words) { return requeue_with(session, ChangeJobs::REQUEUE, words); }
int requeue_hold(Session& session, Words words) { return requeue_with(session, ChangeJobs::REQUEUE_HOLD, words); }

int notify(Session& session, Words words) {
  ChangeJobs change = change_with(ChangeJobs::NOTIFY);
  change.set_message(join(words.subspan(1), " "));
  return change_jobs(session, std::move(change), words.front());
}

// write batch_script JOB [FILE|-]
int write_out(Session& session, Words words) {
  if (abbreviates(words.front(), "config", 1)) return session.refuse_unsupported("write config");
  if (!abbreviates(words.front(), "batch_script", 1)) {
    return session.complain(format("invalid write argument:{}", words.front()));
  }
  if (words.size() < 2) return session.complain("too few arguments for keyword:write");
  const Result<std::string> script = fetch_script(words[1]);
  if (!script) return session.complain(script.error(), "job script retrieval failed: ");

  const std::string path = words.size() > 2 ? words[2] : format("slurm-{}.sh", words[1]);
  if (path == "-") {
    session.console->print_document(*script);
    return 0;
  }
  if (const Result<> saved = save_script(path, *script); !saved) return session.complain(saved.error(), "");
  if (!session.quiet) session.console->print(format("batch script for job {} written to {}\n", words[1], path));
  return 0;
}

}  // namespace sluice
