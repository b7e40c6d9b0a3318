// Answers sstat: asks the nodes of running steps what each has used so far, and waits a little for them.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "daemon/event_loop.h"
#include "model/job.h"
#include "model/orders.pb.h"

namespace sluice {

class Measurements {
 public:
  // False if the node cannot be reached.
  using Send = std::function<bool(const std::string& node, const pb::Order& order)>;
  using Done = std::function<void(std::vector<JobSnapshot> jobs)>;

  Measurements(EventLoop& loop, Send send) : loop_{loop}, send_{std::move(send)} {}

  // Gives the jobs back with the usage and the processes of their steps. A step's cause names any nodes that were
  // silent.
  void measure(std::vector<JobSnapshot> jobs, Done done);

  // For every status that a node reports.
  void take(const std::string& node, const pb::RunStatus& status);

 private:
  // A job, its run, the step and a node.
  using Key = std::tuple<std::uint32_t, std::uint32_t, std::optional<std::uint32_t>, std::string>;
  static Key key_of(const pb::RunId& run, const std::string& node);

  struct Part {
    pb::Step* step = nullptr;  // One of the jobs'.
    int share = 0;
  };
  struct Survey {
    std::vector<JobSnapshot> jobs;
    Done done;
    std::map<Key, Part> open;
    std::size_t unreachable = 0;  // Of those.
    std::optional<Timer> deadline;
  };

  void ask(Survey& survey, pb::Step& step);
  void finish(std::list<Survey>::iterator survey);

  EventLoop& loop_;
  Send send_;
  std::list<Survey> surveys_;
};

}  // namespace sluice
