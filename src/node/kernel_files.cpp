#include "node/kernel_files.h"

#include <fcntl.h>

#include <algorithm>

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"

namespace sluice {
namespace {

// The kernel writes a space in a path as \040.
std::string unescape(std::string_view field) {
  constexpr std::size_t kEscapeLength = 4;
  std::string text;
  while (!field.empty()) {
    const bool is_escape = field.size() >= kEscapeLength && field.front() == '\\';
    auto letter = static_cast<unsigned char>(field.front());
    if (is_escape) std::from_chars(field.data() + 1, field.data() + kEscapeLength, letter, 8);
    text += static_cast<char>(letter);
    field.remove_prefix(is_escape ? kEscapeLength : 1);
  }
  return text;
}

}  // namespace

std::string read_setting(std::string_view folder, std::string_view name) {
  std::string text = read_file(path_from(folder, name), 64 * kMebibyte).value_or("");
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

Result<> write_setting(std::string_view folder, std::string_view name, std::string_view value) {
  const std::string path = path_from(folder, name);
  TRY_ASSIGN(const Descriptor file, open_file(path, O_WRONLY | O_TRUNC));
  if (!write_all(file.get(), value)) return fail_errno(path);
  return {};
}

std::optional<std::uint64_t> number_after(std::string_view text, std::string_view label) {
  for (std::size_t at = text.find(label); at != std::string_view::npos; at = text.find(label, at + 1)) {
    if (at > 0 && text[at - 1] != '\n' && text[at - 1] != ' ') continue;
    const std::string_view rest = trim(text.substr(at + label.size()));
    std::uint64_t number = 0;
    if (std::from_chars(rest.data(), rest.data() + rest.size(), number).ec == std::errc{}) return number;
  }
  return std::nullopt;
}

std::vector<Mount> parse_mounts(std::string_view text) {
  // ID PARENT DEVICE ROOT POINT OPTIONS... - TYPE SOURCE OPTIONS, as proc(5) has it.
  std::vector<Mount> mounts;
  for (const std::string_view line : split(text, "\n")) {
    const std::vector<std::string_view> fields = split(line, " ");
    const auto dash = std::ranges::find(fields, "-");
    if (dash - fields.begin() < 5 || fields.end() - dash < 3) continue;
    mounts.push_back({.id = parse_number<std::uint64_t>(fields[0]).value_or(0),
                      .root = unescape(fields[3]),
                      .point = unescape(fields[4]),
                      .type = std::string{dash[1]},
                      .options = std::string{fields.back()}});
  }
  return mounts;
}

}  // namespace sluice
