#include "node/task_hooks.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "base/process.h"
#include "base/text.h"
#include "model/variables.h"
#include "node/user_process.h"

namespace sluice {
namespace {

Result<> run_hook(std::string_view role, const std::string& path, const std::vector<std::string>& variables,
                  int output) {
  const pid_t child = ::fork();
  if (child == 0) {
    // The task's input is not for it.
    if (open_as(STDIN_FILENO, "/dev/null", 0, "") && ::dup2(output, STDOUT_FILENO) >= 0)
      ::execve(path.c_str(), to_argv({path}).data(), to_argv(variables).data());
    exit_with(fail_errno(format("cannot run the task {} {}", role, path)));
  }
  int status = 0;
  if (child < 0 || ::waitpid(child, &status, 0) != child) return fail_errno(path);
  if (WIFSIGNALED(status)) return fail("the task {} {} was ended by signal {}", role, path, WTERMSIG(status));
  if (status != 0) return fail("the task {} {} exited with status {}", role, path, WEXITSTATUS(status));
  return {};
}

}  // namespace

Result<> run_task_prolog(const std::string& path, std::vector<std::string>& variables) {
  if (path.empty()) return {};
  // A file and not a pipe, which a program that the prolog leaves running would hold open.
  const Descriptor output{::memfd_create("prolog", MFD_CLOEXEC)};
  if (!output) return fail_errno(path);
  const Result<> ran = run_hook("prolog", path, variables, output.get());
  ::lseek(output.get(), 0, SEEK_SET);
  TRY_ASSIGN(const std::string text, read_all(output.get(), "the task prolog's output", kMaxEnvironmentBytes));

  Variables changes;
  for (const std::string_view line : split(text, "\n")) {
    const auto [verb, rest] = split_once(line.substr(std::min(line.find_first_not_of(" \t"), line.size())), ' ');
    const auto [name, value] = split_once(rest, '=');
    if (verb == "print") write_all(STDOUT_FILENO, format("{}\n", rest));
    if (verb == "export" && rest.contains('=')) changes.set(trim(name), value);
    if (verb == "unset") changes.remove(trim(name));
  }
  variables = merge_variables({pack_variables(variables), changes.take()});
  return ran;
}

Result<> run_task_epilog(const std::string& path, const std::vector<std::string>& variables) {
  return path.empty() ? Result<>{} : run_hook("epilog", path, variables, STDOUT_FILENO);
}

}  // namespace sluice
