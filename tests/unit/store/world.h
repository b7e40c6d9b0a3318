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

#include "store/store.h"
#include "support/requests.h"

namespace sluice::testing {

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

 private:
  using RunId = std::pair<std::uint32_t, std::uint32_t>;
  struct Node {
    bool is_linked = false;
    std::uint64_t spool_id = 1;
    std::map<RunId, pb::RunStatus> runs;
    std::deque<pb::Order> orders;    // On their way to it.
    std::deque<pb::Report> reports;  // On their way from it.
  };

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
};

}  // namespace sluice::testing
