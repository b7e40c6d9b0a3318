#include "node/script_run.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/process.h"
#include "node/task_hooks.h"
#include "node/user_process.h"

namespace sluice {

Result<> ScriptRun::begin() {
  cause_page_.front() = '\0';
  TRY_ASSIGN(script_, processes().fork_task({}));
  if (script_ != 0) return {};
  const std::string cause = exec_script().error().message;
  complain(cause);
  cause_page_[cause.copy(cause_page_.data(), cause_page_.size() - 1)] = '\0';
  ::_exit(1);
}

Result<pb::Environment> ScriptRun::enter(bool is_first) const {
  const pb::Launch& job = launch();
  const auto open_files = [&] { return open_outputs(job.output(), job.error(), job.append_output() || !is_first); };
  TRY(become_user(job));
  pb::Environment submitted;
  if (!job.has_environment() || !submitted.ParseFromString(job.environment()))
    return fail("the job's stored script or environment is missing or damaged");
  ::umask(submitted.has_umask() ? submitted.umask() : 022);

  if (const Result<> entered = enter_folder(job.work_dir()); !entered) {
    // The cause also goes into the job's errors, unless opening those would make the very folder that is missing.
    const std::string inside = path_from(job.work_dir(), "");
    if (!job.output().starts_with(inside) && !job.error().starts_with(inside)) static_cast<void>(open_files());
    return Failure{entered.error()};
  }
  TRY(open_files());
  return submitted;
}

Result<> ScriptRun::exec_script() const {
  TRY_ASSIGN(const pb::Environment submitted, enter(true));
  TRY(open_as(STDIN_FILENO, launch().input(), O_RDONLY, "the input file"));
  TRY_ASSIGN(const std::string bound, processes().bind_self({}));
  std::vector<std::string> variables = job_environment(launch(), submitted, site(), bound);
  TRY(run_task_prolog(launch().task_prolog(), variables));

  std::vector<std::string> words{script_path_};
  words.insert(words.end(), submitted.arguments().begin(), submitted.arguments().end());
  const std::vector<char*> argv = to_argv(words);
  const std::vector<char*> envp = to_argv(variables);
  apply_limits(launch(), submitted);
  ::execve(script_path_.c_str(), argv.data(), envp.data());
  if (errno == ENOENT)
    return fail("cannot run the script: the interpreter that its first line names is not on node {}", site().node);
  return fail_errno("cannot run the script");
}

Result<> ScriptRun::run_epilog() const {
  TRY_ASSIGN(const pb::Environment submitted, enter(false));
  return run_task_epilog(launch().task_epilog(), job_environment(launch(), submitted, site(), {}));
}

void ScriptRun::take_exit(const Processes::Exit& exit) {
  if (exit.pid != script_) return;
  script_ = 0;
  if (WIFSIGNALED(exit.status)) outcome().set_signal(static_cast<std::uint32_t>(WTERMSIG(exit.status)));
  if (WIFEXITED(exit.status)) outcome().set_exit_status(static_cast<std::uint32_t>(WEXITSTATUS(exit.status)));
  if (cause_page_.front() != '\0') {
    outcome().set_kind(pb::Outcome::NOT_STARTED);
    outcome().set_cause(std::string{cause_page_.begin(), std::ranges::find(cause_page_, '\0')});
  } else if (!launch().task_epilog().empty()) {
    start_epilog([this] { exit_with(run_epilog()); });
  }
}

void ScriptRun::signal_leader(int signal) {
  if (script_ != 0) ::kill(script_, signal);
}

void ScriptRun::announce_stop(std::string_view when_and_why) {
  note(format("*** JOB {} ON {} {} ***", id().job(), site().node, when_and_why));
}

// From a child, since the file is the user's, and not for long, since it may be on a file system that hangs.
void ScriptRun::note(std::string_view text) {
  constexpr std::chrono::milliseconds kLongestWait{500};
  const pid_t writer = ::fork();
  if (writer == 0) {
    if (become_user(launch()) && open_as(STDERR_FILENO, launch().error(), O_WRONLY | O_APPEND | O_NONBLOCK, ""))
      complain(text);
    ::_exit(0);
  }
  if (writer > 0 && await_exit(writer, kLongestWait)) ::waitpid(writer, nullptr, WNOHANG);
}

}  // namespace sluice
