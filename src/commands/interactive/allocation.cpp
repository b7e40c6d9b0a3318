#include "commands/interactive/allocation.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <csignal>

#include "base/process.h"
#include "base/search_path.h"
#include "base/text.h"
#include "commands/host_file.h"
#include "commands/interactive/signal_queue.h"
#include "commands/submitting.h"
#include "model/job_words.h"
#include "model/messages.h"
#include "model/variables.h"
#include "wire/client.h"

namespace sluice {
namespace {

class Waiter {
 public:
  Waiter(Console& console, Attendance& attendance, const Component& options)
      : console_{console},
        attendance_{attendance},
        options_{options},
        is_salloc_{console.program() == "salloc" || console.program() == "sluice shell"} {}

  std::expected<void, int> wait() {
    for (Poller poller; !attendance_.granted(); poller.wait()) {
      if (attendance_.error()) return give_up(*attendance_.error());
      if (attendance_.ended()) return give_up_revoked("");
      if (const std::optional<int> signal = take_signal();
          signal && *signal != SIGCONT && *signal != SIGWINCH && *signal != SIGCHLD)
        return give_up_revoked(format(" with signal {}", *signal));
      const bool waits = attendance_.job_waits() || attendance_.step_waits();
      if (waits && wall_clock() >= deadline_) return give_up_busy();
      if (waits) announce_wait();
      if (waits) poller.wake_at(deadline_);
      watch_signals(poller);
      attendance_.watch(poller);
    }
    show_hints();
    if (has_told_of_job_) say(format("job {} has been allocated resources", attendance_.job()));
    if (has_told_of_step_)
      say(format("Step created for StepId={}.{}", attendance_.job(),
                 attendance_.granted()->components(0).step().id().step()));
    return {};
  }

 private:
  void say(std::string_view text) {
    if (!options_.job.quiet) console_.complain(format("{}: {}", console_.program(), text));
  }

  void show_hints() {
    if (options_.job.quiet || std::exchange(has_hinted_, true)) return;
    for (const std::string& hint : attendance_.submitted().hints()) console_.hint(hint);
  }

  void announce_wait() {
    show_hints();
    const std::uint32_t job = attendance_.job();
    if (attendance_.job_waits() && !std::exchange(has_told_of_job_, true)) {
      if (is_salloc_) say(format("Pending job allocation {}", job));
      say(format("job {} queued and waiting for resources", job));
      const pb::Reason reason = *attendance_.job_waits();
      if (reason != pb::REASON_NONE && !options_.job.quiet)
        console_.hint(format("the reason is {}", reason_name(reason)));
    }
    if (attendance_.step_waits() && !std::exchange(has_told_of_step_, true)) {
      say(format("Job {} step creation temporarily disabled, retrying ({})", job, message::kNodesBusy));
      say(*attendance_.step_waits());
    }
  }

  std::unexpected<int> give_up(const Error& error) {
    attendance_.leave();
    const bool is_unknown_job = options_.job_id && error.message == message::kBadJobId;
    std::string lead_in = is_salloc_ ? "Job submit/allocate failed: " : "Unable to allocate resources: ";
    if (error.message == message::kBadGres) lead_in.clear();
    if (options_.job_id)
      lead_in =
          format("Unable to {} for job {}: ", is_unknown_job ? "confirm allocation" : "create step", attendance_.job());
    console_.error(error, lead_in);
    if (is_unknown_job)
      say(format("Check SLURM_JOB_ID environment variable. Expired or invalid job {}", attendance_.job()));
    return std::unexpected{failure_status()};
  }

  std::unexpected<int> give_up_busy() {
    const std::string why = attendance_.step_waits()
                                ? *attendance_.step_waits()
                                : format("the reason is {}", reason_name(*attendance_.job_waits()));
    static_cast<void>(give_up({std::string{message::kNodesBusy}, why}));
    return std::unexpected{failure_status("SLURM_EXIT_IMMEDIATE")};
  }

  std::unexpected<int> give_up_revoked(std::string_view how) {
    attendance_.leave();
    say(options_.job_id ? format("Cancelled pending job step{}", how)
                        : format("Job allocation {} has been revoked{}", attendance_.job(), is_salloc_ ? "." : ""));
    return std::unexpected{failure_status()};
  }

  Console& console_;
  Attendance& attendance_;
  const Component& options_;
  bool is_salloc_;
  Instant deadline_ = options_.immediate ? wall_clock() + *options_.immediate : kNever;
  bool has_hinted_ = false;
  bool has_told_of_job_ = false;
  bool has_told_of_step_ = false;
};

}  // namespace

Result<> settle_component(Console& console, Component& component) {
  // Inside a job most options come from its variables, and the job has been warned about those.
  const bool is_inherited = component.job_id && !component.typed.contains("hint");
  if (component.job.clusters) TRY(check_cluster_names(*component.job.clusters));
  return settle_and_warn(console, component.job, !is_inherited);
}

Result<pb::Submit> submission_of(const Console& console, std::span<const Component> components,
                                 pb::Terms::Kind ends_with, Words words) {
  pb::Submit submit;
  for (const Component& component : components) {
    pb::JobSpec& spec = submit.has_spec() ? *submit.add_components() : *submit.mutable_spec();
    spec = component.job.spec;
    spec.mutable_terms()->set_ends_with(ends_with);
    spec.mutable_terms()->set_requeue(false);
    // The streams are a step's, and not the job's.
    pb::Details& details = *spec.mutable_details();
    details.clear_input();
    details.clear_output();
    details.clear_error();
    if (!component.command.empty()) details.set_command(component.command.front());
    TRY(describe_origin(details, console.program(), words));
  }
  return submit;
}

std::expected<void, int> await_grant(Console& console, Attendance& attendance, const Component& options) {
  return Waiter{console, attendance, options}.wait();
}

Result<pb::Step> find_running_step(const pb::JobRef& step) {
  pb::Call call;
  *call.mutable_find_step()->mutable_step() = step;
  TRY_ASSIGN(const pb::Reply reply, call_controller(std::move(call)));
  return reply.step();
}

void fill_standard_streams() {
  for (Descriptor spare; (spare = Descriptor{::open("/dev/null", O_RDWR)}) && spare.get() <= STDERR_FILENO;)
    spare.release();
}

Result<pid_t> start_here(const std::vector<std::string>& words, const std::vector<std::string>& variables) {
  const std::optional<std::string> program =
      find_program(words.front(), environment_variable("PATH").value_or("/usr/bin:/bin"));
  if (!program) return fail("Unable to find command \"{}\"", words.front());
  pid_t pid = 0;
  errno = ::posix_spawn(&pid, program->c_str(), nullptr, nullptr, to_argv(words).data(), to_argv(variables).data());
  if (errno != 0) return fail_errno(format("Unable to exec command \"{}\"", *program));
  return pid;
}

std::string thread_variables(std::uint32_t cpus_per_task) {
  Variables variables;
  const auto present = environment_variable("OMP_NUM_THREADS");
  if (cpus_per_task == 0 || (present && present != environment_variable("SLUICE_OMP_NUM_THREADS"))) return {};
  for (const auto* name : {"OMP_NUM_THREADS", "SLUICE_OMP_NUM_THREADS"}) variables.set(name, cpus_per_task);
  return variables.take();
}

}  // namespace sluice
