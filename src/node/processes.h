// The processes of a supervisor's run: a script, or a node's part of a step, and all that they start. It keeps them to
// the run's share, measures them, and knows when the last has gone. One object serves run after run.
#pragma once

#include <sys/types.h>

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "model/orders.pb.h"
#include "node/measure/children.h"

namespace sluice {

// A script is the one task of its run.
struct TaskPlace {
  std::uint32_t rank = 0;
  std::uint32_t local = 0;  // Among the run's tasks on this node.
};

class Processes {
 public:
  Processes();
  Processes(const Processes&) = delete;
  Processes& operator=(const Processes&) = delete;
  ~Processes();

  // The launch must stay where it is until `end`.
  Result<> begin(const pb::Launch& launch);
  // Once no process is left. Gives all that they have used.
  pb::Usage end();

  // As fork. The child is confined, and still has the supervisor's privileges. If it cannot be confined it exits.
  // A helper, such as an epilog, is no task.
  Result<pid_t> fork_task(TaskPlace task);
  Result<pid_t> fork_helper();
  // In a task's child, as the user and with its streams in place: binds it to its CPUs and memory. Gives the variables
  // that describe its CPUs and GPUs, in the form of model/variables.h.
  [[nodiscard]] Result<std::string> bind_self(TaskPlace task) const;

  void signal_all(std::initializer_list<int> signals);
  void suspend();
  void resume();

  struct Exit {
    pid_t pid = 0;
    int status = 0;  // As from wait.
    bool was_out_of_memory = false;
  };
  // Collects the children that have exited. Returns whether any process is left.
  bool reap(const std::function<void(const Exit&)>& on_exit);

  // Samples usage if that is due, and enforces the memory limit where the kernel does not.
  void advance(Instant now);
  [[nodiscard]] Instant next_deadline() const;
  // With a sample taken now.
  pb::Usage usage_so_far();
  // Once a process has been killed for want of memory: a line for the job's errors, with the limit and the peak.
  std::optional<std::string> memory_overrun();

 private:
  struct Run;

  void sample(Instant now);

  Children children_;
  std::unique_ptr<Run> run_;
  std::optional<std::string> overrun_;  // Outlasts the run, until the next begins.
};

}  // namespace sluice
