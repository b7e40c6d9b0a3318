#include "commands/interactive/option_table.h"

#include <algorithm>
#include <array>

#include "base/signals.h"
#include "base/text.h"
#include "model/job_filter.h"
#include "model/job_option_readers.h"

namespace sluice {
namespace {

using enum Argument;

template <auto kMember>
Result<> flag(Component& component, OptionValue value) {
  TRY_ASSIGN(component.*kMember, reader::to_yes_or_no(value));
  return {};
}

template <auto kMember>
Result<> text(Component& component, OptionValue value) {
  component.*kMember = std::string{value.text};
  return {};
}

// A program that is "none" turns the site's off.
template <auto kMember>
Result<> program(Component& component, OptionValue value) {
  component.*kMember = equals_ignoring_case(value.text, "none") ? "" : std::string{value.text};
  return {};
}

template <auto kMember>
Result<> number(Component& component, OptionValue value) {
  const auto parsed = value.text.empty() ? 0U : parse_number<std::uint32_t>(value.text);
  if (!parsed) return reader::invalid(value, "a whole number");
  (component.*kMember).emplace(*parsed);
  return {};
}

Result<> job_id(Component& component, OptionValue value) {
  component.job_id = parse_job_ref(value.text);
  if (!component.job_id || component.job_id->has_step()) return reader::invalid(value, "a job's id");
  return {};
}

Result<> whole(Component& component, OptionValue /*value*/) {
  component.exact = false;
  return {};
}

Result<> cpu_binding(Component& component, OptionValue value) { return reader::cpu_binding(component.job, value); }

Result<> mpi(Component& component, OptionValue value) {
  const bool is_known = value.text == "none" || value.text == "list" || value.text == "pmi2" || value.text == "pmix" ||
                        value.text.starts_with("pmix_v");
  if (!is_known) return fail("Invalid MPI type '{}', --mpi=list for acceptable types", value.text);
  component.mpi = value.text;
  return {};
}

Result<> kill_command(Component& component, OptionValue value) {
  component.kill_signal = value.text.empty() ? 0 : parse_signal(value.text);
  if (!component.kill_signal) return reader::invalid(value, "a signal");
  return {};
}

Result<> no_bell(Component& component, OptionValue /*value*/) {
  component.bell = false;
  return {};
}

// Read before the components are, since it can make several of one.
Result<> het_group(Component& /*component*/, OptionValue /*value*/) { return {}; }

// clang-format off
constexpr auto kSrunOptions = std::to_array<InteractiveOption>({
    {{"jobid", 0, kRequired, "JOB", "run in this job of yours"}, job_id},
    {{"het-group", 0, kRequired, "LIST", "run in these components of a heterogeneous job"}, het_group},
    {{"pack-group", 0, kRequired}, het_group},
    {{"exact", 0, kNone, "", "take only the CPUs that the tasks need", "SLURM_EXACT"}, flag<&Component::exact>},
    {{"whole", 0, kNone, "", "take all of the job's CPUs on each node", "SLURM_WHOLE"}, whole},
    {{"overlap", 0, kNone, "", "share CPUs, memory and GPUs with other steps", "SLURM_OVERLAP"},
     flag<&Component::overlap>},
    {{"relative", 'r', kRequired, "N", "start from the job's node N"}, number<&Component::relative>},
    {{"external-launcher", 0, kNone, "", "for mpirun's daemons: use all of the job, and hold nothing"},
     flag<&Component::is_launcher>},
    {{"interactive"}, flag<&Component::is_interactive>},
    {{"immediate", 'I', kOptional, "SECONDS", "give up rather than wait", "SLURM_IMMEDIATE"},
     number<&Component::immediate>},
    {{"pty", 0, kNone, "", "give task 0 a terminal"}, flag<&Component::pty>},
    {{"label", 'l', kNone, "", "put the task's number before each line", "SLURM_LABELIO"}, flag<&Component::label>},
    {{"unbuffered", 'u', kNone, "", "pass output on at once, not by lines", "SLURM_UNBUFFEREDIO"},
     flag<&Component::unbuffered>},
    {{"multi-prog", 0, kNone, "", "the command is a file with a program for each task"}, flag<&Component::multi_prog>},
    {{"mpi", 0, kRequired, "none|list", "none: offer the tasks neither PMIx nor PMI", "SLURM_MPI_TYPE"}, mpi},
    {{"cpu-bind", 0, kRequired, "KIND", "cores, threads, sockets, none, map_cpu:LIST...", "SLURM_CPU_BIND"},
     cpu_binding},
    {{"cpu_bind", 0, kRequired}, cpu_binding},
    {{"kill-on-bad-exit", 'K', kOptional, "0|1", "end the step when a task fails", "SLURM_KILL_BAD_EXIT"},
     flag<&Component::kill_on_bad_exit>},
    {{"wait", 'W', kRequired, "SECONDS", "end the step this long after its first task", "SLURM_WAIT"},
     number<&Component::wait>},
    {{"quit-on-interrupt", 0, kNone, "", "one Ctrl-C ends the step"}, flag<&Component::quit_on_interrupt>},
    {{"disable-status", 'X', kNone, "", "pass Ctrl-C on to the tasks", "SLURM_DISABLE_STATUS"},
     flag<&Component::disable_status>},
    {{"preserve-env", 'E', kNone, "", "leave SLURM_NTASKS and SLURM_NNODES as the job has them"},
     flag<&Component::preserve_env>},
    {{"prolog", 0, kRequired, "PROGRAM", "run it here before the step", "SLURM_PROLOG"}, program<&Component::prolog>},
    {{"epilog", 0, kRequired, "PROGRAM", "run it here after the step", "SLURM_EPILOG"}, program<&Component::epilog>},
    {{"task-prolog", 0, kRequired, "PROGRAM", "run it before each task", "SLURM_TASK_PROLOG"},
     program<&Component::task_prolog>},
    {{"task-epilog", 0, kRequired, "PROGRAM", "run it after each task", "SLURM_TASK_EPILOG"},
     program<&Component::task_epilog>},
    {{"bcast", 0, kOptional, "PATH", "copy the program to the nodes first", "SLURM_BCAST"},
     text<&Component::broadcast_to>},
    {{"threads", 'T', kRequired, "N", "how many nodes each node of the tree starts", "SLURM_THREADS"},
     number<&Component::fan_out>},

    // Refused.
    {{"bcast-exclude", 0, kRequired}},
    {{"compress", 0, kOptional}},
    {{"msg-timeout", 0, kRequired}},
    {{"no-allocate", 'Z'}},
    {{"send-libs", 0, kOptional}},
    {{"slurmd-debug", 0, kRequired}},
    {{"wait-for-children"}},
});

constexpr auto kSallocOptions = std::to_array<InteractiveOption>({
    {{"immediate", 'I', kOptional, "SECONDS", "give up rather than wait", "SALLOC_IMMEDIATE"},
     number<&Component::immediate>},
    {{"no-shell", 0, kNone, "", "run nothing, and leave the job for `srun --jobid`"}, flag<&Component::no_shell>},
    {{"kill-command", 'K', kOptional, "SIGNAL", "signal the command when the job ends", "SALLOC_KILL_CMD"},
     kill_command},
    {{"bell", 0, kNone, "", "ring when the job starts", "SALLOC_BELL"}, flag<&Component::bell>},
    {{"no-bell", 0, kNone, "", "", "SALLOC_NO_BELL"}, no_bell},
});
// clang-format on

constexpr auto kForScripts =
    std::to_array<std::string_view>({"array", "batch", "export-file", "get-user-env", "ignore-pbs",
                                     "kill-on-invalid-dep", "no-requeue", "parsable", "requeue", "wait", "wrap"});
constexpr auto kForTasks =
    std::to_array<std::string_view>({"error", "export", "input", "open-mode", "output", "propagate", "test-only"});

}  // namespace

Result<> InteractiveOption::apply(Component& component, std::string_view text) const {
  if (of_job != nullptr) return of_job->apply(component.job, text);
  if (read == nullptr) return unsupported_option(spec.name);
  return read(component, {spec.name, text});
}

std::vector<InteractiveOption> interactive_options(Interactive command) {
  const bool is_srun = command == Interactive::kSrun;
  const auto own = is_srun ? std::span<const InteractiveOption>{kSrunOptions} : kSallocOptions;
  std::vector<InteractiveOption> options{own.begin(), own.end()};
  for (const JobOption& option : job_options()) {
    const std::string_view name = option.spec.name;
    if (std::ranges::count(kForScripts, name) == 0 && (is_srun || std::ranges::count(kForTasks, name) == 0))
      options.push_back({.spec = option.spec, .of_job = &option});
  }
  return options;
}

}  // namespace sluice
