// The command lines of srun and salloc: the job option table, less what is for scripts, and rows of their own.
#pragma once

#include <set>

#include "commands/command_line.h"
#include "model/calls.pb.h"
#include "model/job_options.h"

namespace sluice {

// What stands between two colons of the command line.
struct Component {
  JobOptions job;
  std::vector<std::string> command;
  std::set<std::string_view> typed;  // The options that the command line gave, and not the environment.

  // Both commands'.
  std::optional<Seconds> immediate;

  // srun's.
  std::optional<pb::JobRef> job_id;
  std::optional<std::uint32_t> het_group;
  std::optional<std::uint32_t> relative;
  std::uint32_t inherited_nodes = 0;
  std::optional<bool> exact;
  bool overlap = false;
  bool is_launcher = false;
  bool is_interactive = false;
  bool label = false;
  bool unbuffered = false;
  bool pty = false;
  bool multi_prog = false;
  bool preserve_env = false;
  bool quit_on_interrupt = false;
  bool disable_status = false;
  std::optional<bool> kill_on_bad_exit;
  std::optional<Seconds> wait;
  std::optional<std::uint32_t> fan_out;
  std::string mpi;
  std::optional<std::string> prolog, epilog, task_prolog, task_epilog, broadcast_to;

  // salloc's.
  bool no_shell = false;
  bool bell = false;
  std::optional<int> kill_signal;  // Zero for the usual one.
};

enum class Interactive : bool { kSrun, kSalloc };

// Applies the environment, what carries over from earlier components, and the words. The error is the exit status.
std::expected<std::vector<Component>, int> read_components(Console& console, const Synopsis& synopsis,
                                                           Interactive command, Words words);

// The job that this process runs in, if the environment names one.
std::optional<std::uint32_t> surrounding_job();

}  // namespace sluice
