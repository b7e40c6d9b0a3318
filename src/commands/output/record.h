// The Key=value records of `scontrol show`.
#pragma once

#include <string_view>

#include "commands/console.h"

namespace sluice {

// How records of several lines are set out.
struct RecordSpacing {
  std::string_view between_lines = "\n   ";
  std::string_view after_record = "\n\n";
};

class RecordWriter {
 public:
  RecordWriter(Console& console, bool one_line, RecordSpacing spacing = {})
      : console_{&console}, spacing_{one_line ? RecordSpacing{" ", "\n"} : spacing} {}

  RecordWriter& add(std::string_view key, std::string_view value);
  // The same, with Slurm's "(null)" for an empty value.
  RecordWriter& add_or_null(std::string_view key, std::string_view value);

  // The next key starts a line. A line on which nothing is added does not appear.
  RecordWriter& end_line();
  // The next key starts another record, after a blank line unless records are one line each.
  void end_record();

 private:
  Console* console_;
  RecordSpacing spacing_;
  std::string_view separator_;  // What the next key must follow.
};

}  // namespace sluice
