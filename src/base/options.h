// Command lines, read by getopt_long from a table. Slurm's users rely on its rules: --part=x, -Jname, --nice[=N].
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace sluice {

enum class Argument : std::uint8_t { kNone, kRequired, kOptional };

struct OptionSpec {
  const char* name = "";
  char letter = 0;
  Argument argument = Argument::kNone;
  std::string_view value_name;
  std::string_view help;  // Empty for another spelling of an option, or one that is refused: --help leaves those out.
  const char* variable = nullptr;  // An environment variable that stands for the option.
};

enum class Operands : std::uint8_t { kAnywhere, kEndOptions };

struct ParsedWords {
  struct Use {
    std::size_t option;  // Its place in the table.
    std::string value;
  };
  std::vector<Use> uses;
  std::vector<std::string> operands;
};

// Errors are worded as getopt words them: "unrecognized option '--colour'".
Result<ParsedWords> parse_words(std::span<const OptionSpec> table, std::span<const std::string> words,
                                Operands operands = Operands::kAnywhere);

// The options whose variables are set in the environment.
std::vector<ParsedWords::Use> uses_in_environment(std::span<const OptionSpec> table);

// A line for each option, for --help.
std::string describe_options(std::span<const OptionSpec> table);

// For an option of Slurm's, or NAME=VALUE, that we do not carry out.
Failure unsupported_option(std::string_view name);

// A row of a command's table: how the option is spelt, and what it does to the command's settings.
template <class Settings>
struct Option {
  OptionSpec spec;
  Result<> (*apply)(Settings& settings, std::string_view value) = nullptr;  // Null: Slurm has it, and we refuse it.
};

template <class Table>
std::vector<OptionSpec> specs_of(const Table& table) {
  std::vector<OptionSpec> specs;
  specs.reserve(std::size(table));
  for (const auto& option : table) specs.push_back(option.spec);
  return specs;
}

template <class Table, class Settings>
Result<> apply_options(const Table& table, std::span<const ParsedWords::Use> uses, Settings& settings) {
  for (const ParsedWords::Use& use : uses) {
    const auto& option = table[use.option];
    if (option.apply == nullptr) return unsupported_option(option.spec.name);
    TRY(option.apply(settings, use.value));
  }
  return {};
}

}  // namespace sluice
