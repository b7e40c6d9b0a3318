// A node's part of a step: its tasks, and its place in the step's tree.
//
// It waits for the link from above, which brings the plan. It ends when its tasks have, all below it has, and all
// output has been passed up. If the link from above is lost, srun has gone, and the tasks are stopped.
#pragma once

#include <deque>
#include <list>
#include <map>

#include "node/run.h"
#include "node/step/mpi_services.h"
#include "node/step/task_process.h"
#include "wire/branches.h"

namespace sluice {

class StepRun final : public Run, TaskStreams::Sink {
 public:
  using Run::Run;

  void note(std::string_view text) override;
  void attach(const pb::Attach& request, Descriptor socket) override;
  void watch(Poller& poller) override;

 private:
  // A link to srun or towards it, or to sattach.
  struct Reader {
    RelayLink link;

    Instant patient_until = kNever;
  };

  Result<> begin() override { return {}; }
  [[nodiscard]] bool is_active() const override;
  void take_exit(const Processes::Exit& exit) override;
  void announce_stop(std::string_view when_and_why) override;
  void signal_leader(int signal) override { processes().signal_all({signal}); }
  Seconds kill_tasks_first() override;
  void keep_links(Instant now) override;
  bool wind_up(bool is_out_of_time) override;

  [[nodiscard]] StepPart step() const { return {launch(), site(), processes(), plan_, part_}; }
  void take_plan(const pb::Relay::Begin& begin);
  Result<> start_tasks();
  Result<TaskEnds> open_streams(std::uint32_t rank);
  void take_from_above(const Parcel& parcel);
  void take_from_below(const Parcel& parcel);
  void take_input(Reader& from, std::string_view data);
  void route(const pb::Relay& message);
  bool route_down(const pb::Relay& message);
  void take_output(Lane lane, std::uint32_t rank, std::string_view data) override;
  bool splice_output(int source, Lane lane, std::uint32_t rank) override;
  void count_status(int status);
  void send_what_is_due();
  void watch_links(Poller& poller);
  [[nodiscard]] bool has_room() const override;
  [[nodiscard]] bool has_sent_all() const;
  [[nodiscard]] std::size_t input_bytes_waiting() const;
  [[nodiscard]] bool is_alone() const { return plan_.parts_size() == 1 && launch().share().tasks() == 1; }

  Reader above_;
  std::list<Reader> watchers_;
  std::optional<Branches> branches_;  // Once the plan has come.
  std::optional<MpiServices> mpi_;
  pb::StepPlan plan_;
  std::uint32_t part_ = 0;
  // srun may first have a prolog to run, or a program to copy. If it dies meanwhile, the controller stops the step.
  Instant attach_deadline_ = wall_clock() + std::chrono::minutes{10};
  bool was_attached_ = false;
  bool counts_statuses_ = true;
  bool has_killed_tasks_ = false;
  bool is_done_ = false;
  std::string early_notes_;
  std::size_t input_bytes_ = 0;

  std::deque<TaskStreams> streams_;  // By local number.
  std::map<pid_t, TaskPlace> tasks_;
  std::size_t first_to_read_ = 0;
  pb::Relay exits_;  // Those that have yet to be reported.
  Instant exits_due_ = kNever;
  const RelayLink::Handler from_below_ = [this](const Parcel& parcel) { take_from_below(parcel); };
};

}  // namespace sluice
