#include "controller/mailer.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "daemon/log.h"

namespace sluice {
namespace {

constexpr std::size_t kMostRunning = 16;
constexpr std::size_t kMostWaiting = 100'000;
constexpr Seconds kLongestRun{120};

}  // namespace

Mailer::Mailer(EventLoop& loop, std::vector<std::string> variables)
    : variables_{std::move(variables)}, watchdog_{loop, [this] { collect(); }} {
  loop.on_signals({SIGCHLD}, [this] { collect(); });
}

void Mailer::send(const std::string& program, const Mail& mail) {
  if (program.empty()) return log_debug("no mail program may run, so this is not sent: {}", mail.subject);
  if (waiting_.size() >= kMostWaiting)
    return log_error("too many mails are waiting, so this is not sent: {}", mail.subject);
  Program& run =
      waiting_.emplace_back(Program{{program, "-s", mail.subject, mail.recipient}, variables_, {-1, STDERR_FILENO}});
  run.variables.insert(run.variables.end(), mail.variables.begin(), mail.variables.end());
  start_waiting();
}

void Mailer::start_waiting() {
  for (; !waiting_.empty() && running_.size() < kMostRunning; waiting_.pop_front()) {
    if (const Result<pid_t> pid = spawn(waiting_.front())) {
      running_[*pid] = std::chrono::steady_clock::now() + kLongestRun;
    } else {
      log_error("cannot run MailProg: {}", pid.error().message);
    }
  }
  if (!running_.empty() && !watchdog_.is_set()) watchdog_.set(kLongestRun / 10);
}

void Mailer::collect() {
  std::erase_if(running_, [](const auto& entry) {
    const auto& [pid, deadline] = entry;
    int status = 0;
    if (::waitpid(pid, &status, WNOHANG) == 0) {
      if (std::chrono::steady_clock::now() > deadline) ::kill(-pid, SIGKILL);
      return false;
    }
    if (WIFSIGNALED(status)) log_error("MailProg was killed by signal {}", WTERMSIG(status));
    if (WIFEXITED(status) && WEXITSTATUS(status) != 0) log_error("MailProg exited with status {}", WEXITSTATUS(status));
    return true;
  });
  start_waiting();
}

}  // namespace sluice
