// Everything that a listing can say about a job. The controller reads, tests and sorts by these rows; squeue and sacct
// find their columns in them; scontrol's records and the JSON documents refer to them by name.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/value.h"

namespace sluice {

class JobView;

// The rows of a listing on which a column has a value.
enum class Scope : std::uint8_t { kJobs, kSteps, kBoth };

constexpr bool covers(Scope scope, bool is_step) {
  return scope == Scope::kBoth || (scope == Scope::kSteps) == is_step;
}

// What overflows a column of squeue's that is too narrow. All else is cut, and so is a job's reason.
enum class Overflow : std::uint8_t { kNothing, kValue, kValueAndTitle };

struct QueueColumn {
  std::string_view name;  // For --Format. Empty if squeue lacks the field.
  char letter = 0;        // For --format.
  std::string_view title;
  Scope scope = Scope::kJobs;
  std::string_view absent = "(null)";
  Overflow overflow = Overflow::kNothing;
};

struct HistoryColumn {
  std::string_view name;  // Empty if sacct lacks the field.
  int width = 10;         // Negative to align left.
  Scope scope = Scope::kJobs;
  std::string_view absent;
};

struct JobField {
  using Reader = Value (*)(JobView& job);

  std::string_view name;  // In messages. It is scontrol's key, where scontrol shows the field.
  QueueColumn squeue;
  HistoryColumn sacct;
  Reader read = [](JobView&) { return Value{}; };
  Reader order = nullptr;  // What it sorts by, if not by its value.
};

std::span<const JobField> gres_fields();
std::span<const JobField> step_fields();
std::span<const JobField> usage_fields();

// Columns of Slurm's for features that Sluice lacks. They have no name, and print what Slurm prints for a job that
// does not use the feature.
std::span<const JobField> vacant_job_fields();

// The empty name gives a field that is always absent.
Result<const JobField*> job_field(std::string_view name);

// Those above, and all the others.
std::vector<const JobField*> all_job_fields();

}  // namespace sluice
