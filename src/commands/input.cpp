#include "commands/input.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/files.h"
#include "base/text.h"

namespace sluice {
namespace {

// What word processors and web pages put in place of plain characters.
constexpr std::string_view kNoBreakSpace = "\u00A0";
constexpr auto kCurlyQuotes = std::to_array<std::string_view>({"\u2018", "\u2019", "\u201C", "\u201D", "\u201E"});

bool starts_with_curly_quote(std::string_view text) {
  return std::ranges::any_of(kCurlyQuotes, [&](std::string_view quote) { return text.starts_with(quote); });
}

std::size_t length_of_space(std::string_view text) {
  if (text.starts_with(kNoBreakSpace)) return kNoBreakSpace.size();
  return trim(text.substr(0, 1)).empty() ? 1 : 0;
}

// Takes one word off the front of the text.
Result<std::string> take_word(std::string_view& text) {
  std::string word;
  char quote = 0;
  for (; !text.empty() && (quote != 0 || (length_of_space(text) == 0 && text.front() != '#')); text.remove_prefix(1)) {
    if (quote == 0 && (word.empty() || word.ends_with('=')) && starts_with_curly_quote(text)) {
      return fail("a value is in curly quotes; retype them as plain ones (\" or ')");
    }
    const char letter = text.front();
    if (letter == '\\' && text.size() > 1) {
      text.remove_prefix(1);
      word += text.front();
    } else if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      word += letter;
    }
  }
  if (quote != 0) return fail("Unmatched `{}`: the quote is never closed", quote);
  return word;
}

}  // namespace

std::optional<std::string> read_input_line() {
  std::string line;
  for (int letter = 0; (letter = std::getchar()) != '\n'; line += static_cast<char>(letter)) {
    if (letter == EOF) return line.empty() ? std::nullopt : std::optional{line};
  }
  return line;
}

Result<std::string> read_text_file(const std::string& path, std::size_t limit) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  TRY_ASSIGN(const std::string text, read_file(path, limit));
  if (std::ranges::count(text, '\0') > 0) return fail("{} is not plain text; if it is UTF-16, save it as UTF-8", path);
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

Result<std::vector<std::string>> split_quoted(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty() && text.front() != '#') {
    if (const std::size_t space = length_of_space(text); space > 0) {
      text.remove_prefix(space);
    } else {
      TRY_ASSIGN(words.emplace_back(), take_word(text));
    }
  }
  return words;
}

}  // namespace sluice
