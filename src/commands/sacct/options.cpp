#include "commands/sacct/options.h"

#include <unistd.h>

#include <array>

#include "base/text.h"
#include "base/time_text.h"
#include "commands/listing/setters.h"
#include "commands/output/json.h"
#include "commands/output/table_options.h"

namespace sluice {
namespace {

using enum Argument;

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS]",
    .about =
        "Lists past and present jobs with their steps: by default your own, since midnight.\n"
        "A LIST is separated by commas, and adds to that of an earlier option.",
    .examples =
        "  sacct -j 1234 -o JobID,State,ExitCode,Elapsed,MaxRSS,SystemComment%60\n"
        "  sacct -X -S now-7days -E now -s FAILED,TIMEOUT\n",
};

constexpr std::string_view kDefaultFields = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
constexpr std::string_view kBriefFields = "JobID,State,ExitCode";
constexpr std::string_view kLongFields =
    "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,"
    "AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,AllocCPUS,Elapsed,"
    "State,ExitCode,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,MaxDiskRead,"
    "MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,ReqTRES,"
    "AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,"
    "TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,"
    "TRESUsageOutTot";

// With what counts only once all options are known.
struct Draft : SacctOptions {
  Time now = to_time(wall_clock());
  std::optional<Time> from, to;
  std::optional<Seconds> least_limit, greatest_limit;
  std::string states, reasons, flags;
  bool all_users = false;
  bool only_jobs = false;
  bool every_run = false;
  bool truncate = false;
  bool expand_arrays = false;
  bool expand_patterns = false;
  bool brief = false;
  bool is_long = false;
};

using Filter = pb::JobFilter;

template <google::protobuf::RepeatedPtrField<std::string>* (Filter::*kList)()>
Result<> narrow(Draft& draft, std::string_view list) {
  add_all(*(draft.query.filter().*kList)(), list);
  return {};
}

template <auto kMember>
Result<> add_to_list(Draft& draft, std::string_view list) {
  (draft.*kMember).append(list) += ',';
  return {};
}

Result<> add_users(Draft& draft, std::string_view list) {
  // A uid of -1 is the old way to ask for everyone's jobs.
  if (list == "-1") return set_to<&Draft::all_users>(draft, list);
  return narrow<&Filter::mutable_users>(draft, list);
}

Result<> add_jobs(Draft& draft, std::string_view list) {
  const Result<> added = draft.query.add_jobs(list);
  if (!added) return fail("Bad job/step specified: {}", added.error().message);
  return {};
}

Result<> add_constraints(Draft& draft, std::string_view list) {
  add_all(*draft.query.add_test("Features").mutable_parts(), list);
  return {};
}

Result<> set_nodes(Draft& draft, std::string_view list) {
  draft.query.filter().set_nodes(std::string{list});
  return {};
}

// 4, 2k or 4-16.
Result<> add_count_test(Draft& draft, std::string_view field, std::string_view range) {
  const auto least = parse_count(range.substr(0, range.find('-')));
  const auto greatest = parse_count(range.substr(range.find('-') + 1));
  if (!least || !greatest || *least > *greatest) return fail("'{}' is not a count, or a range such as 4-16", range);
  pb::FieldTest& test = draft.query.add_test(field);
  test.set_min(*least);
  test.set_max(*greatest);
  return {};
}

template <auto kMember>
Result<> set_time(Draft& draft, std::string_view text) {
  draft.*kMember = parse_time(text, draft.now, Tense::kPast);
  if (!(draft.*kMember)) {
    return refuse(format("Invalid time specification: {}", text), "try 2027-03-04T05:06, 16:00 or now-2days");
  }
  return {};
}

template <auto kMember>
Result<> set_limit(Draft& draft, std::string_view text) {
  draft.*kMember = parse_time_limit(text);
  if (!(draft.*kMember)) return fail("Invalid time limit specification: {}", text);
  return {};
}

Result<> set_units(Draft& draft, std::string_view text) {
  draft.values.unit = to_upper(text)[0];
  if (!std::string_view{"KMGTP"}.contains(draft.values.unit)) {
    return fail("Invalid unit type '{}'. Possible options are 'KMGTP'", text);
  }
  return {};
}

Result<> set_whole_het_jobs(Draft& draft, std::string_view text) {
  const bool is_yes = text.empty() || equals_ignoring_case(text, "yes") || equals_ignoring_case(text, "y");
  if (!is_yes && !equals_ignoring_case(text, "no") && !equals_ignoring_case(text, "n")) {
    return fail("Invalid --whole-hetjob value \"{}\". Valid values: [yes|no].", text);
  }
  draft.query.message().mutable_history()->set_whole_het_jobs(is_yes);
  return {};
}

