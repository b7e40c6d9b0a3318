#include "commands/squeue/options.h"

#include <unistd.h>

#include <array>

#include "base/text.h"
#include "base/time_text.h"
#include "commands/listing/setters.h"
#include "commands/output/iterate.h"
#include "commands/output/json.h"

namespace sluice {
namespace {

using enum Argument;
using Options = SqueueOptions;

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS]",
    .about = "Lists the jobs that are waiting or running. A LIST is separated by commas.",
    .examples =
        "  squeue --me\n"
        "  squeue --start -p batch\n"
        "  squeue -t all -j 1234 -O JobID,State,Reason,system_comment:80\n",
};

Result<> set_me(Options& options, std::string_view /*value*/) {
  options.users = std::to_string(::geteuid());
  return {};
}

Result<> set_interval(Options& options, std::string_view value) {
  TRY_ASSIGN(options.interval, parse_interval(value));
  return {};
}

template <auto kMember>
Result<> set_duration(Options& options, std::string_view value) {
  options.*kMember = parse_duration(value);
  if (!(options.*kMember)) return fail("Invalid time specification: {}", value);
  return {};
}

// clang-format off
constexpr auto kOptions = std::to_array<Option<Options>>({
    {{"accounts", 'A', kRequired, "LIST", "only jobs of these accounts", "SQUEUE_ACCOUNT"},
     set_text<&Options::accounts>},
    {{"all", 'a', kNone, "", "include hidden partitions", "SQUEUE_ALL"}, set_to<&Options::hidden_partitions>},
    {{"array", 'r', kNone, "", "a line for each task of an array", "SQUEUE_ARRAY"}, set_to<&Options::expand_arrays>},
    {{"clusters", 'M', kRequired, "LIST", "name the cluster above the listing", "SLURM_CLUSTERS"},
     set_text<&Options::clusters>},
    {{"expand-patterns", 0, kNone, "", "replace %j and the like in the names of output files"},
     set_to<&Options::expand_patterns>},
    {{"format", 'o', kRequired, "FORMAT", "lay out lines by letter, as in '%.10i %20j %T'"},
     set_text<&Options::letter_format>},
    {{"Format", 'O', kRequired, "LIST", "lay out lines by name, as in 'JobID:.10 ,Name,State'"},
     set_text<&Options::name_format>},
    {{"helpformat", 0, kNone, "", "list the letters of --format"}, set_to<&Options::help, Options::Help::kLetters>},
    {{"helpFormat", 0, kNone, "", "list the names of --Format"}, set_to<&Options::help, Options::Help::kNames>},
    {{"helpstate", 0, kNone, "", "list the states"}, set_to<&Options::help, Options::Help::kStates>},
    {{"hide", 0, kNone, "", "leave out hidden partitions (the default)"}, set_to<&Options::hidden_partitions, false>},
    {{"iterate", 'i', kRequired, "SECONDS", "repeat the listing"}, set_interval},
    {{"jobs", 'j', kOptional, "LIST", "only these jobs"}, set_text<&Options::jobs>},
    {{"json", 0, kOptional, "VERSION", "print JSON"}, set_json},
    {{"licenses", 'L', kRequired, "LIST", "only jobs that ask for one of these licences", "SQUEUE_LICENSES"},
     set_text<&Options::licenses>},
    {{"long", 'l', kNone, "", "add the full state and the time limit"}, set_to<&Options::is_long>},
    {{"me", 0, kNone, "", "only your own jobs"}, set_me},
    {{"name", 'n', kRequired, "LIST", "only jobs with these names", "SQUEUE_NAMES"}, set_text<&Options::names>},
    {{"noconvert", 0, kNone, "", "show memory in megabytes"}, set_to<&Options::no_convert>},
    {{"nodelist", 'w', kRequired, "HOSTS", "only jobs on these nodes"}, set_text<&Options::nodes>},
    {{"noheader", 'h', kNone, "", "leave out the headings"}, set_to<&Options::no_header>},
    {{"notme", 0, kNone, "", "only other users' jobs"}, set_to<&Options::not_me>},
    {{"only-job-state", 0, kNone, "", "show ids and states alone"}, set_to<&Options::only_state>},
    {{"partitions", 'p', kRequired, "LIST", "only jobs in these partitions", "SQUEUE_PARTITION"},
     set_text<&Options::partitions>},
    {{"priority", 'P', kNone, "", "a line for each partition that a job waits in", "SQUEUE_PRIORITY"},
     set_to<&Options::row_per_partition>},
    {{"qos", 'q', kRequired, "LIST", "only jobs with one of these QOS", "SQUEUE_QOS"}, set_text<&Options::qos>},
    {{"reservation", 'R', kRequired, "NAME", "only jobs in this reservation"}, set_text<&Options::reservation>},
    {{"running-over", 0, kRequired, "TIME", "only jobs that have run for at least this long"},
     set_duration<&Options::running_over>},
    {{"running-under", 0, kRequired, "TIME", "only jobs that have run for less than this"},
     set_duration<&Options::running_under>},
    {{"sort", 'S', kRequired, "LIST", "order by these letters or names; '-' reverses one"}, set_text<&Options::sort>},
    {{"start", 0, kNone, "", "show when and where waiting jobs are expected to start"}, set_to<&Options::start>},
    {{"states", 't', kRequired, "LIST", "only jobs in these states, or 'all'"}, set_text<&Options::states>},
    {{"steps", 's', kOptional, "LIST", "list running steps in place of jobs"}, set_text<&Options::steps>},
    {{"users", 'u', kRequired, "LIST", "only these users' jobs", "SQUEUE_USERS"}, set_text<&Options::users>},
    {{"verbose", 'v', kNone, "", "say which format, order and states are in force"}, set_to<&Options::verbose>},

    {{"job", 0, kOptional}, set_text<&Options::jobs>},
    {{"job-name", 0, kRequired}, set_text<&Options::names>},
    {{"node", 0, kRequired}, set_text<&Options::nodes>},
    {{"nodes", 0, kRequired}, set_text<&Options::nodes>},
    {{"federation"}, moot},
    {{"local"}, moot},
    {{"sibling"}, moot},
    {{"yaml", 0, kOptional}},
});
// clang-format on

