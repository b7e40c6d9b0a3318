// sbatch: gathers a script, its options and its environment into one Submit call.
#include <sys/utsname.h>
#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/time_text.h"
#include "commands/commands.h"
#include "commands/host_file.h"
#include "commands/sbatch/directives.h"
#include "commands/sbatch/environment.h"
#include "commands/sbatch/option_sources.h"
#include "wire/client.h"

namespace sluice {
namespace {

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS] [SCRIPT [ARGUMENT...]]",
    .about =
        "Submits a script to run as a batch job, and prints the job's id. With no SCRIPT it reads standard input.\n"
        "Options may also stand in #SBATCH lines before the script's first command. SBATCH_* variables override\n"
        "those, and the command line overrides both.",
    .examples =
        "  sbatch --time=30 --cpus-per-task=4 --mem=8G job.sh\n"
        "  sbatch --array=1-100%10 --wrap='./analyse $SLURM_ARRAY_TASK_ID'\n"
        "  sbatch --dependency=afterok:$(sbatch --parsable first.sh) second.sh\n",
    .operands = Operands::kEndOptions,
    .misuse_status = kMisuseStatus,
};

Result<Script> load_script(const JobOptions& options, Words operands) {
  if (!operands.empty() && operands.front() == ":") return fail("heterogeneous jobs (:) are not supported by Sluice");
  if (options.wrap && operands.empty()) return script_from_command(*options.wrap);
  if (operands.empty()) return script_from_input();

  Result<Script> script =
      options.wrap ? fail("Script arguments not permitted with --wrap option") : script_from_file(operands.front());
  if (script) return script;
  if (std::string typo = explain_typo(operands.front()); !typo.empty()) script.error().preface = std::move(typo);
  return script;
}

// Where and how the job was submitted.
Result<> describe_origin(pb::Details& details, const Script& script, Words words) {
  constexpr std::size_t kLongestSubmitLine = kMaxJobOptionBytes / 4;
  TRY_ASSIGN(const std::string folder, current_folder());
  details.set_submit_dir(folder);
  details.set_work_dir(details.work_dir().empty() ? folder : path_from(folder, details.work_dir()));
  if (!script.path.empty()) details.set_command(path_from(folder, script.path));
  details.set_submit_line(
      format("sbatch{}{}", words.empty() ? "" : " ", join(words, " ")).substr(0, kLongestSubmitLine));
  details.set_submit_session(static_cast<std::uint32_t>(::getsid(0)));
  if (utsname system{}; ::uname(&system) == 0) details.set_submit_host(system.nodename);
  return {};
}

Result<pb::Call> prepare(Console& console, JobOptions& options, Script script, Words words, Words arguments) {
  TRY(settle_host_lists(*options.spec.mutable_request()));
  TRY_ASSIGN(const std::optional<std::string> warning, settle_job_options(options));
  if (warning && !options.quiet) console.complain(format("sbatch: warning: {}", *warning));
  if (options.quiet) options.warnings.clear();
  for (const std::string& text : options.warnings) console.hint(format("warning: {}", text));

  pb::Call call;
  pb::Submit& submit = *call.mutable_submit();
  TRY_ASSIGN(*submit.mutable_environment(), capture_environment(options, arguments));

  pb::JobSpec& spec = *submit.mutable_spec();
  spec.Swap(&options.spec);
  if (spec.terms().name().empty()) spec.mutable_terms()->set_name(script.job_name);
  TRY(describe_origin(*spec.mutable_details(), script, words));
  if (const std::size_t size = spec.ByteSizeLong(); size > kMaxJobOptionBytes) {
    return fail("the job's options are {} bytes, larger than the limit of {} bytes", size, kMaxJobOptionBytes);
  }

  submit.set_script(std::move(script.text));
  if (options.test_only) submit.set_test_only(true);
  return call;
}

void announce(Console& console, const JobOptions& options, const pb::Submitted& job) {
  if (options.quiet) return;
  for (const std::string& hint : job.hints()) console.hint(hint);
  if (options.test_only) {
    console.complain(format("sbatch: Job {} to start at {} using {} processors on nodes {} in partition {}", job.id(),
                            format_time(to_time(job.start_time())), job.cpus(), job.nodes(), job.partition()));
    return;
  }
  std::string line = options.parsable ? std::to_string(job.id()) : format("Submitted batch job {}", job.id());
  if (options.clusters) line += (options.parsable ? ";" : " on cluster ") + job.cluster();
  console.print(line + '\n');
}

// SLURM_EXIT_ERROR lets a caller of --wait tell our failures from the job's.
int failure_status() {
  return std::max<int>(parse_number<std::uint8_t>(environment_variable("SLURM_EXIT_ERROR").value_or("")).value_or(1),
                       1);
}

int report(Console& console, const Error& error, std::string_view lead_in = {}) {
  console.error(error, lead_in);
  return failure_status();
}

int report_refusal(Console& console, const JobOptions& options, const Error& error) {
  if (!options.test_only) return report(console, error, "Batch job submission failed: ");
  if (!error.preface.empty()) console.error(error.preface);
  if (!error.hint.empty()) console.hint(error.hint);
  console.complain(format("allocation failure: {}", error.message));
  return failure_status();
}

int await_job(Console& console, std::uint32_t id) {
  console.flush();
  pb::Call call;
  call.mutable_await_job()->set_id(id);
  const Result<pb::Reply> reply = call_controller(call);
  if (!reply) return report(console, reply.error(), format("cannot wait for job {}: ", id));
  return static_cast<int>(reply->job_ended().exit_status());
}

}  // namespace

int run_sbatch(Console& console, Words words) {
  const auto parsed = read_words(console, kSynopsis, specs_of(job_options()), words);
  if (!parsed) return parsed.error();
  const auto outer = read_outer_options(console, parsed->uses);
  if (!outer) return outer.error();
  Result<Script> script = load_script(*outer, parsed->operands);
  if (!script) return report(console, script.error());
  auto options = read_all_options(console, parsed->uses, *outer, *script);
  if (!options) return options.error();

  const Words arguments = Words{parsed->operands}.subspan(parsed->operands.empty() ? 0 : 1);
  const Result<pb::Call> call = prepare(console, *options, std::move(*script), words, arguments);
  if (!call) return report(console, call.error());
  if (options->clusters) {
    if (const auto cluster = check_cluster_names(*options->clusters); !cluster) return report(console, cluster.error());
  }

  const Result<pb::Reply> reply = call_controller(*call);
  if (!reply) return report_refusal(console, *options, reply.error());
  announce(console, *options, reply->submitted());
  return options->wait && !options->test_only ? await_job(console, reply->submitted().id()) : 0;
}

}  // namespace sluice
