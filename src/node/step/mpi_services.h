// What lets the MPI libraries in a node's tasks find each other. Both kinds of server are offered to every task, and
// neither costs more than a socket until a task speaks to it.
#pragma once

#include "node/step/pmi_server.h"
#include "node/step/task_process.h"

namespace sluice {

struct MpiHandlers {
  std::function<void(const pb::Relay&)> send;  // Into the step's tree.
  std::function<void(std::string_view)> note;
};

class MpiServices {
 public:
  MpiServices(const StepPart& step, Processes& processes, MpiHandlers handlers);
  MpiServices(const MpiServices&) = delete;
  MpiServices& operator=(const MpiServices&) = delete;
  ~MpiServices() = default;

  // In order of local number. Gives the task's end of its PMI socket.
  Result<Descriptor> add_task(std::uint32_t rank) { return pmi_.add_task(rank); }
  [[nodiscard]] std::string variables(std::uint32_t rank) const;
  pb::Relay::Exit::Mpi end_task(std::uint32_t local, bool is_last);

  void take(const pb::Relay& message);
  void take_exit(const Processes::Exit& exit);
  void watch(Poller& poller, bool has_room);

  [[nodiscard]] bool has_server() const { return server_ != 0; }
  [[nodiscard]] std::size_t backlog() const { return server_link_.backlog(); }

 private:
  void start_server();
  [[noreturn]] void exec_server(const Descriptor& link) const;
  void take_from_server(const Parcel& parcel);
  void take_from_library(const pb::Relay& message);

  StepPart step_;
  Processes& processes_;
  MpiHandlers handlers_;
  PmiServer pmi_;
  std::map<std::uint32_t, pb::Relay::Exit::Mpi> progress_;  // By rank.

  // The PMIx server is a program of its own, run as the user. Its clients connect to this, and wait for it to start.
  Descriptor listener_;
  std::uint16_t port_ = 0;
  pid_t server_ = 0;
  RelayLink server_link_;
  bool is_server_due_ = false;
  Instant server_deadline_ = kNever;
};

}  // namespace sluice
