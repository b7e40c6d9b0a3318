// squeue's command line.
#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>

#include "base/time.h"
#include "commands/command_line.h"

namespace sluice {

// Lists are kept as typed, so that a later option, or the command line, replaces an earlier one or a variable.
struct SqueueOptions {
  using Text = std::optional<std::string>;
  enum class Help : std::uint8_t { kNone, kLetters, kNames, kStates };

  Text jobs, steps;  // Present but empty for a bare --jobs or --steps.
  Text accounts, licenses, names, nodes, partitions, qos, reservation, states, users, clusters;
  Text letter_format, name_format, sort;
  std::optional<Seconds> interval, running_over, running_under;
  Help help = Help::kNone;
  bool hidden_partitions = false;
  bool not_me = false;
  bool expand_arrays = false;
  bool expand_patterns = false;
  bool row_per_partition = false;
  bool only_state = false;
  bool start = false;
  bool is_long = false;
  bool no_header = false;
  bool no_convert = false;
  bool json = false;
  bool verbose = false;
};

// The error is the status to exit with. The format, the order and the states come back with their defaults filled in.
std::expected<SqueueOptions, int> read_squeue_options(Console& console, Words words);

}  // namespace sluice
