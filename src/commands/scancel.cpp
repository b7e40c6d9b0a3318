// scancel: cancels or signals the jobs that are named, or that pass every filter, in one call.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/display.h"
#include "base/signals.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/host_file.h"
#include "commands/input.h"
#include "commands/job_list.h"
#include "commands/listing/job_query.h"
#include "commands/listing/setters.h"
#include "model/job_filter.h"
#include "model/job_words.h"
#include "model/messages.h"
#include "wire/client.h"

namespace sluice {
namespace {

using enum Argument;
using pb::ChangeJobs, pb::JobFilter;

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS] [JOB...]",
    .about =
        "Cancels jobs, or sends them a signal. JOB is an id, a task such as 12_3, tasks such as 12_[4-9],\n"
        "a component such as 12+1, or a step such as 12.0. "
        "A job must pass all of the filters that are given.",
    .examples =
        "  scancel 12 13_[1-5]\n"
        "  scancel --me --state=PENDING\n"
        "  scancel --batch --signal=USR1 12\n",
};

struct Settings {
  JobFilter filter;
  std::optional<std::string> clusters;
  std::optional<std::string> reservation;
  std::optional<std::string> signal;
  std::optional<std::string> state;
  bool batch = false;
  bool full = false;
  bool interactive = false;
  bool quiet = false;
  bool verbose = false;
};

// An unset shell variable must not turn `scancel -n "$name" -p debug` into a wider request.
Failure empty_filter() { return fail("a filter's value is empty"); }

template <google::protobuf::RepeatedPtrField<std::string>* (JobFilter::*kList)()>
Result<> set_list(Settings& settings, std::string_view value) {
  const std::vector<std::string_view> items = split(value);
  if (items.empty()) return empty_filter();
  auto& list = *(settings.filter.*kList)();
  list.Clear();
  for (const std::string_view item : items) list.Add(std::string{item});
  return {};
}

Result<> set_name(Settings& settings, std::string_view value) {
  if (value.empty()) return empty_filter();
  settings.filter.clear_names();
  settings.filter.add_names(std::string{value});
  return {};
}

Result<> set_nodes(Settings& settings, std::string_view value) {
  if (split(value, ", \t\n").empty()) return empty_filter();
  TRY_ASSIGN(*settings.filter.mutable_nodes(), host_list_or_file(value));
  return {};
}

Result<> set_me(Settings& settings, std::string_view /*value*/) {
  return set_list<&JobFilter::mutable_users>(settings, std::to_string(::getuid()));
}

// The value is empty unless it comes from a variable.
template <bool Settings::* kMember>
Result<> set_flag(Settings& settings, std::string_view value) {
  const std::string word = to_lower(value);
  settings.*kMember = word != "0" && word != "f" && word != "false" && word != "no";
  return {};
}

