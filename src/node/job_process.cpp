#include "node/job_process.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/files.h"
#include "base/process.h"

namespace sluice {
namespace {

Result<> become_owner(const pb::Launch& launch) {
  const uid_t uid = launch.owner().uid();
  const gid_t gid = launch.owner().gid();
  if (const uid_t self = ::geteuid(); self != 0) {
    if (self == uid) return {};
    return fail("the node's agent runs as uid {}, and cannot run a job of uid {}", self, uid);
  }
  const auto& groups = launch.login().groups();
  if (::setgroups(static_cast<std::size_t>(groups.size()), groups.data()) != 0 || ::setresgid(gid, gid, gid) != 0 ||
      ::setresuid(uid, uid, uid) != 0) {
    return fail_errno(format("cannot become user {}", launch.owner().user()));
  }
  return {};
}

Result<> open_as(int target, const std::string& path, int flags, std::string_view role) {
  Result<Descriptor> file = open_file(path, flags | O_NOCTTY, 0666);
  if (!file && errno == ENOENT && (flags & O_CREAT) != 0) {
    const Result<> made = make_folders(parent_folder(path));
    if (!made) return fail("cannot make the folder for {} {}: {}", role, path, made.error().message);
    file = open_file(path, flags | O_NOCTTY, 0666);
  }
  if (!file) return fail("cannot open {} {}", role, file.error().message);
  if (::dup2(file->get(), target) < 0) return fail_errno(path);
  return {};
}

Result<> open_outputs(const pb::Launch& launch) {
  // Always appending, so that the two streams, and jobs that share a file, never write over each other.
  const int flags = O_WRONLY | O_CREAT | O_APPEND | (launch.append_output() ? 0 : O_TRUNC);
  TRY(open_as(STDERR_FILENO, launch.error(), flags,
              launch.error() == launch.output() ? "the output file" : "the error file"));
  if (launch.output() != launch.error()) return open_as(STDOUT_FILENO, launch.output(), flags, "the output file");
  if (::dup2(STDERR_FILENO, STDOUT_FILENO) < 0) return fail_errno(launch.output());
  return {};
}

// A limit above the node's hard limit is lowered to that.
void apply_limits(const pb::Launch& launch, const pb::Environment& submitted) {
  for (const pb::Environment::Limit& asked : submitted.limits()) {
    if (asked.resource() >= RLIM_NLIMITS) continue;
    if (!asked.on_request() && (launch.propagated_limits() >> asked.resource() & 1U) == 0) continue;
    const auto resource = static_cast<__rlimit_resource>(asked.resource());
    rlimit limit{};
    if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur == asked.soft()) continue;
    limit.rlim_cur = std::min<rlim_t>(asked.soft(), limit.rlim_max);
    ::setrlimit(resource, &limit);
  }
}

Result<> prepare_and_exec(const pb::Launch& launch, const std::string& script_path, const Site& site,
                          const Processes& processes) {
  const pid_t supervisor = ::getppid();
  // Until the job's own are open, nothing of the user's may reach the daemons' log.
  TRY(open_as(STDERR_FILENO, "/dev/null", O_WRONLY, "the error file"));
  ::setsid();
  TRY(become_owner(launch));
  // After the change of user, which clears it. The script must not run on where nothing can stop it.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != supervisor) return fail("its supervisor has gone");
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);

  pb::Environment submitted;
  if (!launch.has_environment() || !submitted.ParseFromString(launch.environment())) {
    return fail("the job's stored script or environment is missing or damaged");
  }
  ::umask(submitted.has_umask() ? submitted.umask() : 022);
  if (::chdir(launch.work_dir().c_str()) != 0) {
    const Failure failure = fail_errno(format("cannot enter the working directory {}", launch.work_dir()));
    // The cause also goes into the job's errors, unless opening those would make the very folder that is missing.
    const std::string inside = path_from(launch.work_dir(), "");
    if (!launch.output().starts_with(inside) && !launch.error().starts_with(inside))
      static_cast<void>(open_outputs(launch));
    return failure;
  }
  TRY(open_outputs(launch));
  TRY(open_as(STDIN_FILENO, launch.input(), O_RDONLY, "the input file"));

  std::vector<std::string> words{script_path};
  words.insert(words.end(), submitted.arguments().begin(), submitted.arguments().end());
  TRY_ASSIGN(const std::string bound, processes.bind_self({}));
  const std::vector<std::string> variables = job_environment(launch, submitted, site, bound);
  const std::vector<char*> argv = to_argv(words);
  const std::vector<char*> envp = to_argv(variables);
  apply_limits(launch, submitted);
  ::execve(script_path.c_str(), argv.data(), envp.data());
  if (errno == ENOENT)
    return fail("cannot run the script: the interpreter that its first line names is not on node {}", site.node);
  return fail_errno("cannot run the script");
}

}  // namespace

Error exec_script(const pb::Launch& launch, const std::string& script_path, const Site& site,
                  const Processes& processes) {
  Error error = prepare_and_exec(launch, script_path, site, processes).error();
  write_all(STDERR_FILENO, format("slurmstepd: error: {}\n", error.message));
  return error;
}

void append_to_errors(const pb::Launch& launch, std::string_view line) {
  if (!become_owner(launch)) return;
  const Result<Descriptor> file = open_file(launch.error(), O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY);
  if (file) write_all(file->get(), format("slurmstepd: error: {}\n", line));
}

}  // namespace sluice
