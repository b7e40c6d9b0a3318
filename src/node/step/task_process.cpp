#include "node/step/task_process.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "base/process.h"
#include "base/search_path.h"
#include "base/text.h"
#include "model/job.h"
#include "model/variables.h"
#include "node/task_hooks.h"
#include "node/user_process.h"
#include "wire/task_files.h"

namespace sluice {
namespace {

std::vector<std::string> environment_of(const StepPart& step, TaskPlace place, std::string_view more) {
  std::vector<std::string> ranks;
  for (const std::uint32_t rank : step.part().ranks()) ranks.push_back(std::to_string(rank));
  Variables task;
  describe_node(task, step.launch.share());
  task.set("SLURM_PROCID", place.rank);
  task.set("SLURM_LOCALID", place.local);
  task.set("SLURM_NODEID", step.number);
  task.set("SLURM_GTIDS", join(ranks));
  Variables defaults;
  defaults.set("TMPDIR", "/tmp");
  // Ranks that share a machine and think that they do not would give their shared memory the same names.
  if (step.plan.parts_size() > 1 && step.plan.offers_pmix() && !step.site.stand_in_folder.empty()) {
    for (const auto* name : {"OMPI_MCA_btl_vader_backing_directory", "OMPI_MCA_btl_sm_backing_directory",
                             "OMPI_MCA_osc_sm_backing_directory", "OMPI_MCA_osc_rdma_backing_directory"})
      task.set(name, step.site.stand_in_folder);
  }
  return merge_variables({defaults.take(), step.component().environment().variables(), task.take(), more,
                          own_variables(step.site, step.component().work_dir())});
}

// In a line of --multi-prog, %t is the task and %o its place among the line's tasks.
std::vector<std::string> command_of(const pb::StepPlan::Component& component, std::uint32_t rank) {
  const std::uint32_t task = rank - component.first_rank();
  for (const pb::StepPlan::Program& program : component.programs()) {
    const IndexSet tasks = unpack(program.tasks());
    if (!tasks.contains(task)) continue;
    std::uint32_t offset = 0;
    tasks.for_each([&](std::uint32_t other) { offset += other < task ? 1 : 0; });
    std::vector<std::string> words{program.words().begin(), program.words().end()};
    for (std::string& word : words) {
      for (std::size_t at = word.find('%'); at != std::string::npos; at = word.find('%', at + 1)) {
        if (word[at + 1] == 't' || word[at + 1] == 'o')
          word.replace(at, 2, std::to_string(word[at + 1] == 't' ? task : offset));
      }
    }
    return words;
  }
  return {component.environment().arguments().begin(), component.environment().arguments().end()};
}

Result<> open_files(const StepPart& step, std::uint32_t rank) {
  const pb::StepPlan::Component& component = step.component();
  const auto path = [&](const std::string& pattern) {
    return pattern.empty() ? "" : task_file(step.plan, static_cast<int>(step.number), rank, pattern);
  };
  TRY(open_outputs(path(component.output()), path(component.error()), component.append_output()));
  return component.input().empty() ? Result<>{}
                                   : open_as(STDIN_FILENO, path(component.input()), O_RDONLY, "the input file");
}

void take_streams(TaskEnds& ends) {
  for (int target = 0; const Descriptor& stream : ends.streams) {
    if (stream) ::dup2(stream.get(), target);
    ++target;
  }
  if (ends.is_terminal) ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);
}

void wait_for_others(Pipe& files_opened) {
  files_opened.write_end.close();
  for (char unused = 0; ::read(files_opened.read_end.get(), &unused, 1) < 0 && errno == EINTR;) continue;
}

// As Slurm looks for a command: along the task's PATH, and then in its working directory.
std::string locate(const StepPart& step, const std::string& name, const std::vector<std::string>& variables) {
  if (step.component().runs_own_command()) return path_from(step.site.commands_folder, name);
  const auto own_path =
      std::ranges::find_if(variables, [](const std::string& each) { return each.starts_with("PATH="); });
  return find_program(name,
                      own_path != variables.end() ? split_once(*own_path, '=').after : step.component().search_path())
      .value_or(name);
}

Result<> prepare_and_exec(const StepPart& step, TaskStart& task, int& status) {
  const pb::StepPlan::Component& component = step.component();
  // The reason for a failure is for the user, so their streams come into place either way.
  const Result<> became = become_user(step.launch);
  take_streams(task.ends);
  TRY(Result<>{became});
  ::umask(component.environment().has_umask() ? component.environment().umask() : 022);
  TRY(enter_folder(component.work_dir()));
  TRY(open_files(step, task.place.rank));
  if (task.files_opened != nullptr) wait_for_others(*task.files_opened);
  TRY_ASSIGN(const std::string bound, step.processes.bind_self(task.place));

  // While a prolog runs, nothing of the supervisor's may be held open.
  if (task.pmi && (::dup2(task.pmi.get(), kPmiDescriptor) < 0 || ::fcntl(kPmiDescriptor, F_SETFD, 0) != 0))
    return fail_errno("PMI_FD");
  ::close_range(task.pmi ? kPmiDescriptor + 1 : kPmiDescriptor, UINT_MAX, 0);
  std::vector<std::string> variables = environment_of(step, task.place, bound + task.mpi_variables);
  TRY(run_task_prolog(step.launch.task_prolog(), variables));
  TRY(run_task_prolog(component.task_prolog(), variables));

  const std::vector<std::string> words = command_of(component, task.place.rank);
  if (words.empty()) return fail("task {} has no command", task.place.rank);
  const std::string program = locate(step, words.front(), variables);
  const std::vector<char*> argv = to_argv(words);
  const std::vector<char*> envp = to_argv(variables);
  apply_limits(step.launch, component.environment());
  ::execve(program.c_str(), argv.data(), envp.data());
  status = errno;
  return fail_errno(format("execve(): {}", program));
}

}  // namespace

void exec_task(const StepPart& step, TaskStart task) {
  int status = 1;
  complain(prepare_and_exec(step, task, status).error().message);
  ::_exit(status);
}

void run_epilogs(const StepPart& step, TaskPlace place) {
  if (!become_user(step.launch)) ::_exit(1);
  ::close_range(STDERR_FILENO + 1, UINT_MAX, 0);
  ::umask(step.component().environment().umask());
  static_cast<void>(enter_folder(step.component().work_dir()));
  const std::vector<std::string> variables = environment_of(step, place, {});
  static_cast<void>(run_task_epilog(step.component().task_epilog(), variables));
  exit_with(run_task_epilog(step.launch.task_epilog(), variables));
}

}  // namespace sluice