// clang-format off
constexpr auto kOptions = std::to_array<Option<Draft>>({
    {{"accounts", 'A', kRequired, "LIST", "only jobs of these accounts"}, narrow<&Filter::mutable_accounts>},
    {{"allocations", 'X', kNone, "", "leave out steps, and what they used"}, set_to<&Draft::only_jobs>},
    {{"allusers", 'a', kNone, "", "everyone's jobs"}, set_to<&Draft::all_users>},
    {{"array", 0, kNone, "", "a line for each task of an array"}, set_to<&Draft::expand_arrays>},
    {{"batch-script", 'B', kNone, "", "print the scripts of the jobs of --jobs"}, set_to<&Draft::scripts>},
    {{"brief", 'b', kNone, "", "show id, state and exit code"}, set_to<&Draft::brief>},
    {{"clusters", 'M', kRequired, "LIST", "must name this cluster, or be 'all'"}, set_text<&Draft::clusters>},
    {{"constraints", 'C', kRequired, "LIST", "only jobs that asked for all of these features"}, add_constraints},
    {{"delimiter", 0, kRequired, "TEXT", "what -p and -P put between values"},
     [](Draft& draft, std::string_view text) { return set_text<&TableStyle::delimiter>(draft.table, text); }},
    {{"duplicates", 'D', kNone, "", "every run of a requeued job"}, set_to<&Draft::every_run>},
    {{"endtime", 'E', kRequired, "TIME", "the end of the period"}, set_time<&Draft::to>},
    {{"expand-patterns", 0, kNone, "", "replace %j and the like in the names of output files"},
     set_to<&Draft::expand_patterns>},
    {{"flags", 'F', kRequired, "LIST", "only jobs started by SchedMain or by SchedBackfill"},
     add_to_list<&Draft::flags>},
    {{"format", 'o', kRequired, "LIST", "the fields to show, each perhaps with %WIDTH or %-WIDTH"},
     add_to_list<&Draft::fields>},
    {{"group", 'g', kRequired, "LIST", "only these groups' jobs"}, narrow<&Filter::mutable_groups>},
    {{"helpformat", 'e', kNone, "", "list the fields"}, set_to<&Draft::help_format>},
    {{"jobs", 'j', kRequired, "LIST", "only these jobs or steps, whenever they ran"}, add_jobs},
    {{"json", 0, kOptional, "VERSION", "print JSON"}, set_json},
    {{"long", 'l', kNone, "", "show what was asked for and what was used"}, set_to<&Draft::is_long>},
    {{"name", 0, kRequired, "LIST", "only jobs with these names"}, narrow<&Filter::mutable_names>},
    {{"ncpus", 'I', kRequired, "N[-M]", "only jobs that were given this many CPUs"},
     [](Draft& draft, std::string_view range) { return add_count_test(draft, "AllocCPUS", range); }},
    {{"nnodes", 'i', kRequired, "N[-M]", "only jobs that were given this many nodes"},
     [](Draft& draft, std::string_view range) { return add_count_test(draft, "AllocNodes", range); }},
    {{"noconvert", 0, kNone, "", "show sizes in the units that they are kept in"},
     [](Draft& draft, std::string_view text) { return set_to<&ValueStyle::converts, false>(draft.values, text); }},
    {{"nodelist", 'N', kRequired, "HOSTS", "only jobs that ran on one of these nodes"}, set_nodes},
    kNoHeaderOption<Draft>,
    kParsableOption<Draft>,
    kParsable2Option<Draft>,
    {{"partitions", 'r', kRequired, "LIST", "only jobs in these partitions"}, narrow<&Filter::mutable_partitions>},
    {{"qos", 'q', kRequired, "LIST", "only jobs with one of these QOS"}, narrow<&Filter::mutable_qos>},
    {{"reason", 'R', kRequired, "LIST", "only jobs that wait for one of these reasons"}, add_to_list<&Draft::reasons>},
    {{"starttime", 'S', kRequired, "TIME", "the start of the period"}, set_time<&Draft::from>},
    {{"state", 's', kRequired, "LIST", "only jobs that were in one of these states in the period"},
     add_to_list<&Draft::states>},
    {{"timelimit-max", 'K', kRequired, "TIME", "only jobs with at most this time limit"},
     set_limit<&Draft::greatest_limit>},
    {{"timelimit-min", 'k', kRequired, "TIME", "only jobs with this time limit, or with -K, at least this"},
     set_limit<&Draft::least_limit>},
    {{"truncate", 'T', kNone, "", "cut starts and ends to the period"}, set_to<&Draft::truncate>},
    {{"units", 0, kRequired, "K|M|G|T|P", "show all sizes in one unit"}, set_units},
    {{"user", 'u', kRequired, "LIST", "only these users' jobs"}, add_users},
    {{"verbose", 'v', kNone, "", "say which period is searched"}, set_to<&Draft::verbose>},
    {{"wckeys", 'W', kRequired, "LIST", "only jobs with these keys"}, narrow<&Filter::mutable_wckeys>},
    {{"whole-hetjob", 0, kOptional, "yes|no", "whether any id of a heterogeneous job brings all of it, or none does"},
     set_whole_het_jobs},

    {{"fields", 0, kRequired}, add_to_list<&Draft::fields>},
    {{"gid", 0, kRequired}, narrow<&Filter::mutable_groups>},
    {{"help-fields"}, set_to<&Draft::help_format>},
    {{"uid", 0, kRequired}, add_users},
    {{"allclusters", 'L'}, moot},
    {{"federation"}, moot},
    {{"local"}, moot},
    {{"use-local-uid"}, moot},
    {{"associations", 'x', kRequired}},
    {{"completion", 'c'}},
    {{"env-vars"}},
    {{"file", 'f', kRequired}},
    {{"yaml", 0, kOptional}},
});
// clang-format on