// The lists of --jobs and --steps may also follow as words of their own.
Result<> take_operands(Options& options, Words operands) {
  for (const std::string& operand : operands) {
    const bool is_of_steps = options.steps == "" && (options.jobs != "" || operand.contains('.'));
    Options::Text& list = is_of_steps ? options.steps : options.jobs;
    if (list != "") return refuse(format("Unrecognized option: {}", operand), "list jobs with commas: -j 12,13");
    // `-j "$ids"` with no ids is an empty list, which takes no jobs, and not a bare -j, which takes all.
    list = operand.empty() ? "," : operand;
  }
  return {};
}

Result<> check_conflicts(const Options& options) {
  if (options.letter_format && options.name_format) return fail("-O (--Format) is incompatible with -o (--format)");
  if (options.is_long && (options.letter_format || options.name_format)) {
    return fail("Options {} and -l(--long) are mutually exclusive. Please remove one and retry.",
                options.letter_format ? "-o(--format)" : "-O(--Format)");
  }
  return {};
}

std::string_view standard_format(const Options& options) {
  if (options.steps) return "%.15i %.8j %.9P %.8u %.9M %N";
  if (options.start) return "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
  if (options.is_long) return "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
  return options.only_state ? "%.18i %.2t" : "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
}

// These variables give way to every option that implies a value, and not just to their own.
void fill_in_defaults(Options& options) {
  const auto fill = [](Options::Text& text, std::optional<std::string_view> value) {
    if (!text) text = value;
  };
  if (!options.letter_format && !options.name_format && !options.is_long && !options.start) {
    fill(options.letter_format, environment_variable("SQUEUE_FORMAT"));
    if (!options.letter_format) fill(options.name_format, environment_variable("SQUEUE_FORMAT2"));
  }
  if (!options.name_format) fill(options.letter_format, standard_format(options));
  fill(options.states, options.start ? "PENDING" : environment_variable("SQUEUE_STATES"));
  fill(options.sort, options.start ? "S" : environment_variable("SQUEUE_SORT"));
  fill(options.sort, options.steps ? "P,i" : "P,t,-p");
}

}  // namespace

std::expected<SqueueOptions, int> read_squeue_options(Console& console, Words words) {
  Options options;
  const auto operands = read_command_line(console, kSynopsis, kOptions, words, options);
  if (!operands) return std::unexpected{operands.error()};
  Result<> checked = take_operands(options, *operands);
  if (checked) checked = check_conflicts(options);
  if (!checked) return std::unexpected{console.error(checked.error())};
  fill_in_defaults(options);
  return options;
}

}  // namespace sluice
