#include "node/user_process.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/display.h"
#include "base/files.h"
#include "base/text.h"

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

}  // namespace

Result<> become_user(const pb::Launch& launch) {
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
  return {};
}

Result<> enter_folder(const std::string& work_dir) {
  if (::chdir(work_dir.c_str()) == 0) return {};
  return fail_errno(format("cannot enter the working directory {}", work_dir));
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

Result<> open_outputs(const std::string& output, const std::string& error, bool append) {
  // Always appending, so that the two streams, and jobs that share a file, never write over each other.
  const int flags = O_WRONLY | O_CREAT | O_APPEND | (append ? 0 : O_TRUNC);
  if (!error.empty()) TRY(open_as(STDERR_FILENO, error, flags, error == output ? "the output file" : "the error file"));
  if (output.empty()) return {};
  if (output != error) return open_as(STDOUT_FILENO, output, flags, "the output file");
  if (::dup2(STDERR_FILENO, STDOUT_FILENO) < 0) return fail_errno(output);
  return {};
}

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

std::string complaint(std::string_view text) {
  std::string lines;
  for (const std::string_view line : split(text, "\n")) lines += format("slurmstepd: error: {}\n", printable(line));
  return lines;
}

void complain(std::string_view text) { write_all(STDERR_FILENO, complaint(text)); }

void exit_with(const Result<>& result) {
  if (!result) complain(result.error().message);
  ::_exit(result ? 0 : 1);
}

}  // namespace sluice
