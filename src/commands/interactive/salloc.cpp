// salloc and `sluice shell`: hold a job while a command runs here.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/process.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/environment.h"
#include "commands/interactive/allocation.h"
#include "commands/interactive/signal_queue.h"
#include "commands/interactive/task_board.h"
#include "commands/inventory/gres_help.h"
#include "commands/submitting.h"
#include "model/job_filter.h"
#include "model/messages.h"
#include "model/variables.h"
#include "wire/client.h"

namespace sluice {
namespace {

constexpr Synopsis kSallocSynopsis{
    .usage = "[OPTIONS] [: OPTIONS...] [COMMAND [ARGUMENT...]]",
    .about =
        "Waits for a job, runs the command here, or else your shell, and gives the job back when that ends.\n"
        "srun and mpirun in the command start their tasks on the job's nodes.",
    .examples = "  salloc --nodes=2 --time=30\n  salloc --ntasks=8 mpirun ./simulate\n",
    .operands = Operands::kEndOptions,
    .misuse_status = kMisuseStatus,
};

constexpr Synopsis kShellSynopsis{
    .usage = "[OPTIONS] | JOB",
    .about =
        "Opens your shell on a node, in a new job that ends when you leave it. srun and mpirun there can use all of "
        "the\n"
        "job. Given a running job of yours, it opens the shell in that job instead, beside whatever runs there.",
    .examples = "  sluice shell\n  sluice shell --cpus-per-task=8 --gpus=1 --time=2:00:00\n  sluice shell 1234\n",
};

std::string own_shell() {
  const std::string_view shell = environment_variable("SHELL").value_or("");
  return std::string{shell.empty() ? "/bin/sh" : shell};
}

// The arguments of the srun that opens a shell on a job's first node.
std::vector<std::string> shell_step() {
  std::vector<std::string> words{"--interactive", "--preserve-env", own_shell()};
  if (::isatty(STDIN_FILENO) == 1) words.insert(words.begin(), "--pty");
  return words;
}

Result<std::vector<std::string>> with_own_srun(std::vector<std::string> arguments) {
  TRY_ASSIGN(const std::string prefix, installation_prefix());
  arguments.insert(arguments.begin(), path_from(prefix, "bin/srun"));
  return arguments;
}

class Holder {
 public:
  Holder(Console& console, const Component& options, Attendance& attendance)
      : console_{console}, options_{options}, attendance_{attendance} {}

  // Runs the command, gives the job back, and returns the status to exit with.
  int hold(const Result<std::vector<std::string>>& command, std::string_view own_variables) {
    const std::vector<std::string> variables =
        merge_variables({own_variables, attendance_.granted()->components(0).variables(),
                         thread_variables(options_.job.spec.request().cpus_per_task())});
    const Result<pid_t> child = command ? start_here(*command, variables) : Failure{command.error()};
    if (!child) console_.error(child.error());
    pb::Relay::Exit exit;
    exit.set_status(child ? await(*child) : W_EXITCODE(1, 0));
    if (!attendance_.ended()) give_back(exit.status());
    return exit_status_of(exit);
  }

  void say(std::string_view text) const {
    if (!options_.job.quiet) console_.complain(format("{}: {}", console_.program(), text));
  }

 private:
  int await(pid_t child) {
    int status = 0;
    for (Poller poller; ::waitpid(child, &status, WNOHANG) == 0; poller.wait()) {
      // The terminal sends the command its own SIGINT and SIGQUIT.
      while (const std::optional<int> signal = take_signal()) {
        if (*signal == SIGCHLD) poller.wake_at({});
        if (*signal != SIGCHLD && *signal != SIGINT && *signal != SIGQUIT) ::kill(child, *signal);
      }
      if (attendance_.ended() && !std::exchange(was_revoked_, true)) revoke(child);
      watch_signals(poller);
      attendance_.watch(poller);
    }
    return status;
  }

  void revoke(pid_t child) const {
    const std::uint32_t job = attendance_.job();
    say(attendance_.ended() == pb::JOB_TIMEOUT
            ? format("Job {} has exceeded its time limit and its allocation has been revoked.", job)
            : format("Job allocation {} has been revoked.", job));
    // A shell that stayed would look as if it still had the job.
    const bool is_interactive = ::isatty(STDIN_FILENO) == 1;
    if (!options_.kill_signal && !(is_interactive && options_.command.empty())) return;
    const int usual = is_interactive ? SIGHUP : SIGTERM;
    ::kill(child, options_.kill_signal.value_or(0) != 0 ? *options_.kill_signal : usual);
  }

