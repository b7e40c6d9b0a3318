// The links from srun, or from a supervisor, to those below it in a step's tree.
//
// A step's parts are numbered. Whoever is to start a range of them cuts it into at most `fan_out` shorter ranges, and
// hands each to its first part. A link is made through the part's agent, which passes it on to the supervisor, so it
// outlasts a restart of the agent and never touches the controller.
#pragma once

#include <deque>
#include <optional>

#include "model/orders.pb.h"
#include "wire/cluster_folder.h"
#include "wire/relay_link.h"

namespace sluice {

class Branches {
 public:
  // The plan must outlive this. `attach` says in whose name and for what; the run is filled in for each part.
  Branches(ClusterFolder folder, const pb::StepPlan& plan, std::uint32_t first_part, std::uint32_t end_part,
           pb::Attach attach);

  // Call this at every turn. It makes the links that are missing, and gives the handler a Loss for each that has
  // failed.
  void connect(const RelayLink::Handler& handler);
  // The handler gets all that comes up. With no handler nothing is read.
  void watch(Poller& poller, const RelayLink::Handler& handler);
  // Every branch has ended or been lost.
  [[nodiscard]] bool are_done() const;
  // Handles all that has arrived so far.
  void drain(const RelayLink::Handler& handler);
  // Loses all that are left.
  void give_up(std::string_view cause, const RelayLink::Handler& handler);

  void broadcast(const pb::Relay& message);
  void flush();
  // False if that part is not below. If it has ended, the handler gets an empty answer to a question.
  bool route(const pb::Relay& message, const RelayLink::Handler& handler);

  [[nodiscard]] bool take_input() const;
  void send_input(std::string_view data);

  // As RelayLink's. They do nothing unless there is only one branch, and it has joined.
  bool splice_input(int source);
  void set_outlet(RelayLink::Outlet outlet);

  [[nodiscard]] std::size_t backlog() const;

 private:
  struct Branch {
    std::uint32_t part = 0;
    std::uint32_t end_part = 0;
    RelayLink link;
    bool has_joined = false;
    bool is_done = false;
    std::uint32_t inputs_on_their_way = 0;
    // Until it has joined, all that it has been sent is kept, in case its agent restarts and it must be sent again.
    std::deque<pb::Relay> early_messages;
    std::deque<std::string> early_input;
    std::size_t early_bytes = 0;
    Instant next_attempt;
  };

  void connect(Branch& branch, const RelayLink::Handler& handler);
  void take(Branch& branch, const Parcel& parcel, const RelayLink::Handler& handler);
  void lose(Branch& branch, std::string_view cause, const RelayLink::Handler& handler) const;
  static void send(Branch& branch, const pb::Relay& message);

  ClusterFolder folder_;
  const pb::StepPlan& plan_;
  pb::Attach attach_;
  pb::Relay begin_;
  std::vector<Branch> branches_;
  Instant patient_until_;
};

}  // namespace sluice
