#include "base/host_list.h"

#include <algorithm>
#include <compare>
#include <cstdint>

#include "base/limits.h"
#include "base/text.h"

namespace sluice {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kSeparators = ", \t\r\n";
constexpr std::size_t kMostDigits = 18;  // Any such number fits 64 bits.
constexpr std::size_t kLongestName = 255;

struct Range {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::size_t width = 0;
};

// A stretch of plain text, and the ranges of the brackets that follow it, if any do.
struct Segment {
  std::string_view text;
  std::vector<Range> ranges;
};

// One entry of a list, such as rack[1-2]-node[01-16].
struct Pattern {
  std::vector<Segment> segments;
  std::size_t count = 1;
};

Failure too_many_hosts() { return fail("a host list may hold at most {} names", kMaxHosts); }

std::string padded(std::uint64_t number, std::size_t width) {
  std::string digits = std::to_string(number);
  if (digits.size() < width) digits.insert(0, width - digits.size(), '0');
  return digits;
}

Result<Range> parse_range(std::string_view text) {
  const std::size_t dash = text.find('-');
  const std::string_view low = trim(text.substr(0, dash));
  const std::string_view high = dash == std::string_view::npos ? low : trim(text.substr(dash + 1));
  const auto first = parse_number<std::uint64_t>(low);
  const auto last = parse_number<std::uint64_t>(high);
  if (!first || !last || *first > *last) return fail("'{}' is not a number or a rising range, in a host list", text);
  if (*last - *first >= kMaxHosts) return too_many_hosts();
  return Range{*first, *last, low.size()};
}

Result<std::vector<Range>> parse_ranges(std::string_view text) {
  std::vector<Range> ranges;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    TRY_ASSIGN(ranges.emplace_back(), parse_range(text.substr(start, end - start)));
    start = end + 1;
  }
  return ranges;
}

// Takes the first entry off the list.
Result<Pattern> take_pattern(std::string_view& list) {
  Pattern pattern;
  std::size_t longest_name = 0;
  while (!list.empty() && !kSeparators.contains(list.front())) {
    Segment& segment = pattern.segments.emplace_back(list.substr(0, list.find_first_of("[], \t\r\n")));
    list.remove_prefix(segment.text.size());
    longest_name += segment.text.size();
    if (list.starts_with('[') || list.starts_with(']')) {
      const std::size_t close = list.find(']');
      if (close == 0 || close == std::string_view::npos) return fail("unbalanced brackets in a host list");
      TRY_ASSIGN(segment.ranges, parse_ranges(list.substr(1, close - 1)));
      list.remove_prefix(close + 1);

      std::size_t numbers = 0;
      std::size_t widest = 0;
      for (const Range& range : segment.ranges) {
        numbers += range.last - range.first + 1;
        widest = std::max(widest, padded(range.last, range.width).size());
      }
      longest_name += widest;
      pattern.count *= std::min(numbers, kMaxHosts + 1);
    }
    if (pattern.count > kMaxHosts) return too_many_hosts();
    if (longest_name > kLongestName) return fail("a host name may be at most {} bytes long", kLongestName);
  }
  return pattern;
}

void expand(std::span<const Segment> segments, std::string stem, std::vector<std::string>& names) {
  if (!segments.empty()) stem += segments.front().text;
  if (segments.empty() || segments.front().ranges.empty()) {
    names.push_back(std::move(stem));
    return;
  }
  for (const Range& range : segments.front().ranges) {
    for (std::uint64_t offset = 0; offset <= range.last - range.first; ++offset) {
      expand(segments.subspan(1), stem + padded(range.first + offset, range.width), names);
    }
  }
}

// A name, cut before the number that ends it.
struct Host {
  std::string_view prefix;
  std::string_view digits;

  [[nodiscard]] std::uint64_t number() const { return parse_number<std::uint64_t>(digits).value_or(0); }
};

Host to_host(std::string_view name) {
  std::size_t cut = name.size();
  while (cut > 0 && is_digit(name[cut - 1])) --cut;
  if (name.size() - cut > kMostDigits) return {name, {}};
  return {name.substr(0, cut), name.substr(cut)};
}

// The numbers of names that share a prefix: 1-3,7.
std::string fold_numbers(std::span<const std::string> names) {
  std::string folded;
  for (std::size_t next = 0; next < names.size();) {
    const Host first = to_host(names[next++]);
    Host last = first;
    while (next < names.size() && to_host(names[next]).digits == padded(last.number() + 1, first.digits.size())) {
      last = to_host(names[next++]);
    }
    if (!folded.empty()) folded += ',';
    folded += first.digits;
    if (last.digits != first.digits) folded.append("-").append(last.digits);
  }
  return folded;
}

// Shorter numbers come first, so that names which fold together are neighbours: 9, 09, 10, 010.
std::strong_ordering compare_numbers(std::string_view left, std::string_view right) {
  return left.size() != right.size() ? left.size() <=> right.size() : left <=> right;
}

std::strong_ordering compare_prefixes(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty()) {
    const bool are_numbers = is_digit(left.front()) && is_digit(right.front());
    const std::string_view left_part = left.substr(0, are_numbers ? left.find_first_not_of(kDigits) : 1);
    const std::string_view right_part = right.substr(0, are_numbers ? right.find_first_not_of(kDigits) : 1);
    if (left_part != right_part) return compare_numbers(left_part, right_part);
    left.remove_prefix(left_part.size());
    right.remove_prefix(right_part.size());
  }
  return left.size() <=> right.size();
}

}  // namespace

Result<std::vector<std::string>> expand_hosts(std::string_view list) {
  std::vector<Pattern> patterns;
  std::size_t count = 0;
  for (std::size_t start = 0; (start = list.find_first_not_of(kSeparators)) != std::string_view::npos;) {
    list.remove_prefix(start);
    TRY_ASSIGN(patterns.emplace_back(), take_pattern(list));
    count += patterns.back().count;
    if (count > kMaxHosts) return too_many_hosts();
  }
  std::vector<std::string> names;
  names.reserve(count);
  for (const Pattern& pattern : patterns) expand(pattern.segments, {}, names);
  return names;
}

std::string fold_hosts(std::span<const std::string> names) {
  std::string folded;
  while (!names.empty()) {
    const Host first = to_host(names.front());
    const auto folds_with_first = [&](std::string_view name) {
      const Host host = to_host(name);
      return !first.digits.empty() && !host.digits.empty() && host.prefix == first.prefix;
    };
    const auto group_end = std::find_if_not(names.begin() + 1, names.end(), folds_with_first);
    const std::span<const std::string> group{names.begin(), group_end};
    if (!folded.empty()) folded += ',';
    folded += group.size() == 1 ? group.front() : format("{}[{}]", first.prefix, fold_numbers(group));
    names = names.subspan(group.size());
  }
  return folded;
}

bool host_less(std::string_view left, std::string_view right) {
  const Host first = to_host(left);
  const Host second = to_host(right);
  if (first.prefix == second.prefix) return std::is_lt(compare_numbers(first.digits, second.digits));
  return std::is_lt(compare_prefixes(first.prefix, second.prefix));
}

}  // namespace sluice
