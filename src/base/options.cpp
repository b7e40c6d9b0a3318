#include "base/options.h"

#include <getopt.h>

#include <algorithm>

#include "base/text.h"

namespace sluice {
namespace {

// getopt_long returns this plus the option's place in the table for a long option, and the letter for a short one.
constexpr int kFirstLongOption = 256;

std::size_t place_of(std::span<const OptionSpec> table, int code) {
  if (code >= kFirstLongOption) return static_cast<std::size_t>(code - kFirstLongOption);
  return static_cast<std::size_t>(std::ranges::find(table, static_cast<char>(code), &OptionSpec::letter) -
                                  table.begin());
}

Failure unknown_long_option(std::span<const OptionSpec> table, std::string_view word) {
  const std::string_view name = word.substr(2, word.find('=') - 2);
  std::string candidates;
  for (const OptionSpec& spec : table) {
    if (std::string_view{spec.name}.starts_with(name)) candidates += format(" '--{}'", spec.name);
  }
  if (candidates.empty()) return fail("unrecognized option '{}'", word);
  return fail("option '{}' is ambiguous; possibilities:{}", word, candidates);
}

Failure misuse(std::span<const OptionSpec> table, int code, std::string_view word) {
  const bool is_long = optopt >= kFirstLongOption;
  if (code == ':') {
    if (is_long) return fail("option '--{}' requires an argument", table[place_of(table, optopt)].name);
    return fail("option requires an argument -- '{}'", static_cast<char>(optopt));
  }
  if (is_long) return fail("option '--{}' doesn't allow an argument", table[place_of(table, optopt)].name);
  if (optopt != 0) return fail("invalid option -- '{}'", static_cast<char>(optopt));
  return unknown_long_option(table, word);
}

}  // namespace

Result<ParsedWords> parse_words(std::span<const OptionSpec> table, std::span<const std::string> words,
                                Operands operands) {
  // With '-', operands come back in order as code 1, whatever POSIXLY_CORRECT says.
  std::string letters = operands == Operands::kEndOptions ? "+:" : "-:";
  std::vector<option> names;
  names.reserve(table.size() + 1);
  for (const OptionSpec& spec : table) {
    const int colons = static_cast<int>(spec.argument);
    names.push_back({spec.name, colons, nullptr, kFirstLongOption + static_cast<int>(names.size())});
    if (spec.letter != 0) letters.append(1, spec.letter).append(static_cast<std::size_t>(colons), ':');
  }
  names.push_back({});

  // Neither mode reorders or writes to the words.
  std::vector<char*> argv{const_cast<char*>("")};
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  const int argc = static_cast<int>(argv.size());
  argv.push_back(nullptr);

  ParsedWords parsed;
  optind = 0;
  for (int code = 0; (code = getopt_long(argc, argv.data(), letters.c_str(), names.data(), nullptr)) != -1;) {
    if (code == '?' || code == ':') return misuse(table, code, argv[static_cast<std::size_t>(optind) - 1]);
    if (code == 1) {
      parsed.operands.emplace_back(optarg);
    } else {
      parsed.uses.push_back({place_of(table, code), optarg != nullptr ? optarg : ""});
    }
  }
  parsed.operands.insert(parsed.operands.end(), words.begin() + (optind - 1), words.end());
  return parsed;
}

std::vector<ParsedWords::Use> uses_in_environment(std::span<const OptionSpec> table) {
  std::vector<ParsedWords::Use> uses;
  for (std::size_t place = 0; place < table.size(); ++place) {
    if (table[place].variable == nullptr) continue;
    if (const auto value = environment_variable(table[place].variable)) uses.push_back({place, std::string{*value}});
  }
  return uses;
}

Failure unsupported_option(std::string_view name) { return fail("option --{} is not supported by Sluice", name); }

std::string describe_options(std::span<const OptionSpec> table) {
  std::string text;
  for (const OptionSpec& spec : table) {
    if (spec.help.empty()) continue;
    std::string usage = spec.letter != 0 ? format("-{}, --{}", spec.letter, spec.name) : format("    --{}", spec.name);
    if (spec.argument == Argument::kRequired) usage += format("={}", spec.value_name);
    if (spec.argument == Argument::kOptional && !spec.value_name.empty()) usage += format("[={}]", spec.value_name);
    text += format("  {:<32} {}\n", usage, spec.help);
  }
  return text;
}

}  // namespace sluice
