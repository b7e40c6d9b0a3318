// Starts the daemons that a cluster lacks, and waits for its nodes.
#include <poll.h>
#include <sys/wait.h>

#include <csignal>
#include <map>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "local/daemons.h"
#include "wire/command.pb.h"
#include "wire/frames.h"
#include "wire/socket.h"

namespace sluice {
namespace {

constexpr Seconds kLongestStart{60};

class Starter {
 public:
  Starter(const ClusterFolder& folder, const Config& config, int verbosity)
      : folder_{folder}, config_{config}, verbosity_{verbosity} {}

  // A daemon may die while this is under way, so it looks again at each turn.
  Result<std::size_t> run() {
    const auto deadline = std::chrono::steady_clock::now() + kLongestStart;
    do {
      TRY(start_missing());
      if (nodes_have_registered()) return started_;
      TRY(check_children());
    } while (std::chrono::steady_clock::now() < deadline);
    return fail("not all nodes have registered after {} s; see the logs in {}", kLongestStart.count(),
                folder_.file("log"));
  }

 private:
  Result<> start_missing() {
    const std::vector<Daemon> daemons = running_daemons(folder_);
    if (!has_controller(daemons)) {
      TRY(start_controller(folder_, verbosity_));
      ++started_;
      // Agents that are waiting to try again need wait no longer.
      for (const Daemon& daemon : daemons) {
        if (daemon.pid > 0) ::kill(daemon.pid, SIGURG);
      }
    }
    std::set<std::string> starting;
    for (const auto& [pid, node] : children_) starting.insert(node);
    for (const std::string& node : nodes_without_agent(config_, daemons)) {
      if (starting.contains(node)) continue;
      TRY_ASSIGN(const pid_t pid, start_agent(folder_, node, verbosity_));
      children_[pid] = node;
      ++started_;
    }
    return {};
  }

  [[nodiscard]] bool nodes_have_registered() const {
    constexpr int kTurnMilliseconds = 200;
    const Result<Descriptor> socket = connect_to(folder_.command_socket());
    pb::Call call;
    call.mutable_ping()->set_await_nodes(true);
    pollfd answered{.fd = socket && send_frame(socket->get(), call) ? socket->get() : -1, .events = POLLIN};
    pb::Reply reply;
    return ::poll(&answered, 1, kTurnMilliseconds) == 1 && FrameReader{}.receive(answered.fd, reply) &&
           reply.has_pong();
  }

  Result<> check_children() {
    int status = 0;
    for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto child = children_.extract(pid);
      if (!child || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)) continue;
      const std::string log = agent_log(folder_, child.mapped());
      const std::string text = read_file(log, 64 * kMebibyte).value_or("");
      const auto lines = split(text, "\n");
      return fail("the agent of {} did not start: {}", child.mapped(),
                  lines.empty() ? "see " + log : std::string{lines.back()});
    }
    return {};
  }

  const ClusterFolder& folder_;
  const Config& config_;
  int verbosity_;
  std::map<pid_t, std::string> children_;
  std::size_t started_ = 0;
};

}  // namespace

Result<std::size_t> bring_up(const ClusterFolder& folder, const Config& config, int verbosity) {
  return Starter{folder, config, verbosity}.run();
}

}  // namespace sluice
