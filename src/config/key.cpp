#include "config/key.h"

#include <numeric>

namespace sluice::conf {
namespace {

std::string_view verdict(Finding::Kind kind) {
  switch (kind) {
    case Finding::Kind::kNoEffect: return "has no effect";
    case Finding::Kind::kUnsupported: return "is not supported";
    case Finding::Kind::kNotEnforced: return "is not enforced";
    case Finding::Kind::kSuspect: break;
  }
  return "is probably a mistake";
}

// How many letters must be added, dropped or changed.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t changed = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({changed, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

void Field::report(const Gap& gap) const {
  findings.push_back(place.finding(
      gap.kind, key, format("{}{}{} {}: {}", key, word.empty() ? "" : "=", excerpt(word), verdict(gap.kind), gap.why)));
}

void Field::suspect(std::string_view message) const {
  findings.push_back(place.finding(Finding::Kind::kSuspect, key, std::string{message}));
}

Failure Field::error(std::string_view cause) const {
  return place.error(format("{}={}: {}", key, excerpt(value), cause));
}

std::string suggest(std::string_view word, std::span<const std::string_view> names) {
  constexpr std::size_t kLongestName = 64;
  if (word.size() > kLongestName) return {};
  const std::string typed = to_lower(word);
  std::string_view nearest;
  std::size_t least = std::clamp<std::size_t>(word.size() / 2, 1, 3) + 1;
  for (const std::string_view name : names) {
    if (const std::size_t distance = edit_distance(typed, to_lower(name)); distance < least) {
      least = distance;
      nearest = name;
    }
  }
  return nearest.empty() ? "" : format("; did you mean {}?", nearest);
}

bool is_one_of(std::string_view value, std::string_view words) {
  return std::ranges::any_of(split(words, "|"), [&](auto each) { return equals_ignoring_case(each, value); });
}

std::vector<std::string_view> items_of(std::string_view list) { return split(list, ", \t"); }

}  // namespace sluice::conf