constexpr auto kOptions = std::to_array<Option<Settings>>({
    {{"me", 0, kNone, "", "only your own jobs"}, set_me},
    {{"user", 'u', kRequired, "USER", "only this user's jobs", "SCANCEL_USER"}, set_list<&JobFilter::mutable_users>},
    {{"name", 'n', kRequired, "NAME", "only jobs with this name", "SCANCEL_NAME"}, set_name},
    {{"jobname", 0, kRequired}, set_name},
    {{"state", 't', kRequired, "STATE", "only PENDING, RUNNING or SUSPENDED jobs", "SCANCEL_STATE"},
     set_text<&Settings::state>},
    {{"partition", 'p', kRequired, "NAME", "only jobs in this partition", "SCANCEL_PARTITION"},
     set_list<&JobFilter::mutable_partitions>},
    {{"account", 'A', kRequired, "NAME", "only jobs charged to this account", "SCANCEL_ACCOUNT"},
     set_list<&JobFilter::mutable_accounts>},
    {{"qos", 'q', kRequired, "NAME", "only jobs with this quality of service", "SCANCEL_QOS"},
     set_list<&JobFilter::mutable_qos>},
    {{"wckey", 0, kRequired, "KEY", "only jobs with this key", "SCANCEL_WCKEY"}, set_list<&JobFilter::mutable_wckeys>},
    {{"nodelist", 'w', kRequired, "NODES", "only jobs on any of these nodes"}, set_nodes},
    {{"reservation", 'R', kRequired, "NAME", "only jobs in this reservation"}, set_text<&Settings::reservation>},
    {{"signal", 's', kRequired, "SIGNAL", "send this signal to the jobs' steps, and do not cancel"},
     set_text<&Settings::signal>},
    {{"batch", 'b', kNone, "", "signal the batch script alone", "SCANCEL_BATCH"}, set_flag<&Settings::batch>},
    {{"full", 'f', kNone, "", "signal the script and all that it started", "SCANCEL_FULL"}, set_flag<&Settings::full>},
    {{"interactive", 'i', kNone, "", "ask about each job", "SCANCEL_INTERACTIVE"}, set_flag<&Settings::interactive>},
    {{"quiet", 'Q', kNone, "", "say nothing of jobs that are unknown or over"}, set_flag<&Settings::quiet>},
    {{"verbose", 'v', kNone, "", "name each job", "SCANCEL_VERBOSE"}, set_flag<&Settings::verbose>},
    {{"clusters", 'M', kRequired, "NAMES", "act only if this cluster is among them", "SLURM_CLUSTERS"},
     set_text<&Settings::clusters>},
    // Signals always go through the controller, and no job has a burst buffer to wait for.
    {{"ctld"}, moot},
    {{"hurry", 'H'}, moot},
    {{"admin-comment", 0, kRequired}},
    {{"cron", 'c'}},
    {{"sibling", 0, kRequired}},
});

// The errors are lines that Slurm prints without the command's name.
Result<ChangeJobs> make_change(const Settings& settings) {
  ChangeJobs change;
  *change.mutable_filter() = settings.filter;
  if (settings.state) {
    const std::optional<pb::JobState> state = parse_job_state(*settings.state);
    if (!state) {
      return fail("Invalid job state specified: {}\nValid job states are PENDING, RUNNING, and SUSPENDED",
                  *settings.state);
    }
    change.mutable_filter()->add_states(*state);
  }
  const std::optional<int> signal = settings.signal ? parse_signal(*settings.signal) : SIGKILL;
  if (!signal) return fail("Unknown job signal: {}", settings.signal.value_or(""));

  const bool cancels = *signal == SIGKILL && !(settings.signal && (settings.batch || settings.full));
  change.set_verb(cancels ? ChangeJobs::CANCEL : ChangeJobs::SIGNAL);
  if (!cancels) change.set_signal(static_cast<std::uint32_t>(*signal));
  if (settings.batch) change.set_scope(ChangeJobs::BATCH_SHELL);
  if (settings.full) change.set_scope(ChangeJobs::EVERYTHING);
  if (settings.verbose) change.set_list_changed(true);
  return change;
}

Result<> add_jobs(JobFilter& filter, std::string_view list) {
  const std::vector<std::string_view> jobs = split_job_list(list);
  if (jobs.empty()) return fail("Invalid job id {}", list);
  for (const std::string_view job : jobs) {
    std::optional<pb::JobRef> ref = parse_job_ref(job);
    if (!ref) return fail("Invalid job id {}", job);
    *filter.add_jobs() = std::move(*ref);
  }
  return {};
}

bool names_steps(const JobFilter& filter) { return std::ranges::any_of(filter.jobs(), &pb::JobRef::has_step); }

bool user_agrees(Console& console, std::string_view question) {
  while (true) {
    console.print(question);
    console.flush();
    const std::string answer = to_lower(trim(read_input_line().value_or("n")));
    if (answer.starts_with('y') || answer.starts_with('n')) return answer.starts_with('y');
  }
}

// Narrows the filter to the jobs that the user agrees to. False if there are none.
Result<bool> confirm_each(Console& console, JobFilter& filter) {
  if (names_steps(filter)) return fail("--interactive takes jobs, not steps");
  JobQuery query;
  query.filter() = filter;
  query.message().set_hidden_partitions(true);
  query.message().clear_max_indices_bytes();
  query.sort_by("Label");
  const std::size_t label = query.want("Label");
  const std::size_t name = query.want("JobName");
  const std::size_t partition = query.want("Partition");

  // All are fetched before the first is asked about, so that the controller never waits for an answer.
  std::vector<std::pair<std::string, std::string>> questions;
  const auto take_row = [&](Cells job) {
    const std::string id = job[label].is_text() ? std::string{job[label].text} : std::to_string(job[label].number);
    questions.emplace_back(
        id, format("Cancel job_id={} name={} partition={} [y/n]? ", id, job[name].text, job[partition].text));
  };
  TRY(query.fetch([](std::string_view /*cluster*/) {}, take_row));

  filter.clear_jobs();
  for (const auto& [job, question] : questions) {
    if (user_agrees(console, printable(question))) TRY(add_jobs(filter, job));
  }
  return !filter.jobs().empty();
}

