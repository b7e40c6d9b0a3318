// Invariant: no two neighbouring runs could be one, so evenly spaced indices are always a single run.
#include "base/index_set.h"

#include <algorithm>

#include "base/format.h"
#include "base/limits.h"
#include "base/text.h"

namespace sluice {
namespace {

using Run = IndexSet::Run;
using Runs = std::vector<Run>;

Run single(std::uint32_t index) { return {index, index, 1}; }
bool is_single(Run run) { return run.first == run.last; }
std::uint32_t size_of(Run run) { return (run.last - run.first) / run.step + 1; }

bool holds(Run run, std::uint32_t index) {
  return index >= run.first && index <= run.last && (index - run.first) % run.step == 0;
}

// The run's indices in [from, to).
std::optional<Run> clip(Run run, std::uint32_t from, std::uint32_t to) {
  if (from > run.last || to <= run.first) return std::nullopt;
  if (to <= run.last) run.last = to - 1 - (to - 1 - run.first) % run.step;
  if (from > run.first) run.first += (from - run.first + run.step - 1) / run.step * run.step;
  if (run.first > run.last) return std::nullopt;
  return is_single(run) ? single(run.first) : run;
}

// Adds a run that lies past all the others.
void append(Runs& runs, std::optional<Run> run) {
  if (!run) return;
  if (!runs.empty()) {
    Run& last = runs.back();
    const std::uint32_t gap = run->first - last.last;
    if ((is_single(last) || last.step == gap) && (is_single(*run) || run->step == gap)) {
      last = {last.first, run->last, gap};
      return;
    }
  }
  runs.push_back(*run);
}

// The place of the first run that does not end before the index.
std::size_t place_of(const Runs& runs, std::uint32_t index) {
  return static_cast<std::size_t>(std::ranges::lower_bound(runs, index, {}, &Run::last) - runs.begin());
}

// Rebuilds the few runs round the index, with it or without.
void set_index(Runs& runs, std::uint32_t index, bool present) {
  const std::size_t place = place_of(runs, index);
  const auto from = runs.begin() + static_cast<std::ptrdiff_t>(place == 0 ? 0 : place - 1);
  const auto to = runs.begin() + static_cast<std::ptrdiff_t>(std::min(place + 2, runs.size()));

  Runs rebuilt;
  for (const Run& run : std::span{from, to}) append(rebuilt, clip(run, 0, index));
  if (present) append(rebuilt, single(index));
  for (const Run& run : std::span{from, to}) append(rebuilt, clip(run, index + 1, run.last + 1));

  const auto kept = std::min(to - from, std::ssize(rebuilt));
  const auto rest = std::copy_n(rebuilt.begin(), kept, from);
  runs.insert(runs.erase(rest, to), rebuilt.begin() + kept, rebuilt.end());
}

// Visits, in order, the unbroken parts of the run that the others hold too.
template <class Visit>
void for_each_shared_part(Run run, const Runs& others, Visit visit) {
  for (const Run& other : std::span{others}.subspan(place_of(others, run.first))) {
    if (other.first > run.last) return;
    const std::optional<Run> ours = clip(run, other.first, other.last + 1);
    const std::optional<Run> theirs = clip(other, run.first, run.last + 1);
    if (!ours || !theirs) continue;
    if (holds(other, ours->first) && (is_single(*ours) || ours->step % other.step == 0)) {
      visit(*ours);
      continue;
    }
    for (std::uint32_t index = theirs->first; index <= theirs->last; index += theirs->step) {
      if (holds(run, index)) visit(single(index));
    }
  }
}

// 5, 1-9 or 1-9:2.
std::optional<Run> parse_run(std::string_view text, std::uint32_t limit) {
  text = trim(text);
  if (text.starts_with('[')) text.remove_prefix(1);
  if (text.ends_with(']')) text.remove_suffix(1);
  const auto [low, rest] = split_once(text, '-');
  const auto [high, stride] = split_once(rest, ':');
  const auto first = parse_number<std::uint32_t>(low);
  const auto last = text.contains('-') ? parse_number<std::uint32_t>(high) : first;
  const std::uint32_t step = rest.contains(':') ? parse_number<std::uint32_t>(stride).value_or(0) : 1;
  if (!first || !last || step == 0 || *first > *last || *last >= limit) return std::nullopt;
  const std::uint32_t reached = *last - (*last - *first) % step;
  return reached == *first ? single(*first) : Run{*first, reached, step};
}

// Runs that overlap or interleave are united index by index. Repeats that would make this slow are refused.
std::optional<Runs> unite(const Runs& pieces) {
  constexpr std::uint64_t kMostVisits = 8 * std::uint64_t{kMaxArraySize};
  std::uint64_t visits = 0;
  std::vector<bool> present(std::ranges::max(pieces, {}, &Run::last).last + 1);
  for (const Run& piece : pieces) {
    visits += size_of(piece);
    if (visits > kMostVisits) return std::nullopt;
    for (std::uint32_t index = piece.first; index <= piece.last; index += piece.step) present[index] = true;
  }
  Runs runs;
  for (std::uint32_t index = pieces.front().first; index < present.size(); ++index) {
    if (present[index]) append(runs, single(index));
  }
  return runs;
}

}  // namespace

std::optional<IndexSet> IndexSet::parse(std::string_view text, std::uint32_t limit) {
  if (std::ranges::count(text, '[') != std::ranges::count(text, ']')) return std::nullopt;
  Runs pieces;
  for (const std::string_view piece : split(text)) {
    const std::optional<Run> run = parse_run(piece, limit);
    if (!run) return std::nullopt;
    pieces.push_back(*run);
  }
  if (pieces.empty()) return std::nullopt;
  std::ranges::sort(pieces, {}, &Run::first);

  IndexSet set;
  if (std::ranges::adjacent_find(pieces, [](Run left, Run right) { return right.first <= left.last; }) ==
      pieces.end()) {
    for (const Run& piece : pieces) append(set.runs_, piece);
    return set;
  }
  std::optional<Runs> united = unite(pieces);
  if (!united) return std::nullopt;
  set.runs_ = std::move(*united);
  return set;
}

IndexSet IndexSet::unpack(std::span<const std::uint32_t> packed) {
  IndexSet set;
  set.runs_.reserve(packed.size() / 3);
  for (; packed.size() >= 3; packed = packed.subspan(3)) {
    // The numbers may come from a client, so a run that no set could have is left out.
    const Run run{packed[0], packed[1], packed[2]};
    const bool is_sound = run.step > 0 && run.step < kMaxArraySize && run.last < kMaxArraySize && holds(run, run.last);
    if (is_sound && (set.empty() || run.first > set.back())) append(set.runs_, clip(run, 0, kMaxArraySize));
  }
  return set;
}

std::vector<std::uint32_t> IndexSet::pack() const {
  std::vector<std::uint32_t> packed;
  packed.reserve(runs_.size() * 3);
  for (const Run& run : runs_) packed.insert(packed.end(), {run.first, run.last, run.step});
  return packed;
}

std::uint32_t IndexSet::size() const {
  std::uint32_t count = 0;
  for (const Run& run : runs_) count += size_of(run);
  return count;
}

bool IndexSet::contains(std::uint32_t index) const {
  const std::size_t place = place_of(runs_, index);
  return place < runs_.size() && holds(runs_[place], index);
}

std::uint32_t IndexSet::step() const { return runs_.size() == 1 ? runs_.front().step : 1; }

void IndexSet::insert(std::uint32_t index) {
  if (!contains(index)) set_index(runs_, index, true);
}

void IndexSet::erase(std::uint32_t index) {
  if (contains(index)) set_index(runs_, index, false);
}

IndexSet IndexSet::intersection(const IndexSet& other) const {
  IndexSet shared;
  for (const Run& run : runs_) {
    for_each_shared_part(run, other.runs_, [&](Run part) { append(shared.runs_, part); });
  }
  return shared;
}

IndexSet IndexSet::difference(const IndexSet& other) const {
  IndexSet rest;
  for (const Run& run : runs_) {
    std::uint32_t from = run.first;
    for_each_shared_part(run, other.runs_, [&](Run part) {
      append(rest.runs_, clip(run, from, part.first));
      from = part.last + 1;
    });
    append(rest.runs_, clip(run, from, run.last + 1));
  }
  return rest;
}

std::string IndexSet::to_string() const {
  // Slurm shows a step only where it saves listing more than a few indices.
  constexpr std::uint32_t kMostListed = 5;
  constexpr std::uint32_t kWidestListed = 10;
  if (step() > 1 && size() > kMostListed && back() - front() > kWidestListed) {
    return format("{}-{}:{}", front(), back(), step());
  }

  Runs stretches;
  const auto add = [&](std::uint32_t first, std::uint32_t last) {
    if (stretches.empty() || stretches.back().last + 1 != first) stretches.push_back(single(first));
    stretches.back().last = last;
  };
  for (const Run& run : runs_) {
    if (run.step == 1) {
      add(run.first, run.last);
    } else {
      for (std::uint32_t index = run.first; index <= run.last; index += run.step) add(index, index);
    }
  }
  std::string text;
  for (const Run& stretch : stretches) {
    if (!text.empty()) text += ',';
    text += std::to_string(stretch.first);
    if (!is_single(stretch)) text.append("-").append(std::to_string(stretch.last));
  }
  return text;
}

}  // namespace sluice
