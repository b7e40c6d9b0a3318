// The root of a step's tree, in srun, sattach or sbcast: it carries the tasks' streams, passes signals on, and decides
// when a failure ends the step.
#pragma once

#include <unistd.h>

#include "commands/console.h"
#include "commands/interactive/attendance.h"
#include "commands/interactive/gatherings.h"
#include "commands/interactive/step_output.h"
#include "commands/interactive/task_board.h"
#include "commands/interactive/terminal.h"
#include "wire/branches.h"

namespace sluice {

struct StepConduct {
  int input = STDIN_FILENO;  // Or -1 for none.
  bool only_watches = false;
  bool quiet = false;
  bool names_failures = true;
  bool is_raw = false;  // The caller's terminal stands for the task's.
  bool kill_on_bad_exit = false;
  bool survives_losses = false;
  Seconds wait{0};
  enum class Interrupt : std::uint8_t { kReport, kPassOn, kQuit } on_interrupt = Interrupt::kReport;
  // In a script, SIGTERM is mostly its job being cancelled, which gives the tasks KillWait.
  bool terminates_gently = false;
};

// The signals that a StepRoot acts on.
Result<> queue_step_signals();

class StepRoot {
 public:
  // Without an attendance it only watches. All must outlive this.
  StepRoot(Console& console, const pb::StepPlan& plan, StepOutput& output, Attendance* attendance,
           const StepConduct& conduct);

  // Until the step has ended. Gives the status to exit with.
  int run();

 private:
  void watch_input(Poller& poller);
  void explain_stall(Poller& poller);
  void read_input();
  void take(const Parcel& parcel);
  void take_output(const Parcel& parcel);
  void take_exits(const pb::Relay::Exits& exits);
  void take_signals();
  void interrupt();
  void force_end();
  void enforce_rules(Poller& poller);
  void fail_step(std::string_view why, std::optional<int> status, Seconds grace);
  void stop(std::optional<Seconds> grace, int signal, bool after_failure);
  void say(std::string_view text);
  void complain(std::string_view text);

  Console& console_;
  const pb::StepPlan& plan_;
  StepOutput& output_;
  Attendance* attendance_;
  StepConduct conduct_;
  Branches branches_;
  TaskBoard board_;
  Gatherings gatherings_;
  std::optional<RawTerminal> raw_terminal_;
  const RelayLink::Handler handler_ = [this](const Parcel& parcel) { take(parcel); };

  std::size_t input_bytes_ = 0;
  std::size_t output_bytes_ = 0;
  bool uses_mpi_ = false;
  bool is_stopping_ = false;
  bool is_forced_ = false;
  bool was_terminated_ = false;
  bool is_abandoned_ = false;
  bool has_explained_stall_ = false;
  bool has_losses_ = false;
  std::optional<int> decided_status_;  // In place of the tasks' highest.
  Instant last_interrupt_;
  Instant last_heard_;
  Instant input_stalled_since_ = kNever;
  Instant first_exit_ = kNever;
  Instant desertion_deadline_ = kNever;
};

}  // namespace sluice