  void give_back(int status) {
    say(format("Relinquishing job allocation {}", attendance_.job()));
    pb::Call call;
    call.mutable_give_back()->set_job(attendance_.job());
    pb::Outcome& outcome = *call.mutable_give_back()->mutable_outcome();
    WIFSIGNALED(status) ? outcome.set_signal(WTERMSIG(status)) : outcome.set_exit_status(WEXITSTATUS(status));
    const Result<pb::Reply> reply = call_controller(std::move(call));
    if (!reply && reply.error().message != message::kAlreadyDone)
      console_.error(reply.error(), "Unable to clean up job allocation: ");
  }

  Console& console_;
  const Component& options_;
  Attendance& attendance_;
  bool was_revoked_ = false;
};

Result<std::vector<std::string>> command_for(const Component& last, const pb::StepRules& rules,
                                             bool wants_shell_on_node) {
  if (wants_shell_on_node) return with_own_srun(shell_step());
  if (!last.command.empty()) return last.command;
  if (!rules.has_interactive_step()) return std::vector{own_shell()};
  // As in Slurm, the site's options are a part of a shell command.
  TRY_ASSIGN(const std::vector<std::string> srun, with_own_srun({}));
  return std::vector<std::string>{"/bin/sh", "-c",
                                  format("exec {} {}", shell_quote(srun.front()), rules.interactive_step())};
}

Result<pb::Attend> request_job(Console& console, std::span<Component> components, Words words) {
  for (Component& component : components) {
    pb::Terms& terms = *component.job.spec.mutable_terms();
    if (terms.name().empty()) terms.set_name(components.front().no_shell ? "no-shell" : "interactive");
    TRY(settle_component(console, component));
  }
  pb::Attend call;
  call.set_holds_job(true);
  TRY_ASSIGN(
      *call.mutable_submit(),
      submission_of(console, components, components.front().no_shell ? pb::Terms::NOTHING : pb::Terms::COMMAND, words));
  const std::string& folder = call.submit().spec().details().work_dir();
  if (::chdir(folder.c_str()) != 0) return fail_errno(format("cannot enter the working directory {}", folder));
  TRY(queue_signals({SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGCHLD}));
  return call;
}

int allocate(Console& console, std::span<Component> components, Words words, bool wants_shell_on_node) {
  fill_standard_streams();
  const Component& first = components.front();
  if (first.job.lists_gres) return inventory::list_gres(console);
  Result<pb::Attend> call = request_job(console, components, words);
  const Result<pb::Environment> environment = call ? capture_environment(first.job, {}) : Failure{call.error()};
  if (!environment) return report_failure(console, environment.error());
  Attendance attendance{std::move(*call)};
  if (const auto granted = await_grant(console, attendance, first); !granted) return granted.error();

  const pb::Granted& granted = *attendance.granted();
  Holder holder{console, components.back(), attendance};
  holder.say(wants_shell_on_node ? format("You are on {}, in job {}. `exit` gives it back.",
                                          granted.components(0).node_list(), attendance.job())
                                 : format("Granted job allocation {}", attendance.job()));
  if (first.bell && ::isatty(STDERR_FILENO) == 1) write_all(STDERR_FILENO, "\a");
  if (first.no_shell) return 0;
  return holder.hold(command_for(components.back(), granted.rules(), wants_shell_on_node), environment->variables());
}

}  // namespace

int run_salloc(Console& console, Words words) {
  auto components = read_components(console, kSallocSynopsis, Interactive::kSalloc, words);
  return components ? allocate(console, *components, words, false) : components.error();
}

int run_shell(Console& console, Words words) {
  auto components = read_components(console, kShellSynopsis, Interactive::kSalloc, words);
  if (!components) return components.error();
  const std::vector<std::string>& operands = components->back().command;
  if (operands.empty()) return allocate(console, *components, words, true);
  if (words.size() > 1 || !parse_job_ref(operands.front()))
    return console.error("give options for a new job, or else only the id of a running one");
  std::vector<std::string> arguments = shell_step();
  arguments.insert(arguments.begin(), "--jobid=" + operands.front());
  return run_srun(console, arguments);
}

}  // namespace sluice
