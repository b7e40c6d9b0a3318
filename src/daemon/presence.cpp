#include "daemon/presence.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <csignal>

namespace sluice {

std::string controller_lock(const ClusterFolder& folder) {
  return folder.file(format("run/controller{}", kLockSuffix));
}

std::string agent_lock(const ClusterFolder& folder, std::string_view node) {
  return folder.file(format("run/{}{}{}", kAgentLockPrefix, node, kLockSuffix));
}

Result<Descriptor> become_daemon(const std::string& lock_path) {
  ::umask(022);
  // Both are reported by the call that fails.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }

  // Nobody else may open it: a reader's lock would keep the daemon from starting.
  TRY_ASSIGN(Descriptor file, open_file(lock_path, O_RDWR | O_CREAT, 0600));
  struct flock lock{.l_type = F_WRLCK};
  if (::fcntl(file.get(), F_SETLK, &lock) == 0) return file;
  if (const auto holder = lock_holder(lock_path)) return fail("it is running already, as process {}", *holder);
  return fail_errno(lock_path);
}

std::optional<pid_t> lock_holder(const std::string& lock_path) {
  const Result<Descriptor> file = open_file(lock_path, O_RDONLY);
  struct flock lock{.l_type = F_WRLCK};
  if (!file || ::fcntl(file->get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return lock.l_pid;
}

std::string short_host_name() {
  utsname system{};
  ::uname(&system);
  const std::string_view name = system.nodename;
  return std::string{name.substr(0, name.find('.'))};
}

}  // namespace sluice
