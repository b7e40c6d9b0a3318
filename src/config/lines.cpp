#include "config/lines.h"

#include <dirent.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <vector>

#include "base/files.h"
#include "base/text.h"

namespace sluice::conf {
namespace {

constexpr std::string_view kBlanks = " \t\f\v";
constexpr std::string_view kKeyEnds = " \t\f\v=";

struct Replacement {
  std::string_view from;
  std::string_view to;
};

// Slurm's escapes, and what editors and web pages put in unasked.
constexpr auto kReplacements = std::to_array<Replacement>({
    {"\\#", "#"},
    {"\uFEFF", ""},
    {"\u200B", ""},
    {"\u00A0", " "},
    {"\u201C", "\""},
    {"\u201D", "\""},
});

bool is_special(char byte) { return byte == '#' || byte == '"' || byte == '\\' || static_cast<signed char>(byte) < 0; }

// A byte that starts no replacement stands for itself.
Replacement replacement_at(std::string_view text) {
  for (const Replacement& replacement : kReplacements) {
    if (text.starts_with(replacement.from)) return replacement;
  }
  return {text.substr(0, 1), text.substr(0, 1)};
}

void skip_blanks(std::string_view& text) { text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size())); }

std::string_view take_until(std::string_view& text, std::string_view stops) {
  const std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view take_physical_line(std::string_view& text) {
  const std::string_view line = take_until(text, "\r\n");
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

// A line with its continuations joined to it, and without comments.
class JoinedLine {
 public:
  // Takes it off the front of the text.
  JoinedLine(std::string_view& text, Place first) : first_{std::move(first)} {
    while (append(take_physical_line(text)) && !text.empty()) {
    }
  }

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] int physical_lines() const { return static_cast<int>(starts_.size()); }

  // Where a part of text() was in the file.
  [[nodiscard]] Place place_of(std::string_view part) const {
    const auto next = std::ranges::upper_bound(starts_, static_cast<std::size_t>(part.data() - text_.data()));
    return {first_.file, first_.line + static_cast<int>(next - starts_.begin()) - 1};
  }

 private:
  // True if the next line continues this one.
  bool append(std::string_view line) {
    const bool is_continuation = !starts_.empty();
    starts_.push_back(text_.size());
    if (trim(line).starts_with('#')) return is_continuation && trim(line).ends_with('\\');

    while (true) {
      const auto plain = std::ranges::find_if(line, is_special) - line.begin();
      text_ += line.substr(0, plain);
      line.remove_prefix(plain);
      if (line.empty() || (line.front() == '#' && !quoted_)) break;
      const Replacement step = replacement_at(line);
      if (step.to == "\"") quoted_ = !quoted_;
      text_ += step.to;
      line.remove_prefix(step.from.size());
    }
    while (text_.size() > starts_.back() && kBlanks.contains(text_.back())) text_.pop_back();
    if (text_.size() == starts_.back() || text_.back() != '\\') return false;
    text_.pop_back();
    return true;
  }

  Place first_;
  std::string text_;
  std::vector<std::size_t> starts_;  // Of each physical line in the text.
  bool quoted_ = false;
};

bool starts_with_entry(std::string_view text, const LineSink& sink) {
  const std::string_view word = take_until(text, kKeyEnds);
  skip_blanks(text);
  return text.starts_with('=') && sink.is_key(word);
}

// Takes what follows an equals sign. A blank ends a bare value, unless it follows a comma within a list.
Result<std::string_view> take_value(std::string_view& text, const LineSink& sink) {
  const std::size_t size_with_blanks = text.size();
  skip_blanks(text);
  if (text.size() < size_with_blanks && starts_with_entry(text, sink)) return std::string_view{};

  if (text.starts_with('"') || text.starts_with('\'')) {
    const std::size_t close = text.find(text.front(), 1);
    if (close == std::string_view::npos) return fail("the quote is never closed");
    const std::string_view value = trim(text.substr(1, close - 1));
    text.remove_prefix(close + 1);
    return value;
  }
  const std::string_view all = text;
  while (take_until(text, kBlanks).ends_with(',')) {
    skip_blanks(text);
    if (starts_with_entry(text, sink)) break;
  }
  return trim(all.substr(0, all.size() - text.size()));
}

Result<std::vector<Entry>> split_entries(const JoinedLine& line, const LineSink& sink) {
  std::vector<Entry> entries;
  std::string_view text = line.text();
  for (skip_blanks(text); !text.empty(); skip_blanks(text)) {
    const Place place = line.place_of(text);
    const std::string_view key = take_until(text, kKeyEnds);
    skip_blanks(text);
    if (key.empty()) return place.error("'=' has no key before it");
    if (!text.starts_with('=')) {
      const bool may_be_value = !entries.empty() && !sink.is_key(key);
      return place.error(format("expected Key=value but found '{}'{}", excerpt(key),
                                may_be_value ? "; a value with spaces needs quotes, and a comment needs #" : ""));
    }
    text.remove_prefix(1);
    const Result<std::string_view> value = take_value(text, sink);
    if (!value) return place.error(format("{}: {}", excerpt(key), value.error().message));
    entries.push_back({key, *value, place});
  }
  return entries;
}

// The file that the line includes, if it is an Include. Some write it with an equals sign or quotes.
std::optional<std::string_view> included_name(std::string_view line) {
  skip_blanks(line);
  if (!equals_ignoring_case(take_until(line, kKeyEnds), "Include")) return std::nullopt;
  line = trim(line);
  if (line.starts_with('=')) line = trim(line.substr(1));
  if (line.size() >= 2 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
  return line;
}

// Wildcards may stand in the last part of the path. glob(3) would bring NSS into a static program.
Result<std::vector<std::string>> matching_files(const std::string& path) {
  const std::string pattern = path.substr(path.rfind('/') + 1);
  if (pattern.find_first_of("*?[") == std::string::npos) return std::vector{path};
  const std::string folder = parent_folder(path);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing{::opendir(folder.c_str()), ::closedir};
  if (!listing) return fail_errno(folder);
  std::vector<std::string> paths;
  while (const dirent* const file = ::readdir(listing.get())) {
    if (::fnmatch(pattern.c_str(), file->d_name, FNM_PERIOD) == 0) paths.push_back(path_from(folder, file->d_name));
  }
  std::ranges::sort(paths);
  return paths;
}

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return ::realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : path;
}

class FileReader {
 public:
  explicit FileReader(LineSink& sink) : sink_{sink} {}

  Result<> read(std::string_view text, const std::string& name) {
    Place place{std::make_shared<const std::string>(name), 1};
    if (text.contains('\0')) return place.error("the file is UTF-16 or is not text; save it as UTF-8");
    bytes_ += text.size();
    open_files_.push_back(real_path(name));
    while (!text.empty()) {
      const JoinedLine line{text, place};
      if (const auto included = included_name(line.text())) {
        TRY(include(*included, place));
      } else {
        TRY_ASSIGN(const std::vector<Entry> entries, split_entries(line, sink_));
        if (!entries.empty()) TRY(sink_.take(entries));
      }
      place.line += line.physical_lines();
    }
    open_files_.pop_back();
    return {};
  }

 private:
  Result<> include(std::string_view name, const Place& place) {
    const auto refusal = [&](const Error& cause) { return place.error(format("cannot include: {}", cause.message)); };
    const Result<std::vector<std::string>> paths = resolve(name, parent_folder(*place.file));
    if (!paths) return refusal(paths.error());
    for (const std::string& path : *paths) {
      const Result<std::string> text = fetch(path);
      if (!text) return refusal(text.error());
      TRY(read(*text, path));
    }
    return {};
  }

  [[nodiscard]] Result<std::vector<std::string>> resolve(std::string_view name, std::string_view folder) const {
    if (name.empty()) return fail("no file is named");
    if (name.size() >= PATH_MAX) return fail("the file's name is too long");
    std::string path;
    for (std::size_t mark = name.find("%c"); mark != std::string_view::npos; mark = name.find("%c")) {
      if (sink_.cluster_name().empty()) return fail("%c needs a ClusterName line before it");
      path.append(name.substr(0, mark)).append(sink_.cluster_name());
      name.remove_prefix(mark + 2);
    }
    return matching_files(path_from(folder, path.append(name)));
  }

  Result<std::string> fetch(const std::string& path) {
    if (std::ranges::count(open_files_, real_path(path)) > 0) return fail("{} includes itself", path);
    if (open_files_.size() > kMaxIncludeDepth) return fail("files are nested more than {} deep", kMaxIncludeDepth);
    if (++files_ > kMaxFiles) return fail("more than {} files are included", kMaxFiles);
    TRY_ASSIGN(std::string text, read_file(path, kMaxBytes));
    if (bytes_ + text.size() > kMaxBytes) return fail("the files hold more than {} bytes together", kMaxBytes);
    return text;
  }

  LineSink& sink_;
  std::vector<std::string> open_files_;
  std::size_t files_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

Result<> read_lines(std::string_view text, const std::string& name, LineSink& sink) {
  return FileReader{sink}.read(text, name);
}

}  // namespace sluice::conf
