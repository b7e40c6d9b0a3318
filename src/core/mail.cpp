#include "core/mail.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/display.h"
#include "base/text.h"
#include "base/time_text.h"
#include "model/job_words.h"

namespace sluice {
namespace {

bool wants(const Job& job, pb::MailEvent event) { return (job.record.terms().mail_events() & event) != 0; }

// Unless it asks for a mail for each task, an array is mailed about as one job.
bool is_summarised(const Job& job) { return job.is_in_array() && !wants(job, pb::MAIL_ARRAY_TASKS); }

std::string run_time(const State& state, const Job& job) { return format_duration(job.elapsed(state.now)); }

std::string queued_time(const Job& job) {
  return format_duration(Seconds{std::max<std::int64_t>(job.record.run().start_time() - job.record.submit_time(), 0)});
}

void send(State& state, const Job& job, std::string_view event, std::string_view particulars) {
  const pb::Details details = job.details();
  if (!is_safe_recipient(details.mail_user())) return;
  const pb::JobRecord& record = job.record;
  const pb::Outcome& outcome = record.run().outcome();
  const StreamPaths streams = stream_paths(job, details);

  Mail mail{.recipient = details.mail_user().empty() ? job.owner->user() : details.mail_user()};
  if (!mail.recipient.contains('@') && !state.config.mail_domain.empty())
    mail.recipient += '@' + state.config.mail_domain;
  std::string who = format("Job_id={}", record.id());
  if (job.is_in_array()) {
    who = is_summarised(job) ? format("Array Summary Job_id={}_* ({})", record.array_id(), record.array_id())
                             : format("Array Task Job_id={} ({})", job.label(), record.id());
  }
  mail.subject = printable(format("Slurm {} Name={} {}{}", who, job.name(), event, particulars));

  const auto set = [&](std::string_view name, const auto& value) {
    mail.variables.push_back(format("{}={}", name, value));
  };
  set("SLURM_CLUSTER_NAME", state.config.cluster_name);
  set("SLURM_JOB_ID", record.id());
  set("SLURM_JOBID", record.id());
  set("SLURM_JOB_NAME", job.name());
  set("SLURM_JOB_USER", job.owner->user());
  set("SLURM_JOB_UID", job.owner->uid());
  set("SLURM_JOB_GID", job.owner->gid());
  set("SLURM_JOB_GROUP", job.owner->group());
  set("SLURM_JOB_ACCOUNT", job.owner->account());
  set("SLURM_JOB_PARTITION", job.partition());
  set("SLURM_JOB_NODELIST", record.run().node_list());
  set("SLURM_JOB_STATE", state_name(record.state()));
  set("SLURM_JOB_MAIL_TYPE", event);
  set("SLURM_JOB_WORK_DIR", details.work_dir());
  set("SLURM_JOB_STDIN", streams.input);
  set("SLURM_JOB_STDOUT", streams.output);
  set("SLURM_JOB_STDERR", streams.error);
  set("SLURM_JOB_QUEUED_TIME", queued_time(job));
  set("SLURM_JOB_RUN_TIME", run_time(state, job));
  if (job.has_ended()) set("SLURM_JOB_EXIT_CODE2", format("{}:{}", outcome.exit_status(), outcome.signal()));
  if (job.is_in_array()) set("SLURM_ARRAY_JOB_ID", record.array_id());
  if (record.has_array_index()) set("SLURM_ARRAY_TASK_ID", record.array_index());
  state.effects.mails.push_back(std::move(mail));
}

}  // namespace

bool is_safe_recipient(std::string_view addresses) {
  const auto is_letter = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80; };
  const auto is_allowed = [&](char byte) {
    return is_letter(static_cast<unsigned char>(byte)) || std::string_view{".+=@-"}.contains(byte);
  };
  return std::ranges::all_of(split(addresses, ", "), [&](std::string_view address) {
    return is_letter(static_cast<unsigned char>(address.front())) && std::ranges::all_of(address, is_allowed);
  });
}

void mail_event(State& state, const Job& job, pb::MailEvent event) {
  if (!wants(job, event)) return;
  if (event == pb::MAIL_INVALID_DEPEND) return send(state, job, "Invalid dependency", "");
  if (event == pb::MAIL_REQUEUE) return send(state, job, "Requeued", ", Run time " + run_time(state, job));
  if (!is_summarised(job)) return send(state, job, "Began", ", Queued time " + queued_time(job));

  ArrayState& array = *state.jobs.array_of(job);
  if (array.record.begin_mail_sent()) return;
  array.record.set_begin_mail_sent(true);
  state.save_array(array);
  send(state, job, "Began", "");
}

void mail_ending(State& state, const Job& job) {
  if (job.record.terms().mail_events() == 0) return;
  bool failed = job.record.state() != pb::JOB_COMPLETED && job.record.state() != pb::JOB_CANCELLED;
  std::string particulars = format(", Run time {}, {}, ExitCode {}", run_time(state, job),
                                   state_name(job.record.state()), job.record.run().outcome().exit_status());
  if (job.record.state() == pb::JOB_TIMEOUT && wants(job, pb::MAIL_TIME_LIMIT)) {
    send(state, job, "Reached time limit", ", Run time " + run_time(state, job));
  }
  if (is_summarised(job)) {
    const ArrayState& array = *state.jobs.array_of(job);
    if (!array.has_ended()) return;
    failed = !array.failed.empty();
    const std::string_view result = !failed ? "COMPLETED" : array.record.lowest_exit_status() == 0 ? "Mixed" : "FAILED";
    particulars =
        format(", {}, ExitCode [{}-{}]", result, array.record.lowest_exit_status(), array.record.worst_exit_status());
  }
  if (failed && wants(job, pb::MAIL_FAIL)) {
    send(state, job, "Failed", particulars);
  } else if (wants(job, pb::MAIL_END)) {
    send(state, job, "Ended", particulars);
  }
}

Time mail_time_warnings(State& state, const Job& job) {
  constexpr auto kWarnings = std::to_array<std::pair<pb::MailEvent, int>>(
      {{pb::MAIL_TIME_LIMIT_50, 50}, {pb::MAIL_TIME_LIMIT_80, 80}, {pb::MAIL_TIME_LIMIT_90, 90}});
  if (job.shown_state() != pb::JOB_RUNNING || job.time_limit() >= kUnlimited) return kNever;
  for (const auto& [event, percent] : kWarnings) {
    const std::uint32_t sent = job.record.run().time_mails_sent();
    if (!wants(job, event) || (sent & event) != 0) continue;
    const Time due = job.limit_time(state.now) - job.time_limit() * (100 - percent) / 100;
    if (due > state.now) return due;
    send(state, job, format("Reached {}% of time limit", percent), ", Run time " + run_time(state, job));
    Job warned = job;
    warned.record.mutable_run()->set_time_mails_sent(sent | event);
    return mail_time_warnings(state, *state.save(std::move(warned)));
  }
  return kNever;
}

}  // namespace sluice
