#include "commands/sbatch/directives.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.h"
#include "commands/input.h"
#include "model/het_options.h"
#include "model/job_options.h"

namespace sluice {
namespace {

constexpr std::string_view kKeyword = "#SBATCH";

// What word processors and web pages put in place of a hyphen.
constexpr auto kLongDashes = std::to_array<std::string_view>({"\u2010", "\u2011", "\u2013", "\u2014", "\u2212"});

// `--time = 5` would otherwise set the limit to "=", and `--job-name =x` would pass unnoticed.
Result<> check_equals_signs(std::span<const std::string> words) {
  for (std::size_t place = 0; place + 1 < words.size(); ++place) {
    const std::string_view word = words[place];
    const std::string_view next = words[place + 1];
    if (!word.starts_with('-')) continue;
    const bool space_before = !word.contains('=') && next.starts_with('=');
    const bool space_after = word.find('=') == word.size() - 1 && !next.starts_with('-');
    if (space_before || space_after) {
      return fail("there must be no space round the '=' after {}", split_once(word, '=').before);
    }
  }
  return {};
}

bool begins_component(std::string_view word) {
  return equals_ignoring_case(word, "hetjob") || equals_ignoring_case(word, "packjob");
}

// Reads up to the end of the line, or of the component. Gives the words that are left for the next.
Result<ParsedWords> read_options(std::span<const std::string> words, std::span<const OptionSpec> table) {
  TRY(check_equals_signs(words));
  Result<ParsedWords> parsed = parse_words(table, words, Operands::kEndOptions);
  if (!parsed) {
    const auto typo = std::ranges::find_if(words, [](const auto& word) { return !explain_typo(word).empty(); });
    return typo != words.end() ? fail("{}", explain_typo(*typo)) : Failure{parsed.error()};
  }
  if (!parsed->operands.empty() && !begins_component(parsed->operands.front())) {
    const std::string& stray = parsed->operands.front();
    std::string cause = explain_typo(stray);
    if (cause.empty()) cause = "this is not an option; quote a value that has spaces, and start a remark with #";
    return refuse(format("Invalid directive found in batch script: {}", stray), cause);
  }
  if (std::ranges::count(parsed->uses, job_option_place("wrap"), &ParsedWords::Use::option) != 0) {
    return fail("--wrap belongs on the command line, in place of a script");
  }
  return parsed;
}

Result<> read_line(std::string_view text, std::size_t number, std::span<const OptionSpec> table,
                   Directives& directives) {
  TRY_ASSIGN(std::vector<std::string> words, split_quoted(text));
  while (true) {
    TRY_ASSIGN(ParsedWords parsed, read_options(words, table));
    for (ParsedWords::Use& use : parsed.uses)
      directives.options.push_back({number, std::move(use), directives.components - 1});
    if (parsed.operands.empty()) return {};
    TRY(check_component_count(++directives.components));
    words.assign(parsed.operands.begin() + 1, parsed.operands.end());
  }
}

// Why a line that was surely meant as a directive is none. Lines that are switched off on purpose get no warning.
std::optional<std::string_view> why_inert(std::string_view line, bool is_after_command) {
  if (!starts_with_ignoring_case(trim(line), kKeyword)) return std::nullopt;
  if (is_after_command) return "#SBATCH has no effect after the script's first command";
  return line.starts_with('#') ? "#SBATCH has no effect unless it is in capitals" : "an indented #SBATCH has no effect";
}

}  // namespace

Result<Directives> read_directives(const Script& script) {
  constexpr std::size_t kMostWarnings = 3;
  const std::vector<OptionSpec> table = specs_of(job_options());
  Directives directives;
  bool is_after_command = false;
  std::string_view rest = script.text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const auto [line, later_lines] = split_once(rest, '\n');
    rest = later_lines;
    if (!is_after_command && line.starts_with(kKeyword)) {
      const Result<> read = read_line(line.substr(kKeyword.size()), number, table, directives);
      if (!read) return failure_on_line(script, number, read.error());
    } else if (const auto reason = why_inert(line, is_after_command)) {
      if (directives.warnings.size() < kMostWarnings) directives.warnings.push_back(on_line(script, number, *reason));
    } else if (!trim(line).empty() && !trim(line).starts_with('#')) {
      is_after_command = true;
    }
  }
  return directives;
}

std::string explain_typo(std::string_view word) {
  const std::string_view name = split_once(word, '=').before;
  const std::string_view after_hyphens = name.substr(std::min(name.find_first_not_of('-'), name.size()));
  if (std::ranges::any_of(kLongDashes, [&](std::string_view dash) { return after_hyphens.starts_with(dash); })) {
    return format("{} has a typographic dash (an en dash or the like); retype it with plain hyphens", name);
  }
  if (name.starts_with("--") && to_lower(name) != name) {
    return format("unrecognized option '{}': long options are in lower case, as in {}", name, to_lower(name));
  }
  return {};
}

std::string on_line(const Script& script, std::size_t line, std::string_view text) {
  return format("{}, line {}: {}", script.origin(), line, text);
}

Failure failure_on_line(const Script& script, std::size_t line, const Error& error) {
  if (error.hint.empty()) return refuse(on_line(script, line, error.message));
  return refuse(error.message, "", on_line(script, line, error.hint));
}

}  // namespace sluice
