// What a supervisor's child does between fork and exec. It becomes the job's user before it touches anything of theirs.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "model/orders.pb.h"

namespace sluice {

// Also leaves the supervisor's session, log and blocked signals behind, and arranges to die with it.
Result<> become_user(const pb::Launch& launch);

Result<> enter_folder(const std::string& work_dir);
// Missing folders are made for a file that is to be made. `role` is for the message.
Result<> open_as(int target, const std::string& path, int flags, std::string_view role);
// An empty path leaves that stream as it is.
Result<> open_outputs(const std::string& output, const std::string& error, bool append);

// A limit above the node's hard limit is lowered to that.
void apply_limits(const pb::Launch& launch, const pb::Environment& submitted);

// A line of the node's for a job's errors, as Slurm words it, and the same on standard error.
std::string complaint(std::string_view text);
void complain(std::string_view text);
[[noreturn]] void exit_with(const Result<>& result);

}  // namespace sluice
