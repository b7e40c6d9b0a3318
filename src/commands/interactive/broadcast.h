// Copies a file to the nodes of a job. It is the input of a step that no listing shows, and so goes down a tree.
#pragma once

#include <optional>

#include "commands/command_line.h"
#include "model/calls.pb.h"

namespace sluice {

struct Broadcast {
  pb::JobRef job;
  std::string nodes;  // Empty for all of the job's.
  std::string source;
  std::string destination;  // Absolute.
  bool force = false;
  bool preserve = false;
  std::optional<std::uint32_t> fan_out;
};

// Gives the status to exit with. A failure has been explained.
int broadcast(Console& console, const Broadcast& what);

// The task on each node is sbcast with this as its first word.
inline constexpr std::string_view kReceiveWord = "--receive";
Result<> receive_broadcast(Words words);

}  // namespace sluice
