#include "node/step/mpi_services.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>

#include "base/process.h"
#include "model/variables.h"
#include "node/user_process.h"
#include "wire/pmix_server.h"

namespace sluice {
namespace {

// For the server to tidy up after the last task.
constexpr Seconds kLongestServerExit{5};

}  // namespace

MpiServices::MpiServices(const StepPart& step, Processes& processes, MpiHandlers handlers)
    : step_{step},
      processes_{processes},
      handlers_{std::move(handlers)},
      pmi_{step.plan, step.number, [this](const pb::Relay& message) { take_from_library(message); }},
      listener_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)} {
  // PMIx has no transport but TCP on the loopback interface. A node that lacks that offers PMI alone.
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener_.get(), generic, size) == 0 && ::listen(listener_.get(), SOMAXCONN) == 0 &&
      ::getsockname(listener_.get(), generic, &size) == 0) {
    port_ = ntohs(address.sin_port);
    return;
  }

  listener_.close();
}

std::string MpiServices::variables(std::uint32_t rank) const {
  Variables variables;
  if (step_.plan.offers_pmi()) {
    variables.set("PMI_FD", kPmiDescriptor);
    variables.set("PMI_RANK", rank);
    variables.set("PMI_SIZE", pmi_.world_size());
    variables.set("PMI_JOBID", pmi_.job_name());
  }
  if (port_ == 0) return variables.take();
  // What PMIx_server_setup_fork would give, were the server running yet. Each release of the client reads its own URI.
  const std::string address = format("{}.{};tcp4://127.0.0.1:{}", pmix_server_name(step_.plan), step_.number, port_);
  for (const auto* release : {"2", "21", "3", "4", "41"}) variables.set(format("PMIX_SERVER_URI{}", release), address);
  variables.set("PMIX_NAMESPACE", step_.plan.mpi_name());
  variables.set("PMIX_RANK", rank);
  variables.set("PMIX_HOSTNAME", step_.site.node);
  variables.set("PMIX_SECURITY_MODE", "native");
  variables.set("PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC");
  variables.set("PMIX_GDS_MODULE", "hash");
  return variables.take();
}

void MpiServices::exec_server(const Descriptor& link) const {
  if (!become_user(step_.launch)) ::_exit(1);
  // Signals for the step are meant for its tasks.
  sigset_t all;
  sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  const int link_copy = ::fcntl(link.get(), F_DUPFD, kPmixListener + 1);
  const int listener_copy = ::fcntl(listener_.get(), F_DUPFD, kPmixListener + 1);
  if (::dup2(link_copy, kPmixLink) < 0 || ::dup2(listener_copy, kPmixListener) < 0) ::_exit(1);
  ::close_range(kPmixListener + 1, UINT_MAX, 0);
  const std::string program = helper_program(parent_folder(step_.site.commands_folder), "sluice-pmix");
  ::execve(program.c_str(), to_argv({program}).data(), to_argv(plain_environment()).data());
  ::_exit(1);
}

void MpiServices::start_server() {
  is_server_due_ = false;
  Result<Channel> link = make_socket_pair();
  const Result<pid_t> child = link ? processes_.fork_helper() : Failure{link.error()};
  if (child == 0) exec_server(link->theirs);
  if (!child) {
    listener_.close();
    return handlers_.note(format("cannot start the PMIx server: {}", child.error().message));
  }
  server_ = *child;
  server_link_ = RelayLink{std::move(link->ours)};
  // It needs to know only where the ranks are.
  pb::StepPlan layout;
  *layout.mutable_parts() = step_.plan.parts();
  layout.set_mpi_name(step_.plan.mpi_name());
  pb::Relay begin;
  begin.mutable_begin()->set_plan(layout.SerializeAsString());
  begin.mutable_begin()->set_part(step_.number);
  server_link_.send(begin);
  server_link_.flush();
}

void MpiServices::take_from_library(const pb::Relay& message) {
  if (message.has_rank_finished_mpi()) {
    if (const auto rank = progress_.find(message.rank_finished_mpi()); rank != progress_.end())
      rank->second = pb::Relay::Exit::FINALIZED;
    return;
  }
  if (message.has_rank_began_mpi()) {
    const bool is_first = progress_.empty();
    if (std::ranges::binary_search(step_.part().ranks(), message.rank_began_mpi()))
      progress_[message.rank_began_mpi()] = pb::Relay::Exit::UNFINISHED;
    if (!is_first) return;
  }
  handlers_.send(message);
}

void MpiServices::take_from_server(const Parcel& parcel) {
  if (parcel.message.has_refusal()) return handlers_.note(parcel.message.refusal());
  if (parcel.lane == Lane::kMessage) take_from_library(parcel.message);
}

void MpiServices::take(const pb::Relay& message) {
  if (message.has_gathered() && pmi_.take(message.gathered())) return;
  if (server_link_.is_open()) return server_link_.send(message);
  if (!message.has_question()) return;
  // The rank has yet to start MPI, or has finished with it.
  if (listener_ && server_ == 0 && progress_.empty()) start_server();
  if (server_link_.is_open()) return server_link_.send(message);
  handlers_.send(empty_answer_to(message.question()));
}

pb::Relay::Exit::Mpi MpiServices::end_task(std::uint32_t local, bool is_last) {
  // Its last words to either server may not have been read yet.
  server_link_.drain([this](const Parcel& parcel) { take_from_server(parcel); });
  if (step_.plan.offers_pmi()) pmi_.end_task(local);
  if (is_last) {
    listener_.close();
    server_link_.close();
    is_server_due_ = false;
    server_deadline_ = wall_clock() + kLongestServerExit;
  }
  const auto found = progress_.find(step_.part().ranks(static_cast<int>(local)));
  return found == progress_.end() ? pb::Relay::Exit::UNUSED : found->second;
}

// A server leaves when its clients have finished, and the tasks' next MPI program gets a new one.
void MpiServices::take_exit(const Processes::Exit& exit) {
  if (exit.pid != server_) return;
  server_ = 0;
  server_link_.drain([this](const Parcel& parcel) { take_from_server(parcel); });
  server_link_.close();
  if (exit.status == 0 || !listener_) return;
  listener_.close();
  if (!WIFSIGNALED(exit.status) || WTERMSIG(exit.status) != SIGKILL)
    handlers_.note(format("the PMIx server on {} has failed", step_.site.node));
}

void MpiServices::watch(Poller& poller, bool has_room) {
  if (is_server_due_) start_server();
  if (listener_ && server_ == 0) poller.watch(listener_.get(), POLLIN, [this] { is_server_due_ = server_ == 0; });
  if (server_ != 0 && wall_clock() >= server_deadline_) {
    ::kill(server_, SIGKILL);
  } else if (server_ != 0) {
    poller.wake_at(server_deadline_);
  }
  RelayLink::Handler from_server;
  if (has_room) from_server = [this](const Parcel& parcel) { take_from_server(parcel); };
  server_link_.watch(poller, from_server);
  if (has_room) pmi_.watch(poller);
}

}  // namespace sluice
