// The real core and the real store among fake nodes, on a fake clock. One seed decides everything that happens.
//
// It must survive: a crash of the controller at any moment, before or after a commit; lost links, with whatever was
// on its way in either direction; nodes that reboot and forget their runs; and any order of users' calls.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <stdexcept>

#include "store/store.h"
#include "support/requests.h"

namespace sluice::testing {

template <class... Args>
void require(bool holds, fmt::format_string<Args...> pattern, Args&&... arguments) {
  if (!holds) throw std::runtime_error{format(pattern, std::forward<Args>(arguments)...)};
}

class World {
 public:
  explicit World(std::uint32_t seed);

  void step();
  // Lets everything run out, with no more faults.
  void wind_down();

  // In world_checks.cpp. Each throws at the first broken promise.
  void check_allocations();
  void check_store();
  void check_all_is_done();

  [[nodiscard]] std::size_t runs_started() const { return started_.size(); }
  [[nodiscard]] std::size_t steps_started() const { return steps_started_.size(); }

 private:
  using RunId = std::tuple<std::uint32_t, std::uint32_t, std::optional<std::uint32_t>>;
  struct Node {
    bool is_linked = false;
    std::uint64_t spool_id = 1;
    std::map<RunId, pb::RunStatus> runs;
    std::deque<pb::Order> orders;    // On their way to it.
    std::deque<pb::Report> reports;  // On their way from it.
  };

  struct Attendant {
    Caller caller;
    pb::Attend call;
    std::optional<pb::Attend> as_told;
    bool was_heard = false;
  };

  // In world_steps.cpp.
  void add_attendant();
  void dismiss_attendant();
  void hear_attendants();
  void reconnect_attendants();
  void abandon_unheld_jobs();
  // Gives the running steps, serialised.
  static std::string check_steps(Cluster& cluster);

  std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
  std::string any_job();
  std::string any_options();

  void submit();
  void change_job();
  void change_node(NodeId node);
  void pass_time(Seconds time);
  void commit(bool then_crash);
  void crash();
  void unlink(Node& node);
  void link(NodeId id);
  void deliver_order(Node& node);
  void deliver_report(NodeId id);
  static void end_run(Node& node, pb::RunStatus& run, pb::Outcome::Kind kind, std::uint32_t status);

  Cluster restored();
  std::vector<JobSnapshot> all_jobs(Cluster& cluster);

  std::mt19937 random_;
  std::shared_ptr<const Config> config_;
  Instant now_ = kStartOfTests;
  Store store_;
  std::optional<Cluster> cluster_;
  std::vector<Node> nodes_;

  // Job or array, with its number of tasks.
  std::map<std::uint32_t, std::uint32_t> unacknowledged_;
  std::map<std::uint32_t, std::uint32_t> acknowledged_;
  std::set<RunId> started_;
  std::set<RunId> steps_started_;
  std::vector<Attendant> attendants_;
};

}  // namespace sluice::testing
