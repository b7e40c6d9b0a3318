// srun: runs tasks as a step of a job, which it first asks for if there is none.
#include <sys/resource.h>
#include <sys/wait.h>

#include <cerrno>

#include "base/search_path.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/interactive/allocation.h"
#include "commands/interactive/broadcast.h"
#include "commands/interactive/step_launch.h"
#include "commands/interactive/step_request.h"
#include "commands/inventory/gres_help.h"
#include "commands/submitting.h"
#include "model/step.h"
#include "model/variables.h"
#include "wire/client.h"

namespace sluice {
namespace {

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS] COMMAND [ARGUMENT...] [: [OPTIONS] COMMAND...]",
    .about =
        "Runs tasks on the cluster, with their input and output here. Inside a job it starts a step of that job.\n"
        "Outside, it first waits for a job of its own. MPI programs need no further option.",
    .examples =
        "  srun --nodes=2 --ntasks-per-node=32 ./simulate\n"
        "  srun --exact --ntasks=1 ./part 1 & srun --exact --ntasks=1 ./part 2 & wait\n"
        "  srun --jobid=1234 --pty bash\n",
    .operands = Operands::kEndOptions,
    .misuse_status = kMisuseStatus,
};

int test_only(Console& console, const pb::Attend& request) {
  if (!request.has_submit())
    return report_failure(console, {"--test-only is for a new job, and not for a step in one"});
  pb::Call call;
  *call.mutable_submit() = request.submit();
  call.mutable_submit()->set_test_only(true);
  const Result<pb::Reply> reply = call_controller(std::move(call));
  if (!reply) return report_failed_test(console, reply.error());
  print_estimate(console, reply->submitted());
  return 0;
}

// --prolog and --epilog get the step's environment, and its command as their arguments.
void run_hook(Console& console, const std::string& program, const pb::Environment& environment) {
  if (program.empty()) return;
  std::vector<std::string> words{program};
  words.insert(words.end(), environment.arguments().begin(), environment.arguments().end());
  const Result<pid_t> child = start_here(words, merge_variables({environment.variables()}));
  if (!child) console.error(child.error());
  while (child && ::waitpid(*child, nullptr, 0) < 0 && errno == EINTR) continue;
}

// For --bcast. Gives the status to exit with, or zero.
int broadcast_programs(Console& console, std::span<const Component> components, const pb::Granted& granted,
                       pb::StepPlan& plan) {
  for (int index = 0; const Component& options : components) {
    const pb::Step& step = granted.components(index).step();
    pb::StepPlan::Component& component = *plan.mutable_components(index++);
    if (!options.broadcast_to) continue;
    const std::string& name = options.command.front();
    Broadcast what{.nodes = step.node_list(),
                   .source = find_program(name, component.search_path()).value_or(name),
                   .destination = path_from(component.work_dir(), *options.broadcast_to),
                   .force = true};
    what.job.set_id(step.id().job());
    if (what.destination.ends_with('/')) what.destination += "slurm_bcast_" + step_label(step.id());
    if (const int status = broadcast(console, what); status != 0) return status;
    component.mutable_environment()->set_arguments(0, what.destination);
  }
  return 0;
}

// A labelled step may have a file for each task. The tasks have been given the limit as it was.
void allow_all_files() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
}

int run_step(Console& console, std::span<const Component> components, StepLaunch& launch, Attendance& attendance) {
  const Component& first = components.front();
  if (const auto granted = await_grant(console, attendance, first); !granted) return granted.error();
  const pb::Granted& granted = *attendance.granted();
  allow_all_files();
  const Result<> laid_out = launch.lay_out(granted);
  if (const int status = laid_out ? broadcast_programs(console, components, granted, launch.plan())
                                  : report_failure(console, laid_out.error());
      status != 0) {
    attendance.leave();
    return status;
  }
  for (const pb::Granted::Component& each : granted.components()) {
    if (first.job.verbose)
      console.complain(format("srun: launching StepId={} on {}: {} tasks", step_label(each.step().id()),
                              each.step().node_list(), task_count(each.step())));
  }
  const pb::Environment& environment = launch.plan().components(0).environment();
  run_hook(console, first.prolog.value_or(granted.rules().srun_prolog()), environment);
  const int status = StepRoot{console, launch.plan(), launch.output(), &attendance, launch.conduct()}.run();
  run_hook(console, first.epilog.value_or(granted.rules().srun_epilog()), environment);
  return status;
}

}  // namespace

int run_srun(Console& console, Words words) {
  fill_standard_streams();
  auto components = read_components(console, kSynopsis, Interactive::kSrun, words);
  if (!components) return components.error();
  if (components->front().mpi == "list") {
    console.print("MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix\n");
    return 0;
  }
  if (components->front().job.lists_gres) return inventory::list_gres(console);
  if (components->back().command.empty()) {
    console.complain("srun: fatal: No command given to execute.");
    return 1;
  }
  Result<pb::Attend> request = request_steps(console, *components, words);
  if (!request) return report_failure(console, request.error());
  if (components->front().job.test_only) return test_only(console, *request);
  Result<StepLaunch> launch = StepLaunch::prepare(console, *components);
  if (!launch) return report_failure(console, launch.error());
  if (const Result<> queued = queue_step_signals(); !queued) return report_failure(console, queued.error());
  Attendance attendance{std::move(*request)};
  return run_step(console, *components, *launch, attendance);
}

}  // namespace sluice
