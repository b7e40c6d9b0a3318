// The file of --multi-prog: each line has tasks (0, 1-3,7 or * for the rest), a program and its arguments.
#pragma once

#include "base/index_set.h"
#include "commands/command_line.h"
#include "wire/relay.pb.h"

namespace sluice {

struct ProgramLine {
  std::optional<IndexSet> tasks;  // Empty for the rest.
  std::vector<std::string> words;
  std::string place;  // For messages.
};

// `command` is the file, and arguments that every program gets after its own.
Result<std::vector<ProgramLine>> read_programs(Words command);
// Every task must be on exactly one line.
Result<> assign_programs(std::span<const ProgramLine> lines, std::uint32_t tasks, pb::StepPlan::Component& component);

}  // namespace sluice