std::string describe_action(const ChangeJobs& change, std::string_view job) {
  constexpr std::array<std::string_view, ChangeJobs::Scope_ARRAYSIZE> kScopes{"", "batch ", "full "};
  const std::string target = job.contains('.') ? "step" : format("{}job", kScopes.at(change.scope()));
  if (change.verb() == ChangeJobs::CANCEL)
    return format("scancel: Terminating {} {}", job.contains('.') ? "step" : "job", job);
  return format("scancel: Signal {} to {} {}", change.signal(), target, job);
}

// Slurm's scancel exits with the low byte of its number for the error.
int status_for(std::string_view cause) {
  if (cause == message::kAccessDenied) return 210;
  return cause == message::kNotWholeHetJob ? 60 : 1;
}

// A plain cancel of a job that is already gone has had its effect, so it succeeds, and in silence.
int report(Console& console, const Settings& settings, const ChangeJobs& change, const pb::JobsChanged& outcome) {
  const bool is_plain_cancel = change.verb() == ChangeJobs::CANCEL && settings.filter.ByteSizeLong() == 0 &&
                               !settings.state && !names_steps(change.filter());
  for (const std::string& job : outcome.changed()) {
    console.complain(describe_action(change, job));
  }
  if (settings.verbose && outcome.changed().empty() && outcome.refusals().empty()) {
    console.error("No active jobs match ALL job filters");
  }
  int status = 0;
  for (const pb::JobsChanged::Refusal& refusal : outcome.refusals()) {
    const std::string& cause = refusal.problem().message();
    const bool is_gone = cause == message::kBadJobId || cause == message::kAlreadyDone;
    const bool is_step = refusal.job().contains('.');
    const bool is_failure = !is_gone || !is_plain_cancel;
    if (settings.verbose) console.complain(describe_action(change, refusal.job()));
    if (settings.verbose || (is_failure && !(is_gone && settings.quiet))) {
      console.error(to_error(refusal.problem()),
                    format("Kill job error on job {}id {}: ", is_step ? "step " : "", refusal.job()));
    }
    if (is_failure) status = std::max(status, status_for(cause));
  }
  return status;
}

Result<int> carry_out(Console& console, const Settings& settings, Words jobs, ChangeJobs& change) {
  for (const std::string& list : jobs) TRY(add_jobs(*change.mutable_filter(), list));
  // No job is in one.
  if (settings.reservation) return 0;
  if (change.filter().ByteSizeLong() == 0) return fail("No job identification provided");
  if (settings.clusters) TRY(check_cluster_names(*settings.clusters));
  if (settings.interactive) {
    TRY_ASSIGN(const bool any_agreed, confirm_each(console, *change.mutable_filter()));
    if (!any_agreed) return 0;
  }
  pb::Call call;
  *call.mutable_change_jobs() = change;
  TRY_ASSIGN(const pb::Reply reply, call_controller(call));
  return report(console, settings, change, reply.jobs_changed());
}

}  // namespace

int run_scancel(Console& console, Words words) {
  Settings settings;
  const auto jobs = read_command_line(console, kSynopsis, kOptions, words, settings);
  if (!jobs) return jobs.error();
  Result<ChangeJobs> change = make_change(settings);
  if (!change) {
    console.complain(change.error().message);
    return 1;
  }
  const Result<int> status = carry_out(console, settings, *jobs, *change);
  if (status) return *status;
  const std::string_view cause = status.error().message;
  if (!cause.starts_with(message::kUnknownUser)) return console.error(status.error());
  return console.error(format("Invalid user name: {}", cause.substr(message::kUnknownUser.size())));
}

}  // namespace sluice
