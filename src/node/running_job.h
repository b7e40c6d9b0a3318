// One run of a batch script, from its fork until the last of its processes has gone.
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>

#include "base/time.h"
#include "model/orders.pb.h"
#include "node/job_environment.h"
#include "node/processes.h"

namespace sluice {

class RunningJob {
 public:
  // `cause_page` is memory shared with the child, in which it leaves the reason if it cannot start the script.
  RunningJob(pb::Launch launch, const std::string& script_path, const Site& site, std::span<char> cause_page,
             Processes& processes);

  [[nodiscard]] const pb::RunId& id() const { return launch_.control().run(); }

  void control(const pb::Control& wanted);
  void signal(const pb::Signal& order) const;
  void note(std::string_view text) const;
  // Ends the run as one that its node has lost.
  void abandon(std::string cause);

  // Collects processes that have exited and does what is due. Gives the outcome once nothing is left.
  std::optional<pb::Outcome> advance(Instant now);
  // When to advance again even if no child exits.
  [[nodiscard]] Instant next_deadline() const;

 private:
  void terminate(pb::Outcome::Kind as, std::string_view cause, Instant now);
  // Returns whether any process is left.
  bool reap();
  void take_exit_status(int status);
  [[nodiscard]] Instant warning_time() const;
  [[nodiscard]] Instant stop_time() const;

  Processes& processes_;
  pb::Launch launch_;
  const Site& site_;
  std::span<char> cause_page_;
  pid_t script_ = 0;  // Zero once it has exited.
  pb::Outcome outcome_;
  bool is_suspended_ = false;
  bool was_warned_ = false;
  bool is_terminating_ = false;
  Instant start_time_ = wall_clock();
  Instant kill_time_ = kNever;
};

}  // namespace sluice
