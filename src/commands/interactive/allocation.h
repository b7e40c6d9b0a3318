// Asking for a job or a step, and waiting for it.
#pragma once

#include "commands/interactive/attendance.h"
#include "commands/interactive/options.h"

namespace sluice {

// Applies the rules that join options, and prints their warnings.
Result<> settle_component(Console& console, Component& component);

Result<pb::Submit> submission_of(const Console& console, std::span<const Component> components,
                                 pb::Terms::Kind ends_with, Words words);

// Says that it waits, and why. The error is the status to exit with, and has been explained. Needs queued signals.
std::expected<void, int> await_grant(Console& console, Attendance& attendance, const Component& options);

Result<pb::Step> find_running_step(const pb::JobRef& step);

// Opens /dev/null for any standard stream that is closed, so that no socket of ours takes its place.
void fill_standard_streams();

// Starts a program here, with the caller's streams.
Result<pid_t> start_here(const std::vector<std::string>& words, const std::vector<std::string>& variables);

// The default count of OpenMP threads, unless the environment has one of the user's.
std::string thread_variables(std::uint32_t cpus_per_task);

}  // namespace sluice
