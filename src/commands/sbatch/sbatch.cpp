// sbatch: gathers a script, its options and its environment into one Submit call.
#include "base/files.h"
#include "base/limits.h"
#include "commands/commands.h"
#include "commands/environment.h"
#include "commands/inventory/gres_help.h"
#include "commands/sbatch/directives.h"
#include "commands/sbatch/option_sources.h"
#include "commands/submitting.h"
#include "model/het_options.h"
#include "model/messages.h"
#include "wire/client.h"

namespace sluice {
namespace {

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS] [: OPTIONS]... [SCRIPT [ARGUMENT...]]",
    .about =
        "Submits a script to run as a batch job, and prints the job's id. With no SCRIPT it reads standard input.\n"
        "Options may also stand in #SBATCH lines before the script's first command. SBATCH_* variables override\n"
        "those, and the command line overrides both. A ':', or `#SBATCH hetjob`, begins another component\n"
        "of a heterogeneous job.",
    .examples =
        "  sbatch --time=30 --cpus-per-task=4 --mem=8G job.sh\n"
        "  sbatch --array=1-100%10 --wrap='./analyse $SLURM_ARRAY_TASK_ID'\n"
        "  sbatch --dependency=afterok:$(sbatch --parsable first.sh) second.sh\n",
    .operands = Operands::kEndOptions,
    .misuse_status = kMisuseStatus,
};

struct Invocation {
  CommandLine options;
  std::vector<std::string> operands;
};

std::expected<Invocation, int> read_invocation(Console& console, Words words) {
  Invocation read;
  do {
    const Words rest = read.options.empty() ? words : Words{read.operands}.subspan(1);
    auto parsed = read_words(console, kSynopsis, specs_of(job_options()), rest);
    if (!parsed) return std::unexpected{parsed.error()};
    read.options.push_back(std::move(parsed->uses));
    read.operands = std::move(parsed->operands);
    if (const Result<> count = check_component_count(read.options.size()); !count)
      return std::unexpected{console.error(count.error())};
  } while (!read.operands.empty() && read.operands.front() == ":");
  return read;
}

Result<Script> load_script(const JobOptions& options, Words operands) {
  if (options.wrap && operands.empty()) return script_from_command(*options.wrap);
  if (operands.empty()) return script_from_input();

  Result<Script> script =
      options.wrap ? fail("Script arguments not permitted with --wrap option") : script_from_file(operands.front());
  if (script) return script;
  if (std::string typo = explain_typo(operands.front()); !typo.empty()) script.error().preface = std::move(typo);
  return script;
}

Result<> take_spec(JobOptions& options, const Script& script, Words words, pb::JobSpec& spec) {
  spec.Swap(&options.spec);
  if (spec.terms().name().empty()) spec.mutable_terms()->set_name(script.job_name);
  pb::Details& details = *spec.mutable_details();
  TRY(describe_origin(details, "sbatch", words));
  if (!script.path.empty()) details.set_command(path_from(details.submit_dir(), script.path));
  if (const std::size_t size = spec.ByteSizeLong(); size > kMaxJobOptionBytes) {
    return fail("the job's options are {} bytes, larger than the limit of {} bytes", size, kMaxJobOptionBytes);
  }
  return {};
}

// What a component's options leave for its steps gets its number, so that it bears on no other's.
void number_variables(std::vector<JobOptions>& components) {
  std::vector<std::pair<std::string, std::string>> numbered;
  for (std::size_t offset = 0; offset < components.size(); ++offset) {
    for (const auto& [name, value] : components[offset].variables)
      numbered.emplace_back(het_variable(name, offset), value);
  }
  auto& variables = components.front().variables;
  variables.insert(variables.end(), numbered.begin(), numbered.end());
}

Result<pb::Call> prepare(Console& console, std::vector<JobOptions>& components, Script script, Words words,
                         Words arguments) {
  for (JobOptions& options : components) TRY(settle_and_warn(console, options));
  if (components.size() > 1) number_variables(components);

  pb::Call call;
  pb::Submit& submit = *call.mutable_submit();
  TRY_ASSIGN(const pb::Environment environment, capture_environment(components.front(), arguments));
  submit.set_environment(environment.SerializeAsString());
  for (JobOptions& options : components) {
    TRY(take_spec(options, script, words, submit.has_spec() ? *submit.add_components() : *submit.mutable_spec()));
  }
  submit.set_script(std::move(script.text));
  if (components.back().test_only) submit.set_test_only(true);
  return call;
}

void announce(Console& console, const JobOptions& options, const pb::Submitted& job) {
  if (options.quiet) return;
  for (const std::string& hint : job.hints()) console.hint(hint);
  if (options.test_only) return print_estimate(console, job);
  std::string line = options.parsable ? std::to_string(job.id()) : format("Submitted batch job {}", job.id());
  if (options.clusters) line += (options.parsable ? ";" : " on cluster ") + job.cluster();
  console.print(line + '\n');
}

int report_refusal(Console& console, const JobOptions& options, const Error& error) {
  // Slurm finds this in the command, before it submits anything.
  if (error.message == message::kBadGres) return report_failure(console, error);
  if (!options.test_only) return report_failure(console, error, "Batch job submission failed: ");
  return report_failed_test(console, error);
}

int await_job(Console& console, std::uint32_t id) {
  console.flush();
  pb::Call call;
  call.mutable_await_job()->set_id(id);
  const Result<pb::Reply> reply = call_controller(call);
  if (!reply) return report_failure(console, reply.error(), format("cannot wait for job {}: ", id));
  return static_cast<int>(reply->job_ended().exit_status());
}

}  // namespace

int run_sbatch(Console& console, Words words) {
  const auto parsed = read_invocation(console, words);
  if (!parsed) return parsed.error();
  const auto outer = read_outer_options(console, parsed->options);
  if (!outer) return outer.error();
  if (outer->lists_gres) return inventory::list_gres(console);
  Result<Script> script = load_script(*outer, parsed->operands);
  if (!script) return report_failure(console, script.error());
  auto components = read_all_options(console, parsed->options, *outer, *script);
  if (!components) return components.error();
  const JobOptions& options = components->back();

  const Words arguments = Words{parsed->operands}.subspan(parsed->operands.empty() ? 0 : 1);
  const Result<pb::Call> call = prepare(console, *components, std::move(*script), words, arguments);
  if (!call && call.error().message == kBadReservation) return report_refusal(console, options, call.error());
  if (!call) return report_failure(console, call.error());
  if (options.clusters) {
    if (const auto cluster = check_cluster_names(*options.clusters); !cluster)
      return report_failure(console, cluster.error());
  }

  const Result<pb::Reply> reply = call_controller(*call);
  if (!reply) return report_refusal(console, options, reply.error());
  announce(console, options, reply->submitted());
  return options.wait && !options.test_only ? await_job(console, reply->submitted().id()) : 0;
}

}  // namespace sluice
