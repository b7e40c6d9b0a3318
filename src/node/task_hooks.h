// Task prologs and epilogs. Call these as the job's user, with the task's streams in place. An empty path does nothing.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace sluice {

// Obeys what it prints: "export NAME=value", "unset NAME" and "print TEXT". If it fails, the task must not start.
Result<> run_task_prolog(const std::string& path, std::vector<std::string>& variables);
Result<> run_task_epilog(const std::string& path, const std::vector<std::string>& variables);

}  // namespace sluice
