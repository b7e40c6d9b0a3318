// What a supervisor runs, from its start until the last of its processes has gone: a script, or a node's part of a
// step. This is what the two have in common: the time limit, stopping, and the outcome.
#pragma once

#include <csignal>
#include <optional>
#include <set>
#include <string>

#include "base/files.h"
#include "base/poller.h"
#include "model/orders.pb.h"
#include "node/job_environment.h"
#include "node/processes.h"

namespace sluice {

class Run {
 public:
  Run(pb::Launch launch, const Site& site, Processes& processes);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  virtual ~Run() = default;

  [[nodiscard]] const pb::RunId& id() const { return launch_.control().run(); }

  void start();
  void control(const pb::Control& wanted);
  void signal(const pb::Signal& order);
  // Adds a line to its errors.
  virtual void note(std::string_view text) = 0;
  virtual void attach(const pb::Attach& /*request*/, Descriptor /*socket*/) {}
  // Ends the run as one that its node has lost.
  void abandon(std::string cause);

  // Says what is to wake the supervisor, beside a child's exit.
  virtual void watch(Poller& poller);
  // Collects processes that have exited and does what is due. Gives the outcome once nothing is left.
  std::optional<pb::Outcome> advance(Instant now);

 protected:
  [[nodiscard]] const pb::Launch& launch() const { return launch_; }
  [[nodiscard]] const Site& site() const { return site_; }
  [[nodiscard]] Processes& processes() const { return processes_; }
  pb::Outcome& outcome() { return outcome_; }
  [[nodiscard]] bool is_terminating() const { return is_terminating_; }
  [[nodiscard]] bool is_suspended() const { return is_suspended_; }

  struct Termination {
    pb::Outcome::Kind as = pb::Outcome::STOPPED;
    std::string_view cause;
    std::optional<Seconds> grace;  // KillWait if absent.
    int signal = SIGTERM;
  };
  void terminate(const Termination& how);
  // For a run that could not start its processes, through no fault of the job's.
  void fail_to_start(const Error& error);
  // Runs the function, which must not return, in a helper that the run then waits for.
  void start_epilog(const std::function<void()>& in_child);

 private:
  virtual Result<> begin() = 0;
  // The script or a task has yet to start or to end. What they leave behind does not count.
  [[nodiscard]] virtual bool is_active() const = 0;
  virtual void take_exit(const Processes::Exit& exit) = 0;
  virtual void announce_stop(std::string_view when_and_why) = 0;
  virtual void signal_leader(int signal) = 0;
  // Before everything is killed. Gives the time that the rest is to be left.
  virtual Seconds kill_tasks_first() { return {}; }
  virtual void keep_links(Instant /*now*/) {}
  // With no process left: whether all has been passed on that can be. Past its time, the rest is to be dropped.
  virtual bool wind_up(bool /*is_out_of_time*/) { return true; }

  void keep_time(Instant now);
  void notice_end(Instant now);
  [[nodiscard]] Instant warning_time() const;
  [[nodiscard]] Instant stop_time() const;

  pb::Launch launch_;
  const Site& site_;
  Processes& processes_;
  pb::Outcome outcome_;
  std::set<pid_t> epilogs_;
  bool is_suspended_ = false;
  bool was_warned_ = false;
  bool is_terminating_ = false;
  bool has_ended_ = false;  // It is no longer active.
  Instant start_time_ = wall_clock();
  Instant kill_time_ = kNever;
  Instant epilog_deadline_;
  Instant delivery_deadline_ = kNever;
};

}  // namespace sluice
