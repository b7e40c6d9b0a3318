#include "node/job_environment.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/limits.h"
#include "base/process.h"
#include "base/text.h"
#include "model/variables.h"
#include "wire/cluster_folder.h"

namespace sluice {
namespace {

constexpr std::string_view kZero{"\0", 1};

// What the user's login shell ends up with, or if that fails or takes too long, what it starts with.
std::string login_variables(const pb::Launch& launch) {
  constexpr unsigned kLongestLoginSeconds = 120;
  constexpr std::string_view kMark = "SLUICE_ENVIRONMENT_FOLLOWS\n";
  const pb::Login& login = launch.login();
  const std::string& user = launch.owner().user();
  std::vector<std::string> start = plain_environment();
  start.insert(start.end(), {"HOME=" + login.home(), "SHELL=" + login.shell(), "USER=" + user, "LOGNAME=" + user});

  // A file and not a pipe, which a program that the profile leaves running would hold open.
  const Descriptor output{::memfd_create("environment", MFD_CLOEXEC)};
  const pid_t shell = output ? ::fork() : -1;
  if (shell == 0) {
    const int nothing = ::open("/dev/null", O_RDWR | O_CLOEXEC);
    ::dup2(nothing, STDIN_FILENO);
    ::dup2(output.get(), STDOUT_FILENO);
    ::dup2(nothing, STDERR_FILENO);
    if (::chdir(login.home().c_str()) != 0 && ::chdir("/") != 0) ::_exit(1);
    ::alarm(kLongestLoginSeconds);
    const std::vector<std::string> words{"-" + login.shell().substr(login.shell().rfind('/') + 1), "-c",
                                         format("echo {}; exec /usr/bin/env -0", trim(kMark))};
    ::execve(login.shell().c_str(), to_argv(words).data(), to_argv(start).data());
    ::_exit(1);
  }
  if (shell > 0 && ::waitpid(shell, nullptr, 0) == shell && ::lseek(output.get(), 0, SEEK_SET) == 0) {
    const std::string text = read_all(output.get(), "the login environment", kMaxEnvironmentBytes).value_or("");
    if (const std::size_t mark = text.find(kMark); mark != std::string::npos) return text.substr(mark + kMark.size());
  }
  return join(start, kZero);
}

}  // namespace

std::string own_variables(const Site& site, std::string_view work_dir) {
  Variables variables;
  variables.set(kFolderVariable, site.cluster_folder);
  variables.set("PWD", work_dir);
  variables.set("SLURM_TASK_PID", std::to_string(::getpid()));
  return variables.take();
}

std::vector<std::string> job_environment(const pb::Launch& launch, const pb::Environment& submitted, const Site& site,
                                         const std::string& bound) {
  std::string login;
  if (submitted.from_login()) {
    login = std::string{kZero} + login_variables(launch);
    // Slurm's commands would be on the login PATH.
    const std::string path = format("{}PATH=", kZero);
    if (const std::size_t at = login.find(path); at != std::string::npos)
      login.insert(at + path.size(), site.commands_folder + ':');
  }

  return merge_variables({launch.default_variables(), login, submitted.variables(), launch.job_variables(), bound,
                          own_variables(site, launch.work_dir())});
}

}  // namespace sluice
