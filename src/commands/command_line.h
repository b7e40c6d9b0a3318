// What all commands do with their command lines: --help, --usage, --version, and the report of a misused option.
#pragma once

#include <expected>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "commands/console.h"

namespace sluice {

using Words = std::span<const std::string>;

struct Synopsis {
  std::string_view usage;     // What follows the program's name, such as "[OPTIONS] JOB..."
  std::string_view about;     // What it does, and anything that options do not explain.
  std::string_view examples;  // Lines, each ended by a newline.
  Operands operands = Operands::kAnywhere;
  int misuse_status = 1;
};

// The error is the status to exit with: the command line was refused, or asked only for help or the version.
// -h and -V mean --help and --version unless the table has those letters.
std::expected<ParsedWords, int> read_words(Console& console, const Synopsis& synopsis, std::vector<OptionSpec> table,
                                           Words words);

// Applies the options' environment variables, then the command line, and gives the operands.
template <class Table, class Settings>
std::expected<std::vector<std::string>, int> read_command_line(Console& console, const Synopsis& synopsis,
                                                               const Table& table, Words words, Settings& settings) {
  const std::vector<OptionSpec> specs = specs_of(table);
  auto parsed = read_words(console, synopsis, specs, words);
  if (!parsed) return std::unexpected{parsed.error()};
  Result<> applied = apply_options(table, uses_in_environment(specs), settings);
  if (applied) applied = apply_options(table, parsed->uses, settings);
  if (!applied) return std::unexpected{console.error(applied.error())};
  return std::move(parsed->operands);
}

// For -M: the cluster's name, if the list is "all" or names it. The error is worded as Slurm words it.
Result<std::string> check_cluster_names(std::string_view names);

}  // namespace sluice
