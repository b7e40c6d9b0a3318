// What sinfo's command line asks for.
#pragma once

#include <expected>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/time.h"
#include "commands/command_line.h"
#include "model/node_condition.h"

namespace sluice::sinfo {

// "idle,mixed" is either, "idle&drain" is both, and "~idle" is any other.
class StateFilter {
 public:
  static Result<StateFilter> parse(std::string_view text);
  [[nodiscard]] bool passes(NodeCondition state) const;

 private:
  struct Term {
    const NodeStateTest* test;
    bool negated;
  };
  std::vector<Term> terms_;
  bool needs_all_ = false;
};

struct Settings {
  enum class Help : std::uint8_t { kNone, kLetters, kNames, kStates };

  // Which nodes and partitions.
  std::optional<std::unordered_set<std::string>> nodes;
  std::optional<std::unordered_set<std::string>> partitions;
  std::optional<StateFilter> states;
  std::optional<std::string> clusters;
  bool all = false;
  bool dead = false;
  bool responding = false;
  bool future = false;

  // How they are shown.
  std::optional<std::string> format;
  bool format_has_names = false;  // --Format, not --format.
  std::optional<std::string> sort;
  std::optional<Seconds> interval;
  bool by_node = false;
  bool exact = false;
  bool is_long = false;
  bool json = false;
  bool no_headings = false;
  bool reasons = false;
  bool summarize = false;
  bool verbose = false;

  // Something else instead.
  bool reservations = false;
  Help help = Help::kNone;
};

// The error is the status to exit with.
std::expected<Settings, int> read_settings(Console& console, Words words);

}  // namespace sluice::sinfo