// The defaults are those of Slurm's manual. They depend on whether jobs or states are named.
Result<> settle_period(Draft& draft) {
  const bool names_jobs = !draft.query.filter().jobs().empty();
  const bool names_states = !draft.states.empty();
  Time from = names_states ? draft.now : parse_time("00:00", draft.now, Tense::kPast).value_or(draft.now);
  from = draft.from.value_or(names_jobs ? Time{} : from);
  const Time to = draft.to.value_or(names_states && draft.from ? from : draft.now);
  if (from > to) return fail("Start time ({}) requested is after end time ({}).", format_time(from), format_time(to));

  pb::HistoryQuery& history = *draft.query.message().mutable_history();
  history.set_from(epoch_seconds(from));
  history.set_to(epoch_seconds(to));
  history.set_steps(!draft.only_jobs);
  history.set_every_run(draft.every_run);
  history.set_truncate(draft.truncate);
  return {};
}

Result<> settle_filter(Draft& draft) {
  JobQuery& query = draft.query;
  if (const Result<> added = query.add_states(draft.states); !added) {
    return fail("unrecognized job state value '{}'", added.error().message);
  }
  if (!draft.reasons.empty()) add_all(*query.add_test("ReasonText").mutable_any_of(), draft.reasons);
  if (!draft.flags.empty()) add_all(*query.add_test("Flags").mutable_any_of(), draft.flags);
  if (draft.least_limit || draft.greatest_limit) {
    pb::FieldTest& test = query.add_test("TimeLimit");
    test.set_min(draft.least_limit.value_or(Seconds{0}).count());
    test.set_max(draft.greatest_limit.value_or(Seconds{test.min()}).count());
  }
  Filter& filter = query.filter();
  if (draft.all_users) filter.clear_users();
  const bool is_own = !draft.all_users && filter.users().empty() && filter.jobs().empty() && filter.groups().empty();
  if (is_own && ::getuid() != 0) filter.add_uids(::getuid());
  query.message().set_expand_arrays(draft.expand_arrays);
  query.message().set_expand_patterns(draft.expand_patterns);
  return {};
}

Result<> settle(Draft& draft, Words operands) {
  if (!operands.empty()) {
    return refuse(format("Unknown arguments: {}", join(operands, " ")), "name jobs with -j, and lists with commas");
  }
  if (draft.scripts && draft.query.filter().jobs().empty()) {
    return fail("When requesting job scripts you must also request specific jobs with the '-j' option.");
  }
  if (draft.brief) draft.fields.append(kBriefFields) += ',';
  if (draft.is_long) draft.fields += kLongFields;
  if (split(draft.fields).empty()) draft.fields = environment_variable("SACCT_FORMAT").value_or("");
  if (split(draft.fields).empty()) draft.fields = kDefaultFields;
  TRY(settle_filter(draft));
  return settle_period(draft);
}

}  // namespace

std::expected<SacctOptions, int> read_sacct_options(Console& console, Words words) {
  Draft draft;
  const auto operands = read_command_line(console, kSynopsis, kOptions, words, draft);
  if (!operands) return std::unexpected{operands.error()};
  if (const Result<> settled = settle(draft, *operands); !settled)
    return std::unexpected{console.error(settled.error())};
  return std::move(static_cast<SacctOptions&>(draft));
}

}  // namespace sluice
