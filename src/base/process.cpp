#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/files.h"
#include "base/text.h"

namespace sluice {

std::vector<char*> to_argv(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Result<pid_t> spawn(const Program& program) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Copies above the targets, so that filling one target cannot close another's source.
  const int end = static_cast<int>(program.descriptors.size()) + 1;
  std::vector<Descriptor> copies;
  for (int target = 0; target < end; ++target) {
    const int source = target == 0 ? -1 : program.descriptors[static_cast<std::size_t>(target) - 1];
    if (source < 0) {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    } else if (copies.emplace_back(::fcntl(source, F_DUPFD_CLOEXEC, end))) {
      posix_spawn_file_actions_adddup2(&actions, copies.back().get(), target);
    } else {
      posix_spawn_file_actions_destroy(&actions);
      return fail_errno(program.arguments.front());
    }
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, end);
  posix_spawn_file_actions_addchdir_np(&actions, "/");

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = posix_spawn(&pid, program.arguments.front().c_str(), &actions, &attributes,
                                to_argv(program.arguments).data(), to_argv(program.variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) return fail_errno(program.arguments.front());
  return pid;
}

bool await_exit(pid_t pid, std::chrono::milliseconds patience) {
  const Descriptor handle{static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))};
  pollfd exited{.fd = handle.get(), .events = POLLIN};
  return !handle || ::poll(&exited, 1, static_cast<int>(patience.count())) == 1;
}

std::vector<std::string> plain_environment() {
  std::vector<std::string> variables{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"};
  for (const char* name : {"TZ", "LANG"}) {
    if (const auto value = environment_variable(name)) variables.push_back(format("{}={}", name, *value));
  }
  return variables;
}

Result<std::string> installation_prefix() {
  TRY_ASSIGN(const std::string program, read_link("/proc/self/exe"));
  const std::string folder = parent_folder(program);
  return parent_folder(folder.ends_with("/libexec/sluice") ? parent_folder(folder) : folder);
}

std::string helper_program(std::string_view prefix, std::string_view name) {
  return path_from(prefix, format("libexec/sluice/{}", name));
}

}  // namespace sluice
