// A row of a table of keys, and how an entry is applied through it.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "config/lines.h"

namespace sluice::conf {

using Findings = std::vector<Finding>;

// Why a key does not do in Sluice what it does in Slurm.
struct Gap {
  Finding::Kind kind = Finding::Kind::kNoEffect;
  std::string_view why;
  bool names_program = false;
};

// An entry, or one word of its list, on its way to being read.
struct Field {
  std::string_view key;  // As the table spells it.
  std::string_view word;
  std::string_view value;
  const Place& place;
  Findings& findings;

  [[nodiscard]] Field with_value(std::string_view other) const { return {key, word, other, place, findings}; }

  // "AccountingStorageEnforce=limits is not enforced: WHY". Never shows the value, which may be a password.
  void report(const Gap& gap) const;
  void suspect(std::string_view message) const;
  // "FILE:LINE: Key=value: CAUSE".
  [[nodiscard]] Failure error(std::string_view cause) const;
};

// A key has a reader or a gap. A word with neither asks for what Sluice does anyway.
template <class Target>
struct Key {
  std::string_view name;
  const Gap* gap = nullptr;
  // Values that ask for no more than Sluice does, separated by |. `scontrol show config` shows the first.
  std::string_view harmless;
  Result<> (*read)(Target& target, const Field& field) = nullptr;
  // For `scontrol show config`, which leaves out an empty text.
  std::string (*show)(const Target& target) = nullptr;
};

template <class Target>
using Keys = std::span<const Key<Target>>;

// A reader that parses the value into a member of the target.
template <auto member, auto parse, class Target>
Result<> store(Target& target, const Field& field) {
  TRY_ASSIGN(target.*member, parse(field.value));
  return {};
}

template <class Table>
const typename Table::value_type* find_named(const Table& table, std::string_view name) {
  const auto row = std::ranges::find_if(table, [&](const auto& each) { return equals_ignoring_case(each.name, name); });
  return row == table.end() ? nullptr : &*row;
}

template <class Table>
std::vector<std::string_view> names_in(const Table& table) {
  std::vector<std::string_view> names;
  names.reserve(table.size());
  for (const auto& row : table) names.push_back(row.name);
  return names;
}

// "; did you mean NAME?", or nothing if no name is near the word.
std::string suggest(std::string_view word, std::span<const std::string_view> names);

// The words are separated by |, and match in any letter case.
bool is_one_of(std::string_view value, std::string_view words);

// The error is the cause alone.
template <class Target>
Result<> apply_key(const Key<Target>& key, Target& target, const Field& field) {
  if (key.read != nullptr) TRY(key.read(target, field));
  const bool is_unset = field.word.empty() && field.value.empty();
  if (key.gap != nullptr && !is_unset && !is_one_of(field.value, key.harmless)) field.report(*key.gap);
  return {};
}

template <class Target>
Result<> apply_entry(const Key<Target>& key, Target& target, const Entry& entry, Findings& findings) {
  const Field field{.key = key.name, .value = entry.value, .place = entry.place, .findings = findings};
  const Result<> applied = apply_key(key, target, field);
  if (!applied) return field.error(applied.error().message);
  return {};
}

// Applies the entries after the first, which says what kind of line it is.
template <class Target>
Result<> apply_record(Keys<Target> keys, Target& target, Line line, Findings& findings) {
  std::vector<bool> seen(keys.size());
  for (const Entry& entry : line.subspan(1)) {
    const Key<Target>* const key = find_named(keys, entry.key);
    if (key == nullptr) {
      return entry.place.error(format("unknown key '{}' on a {} line{}", excerpt(entry.key), line.front().key,
                                      suggest(entry.key, names_in(keys))));
    }
    if (seen[key - keys.data()]) {
      findings.push_back(entry.place.finding(Finding::Kind::kSuspect, key->name,
                                             format("{} is on the line twice; the later value is used", key->name)));
    }
    seen[key - keys.data()] = true;
    TRY(apply_entry(*key, target, entry, findings));
  }
  return {};
}

// The items of a list separated by commas.
std::vector<std::string_view> items_of(std::string_view list);

// Applies a list of words, each perhaps with a value. A word that is not in the table is an error, unless a gap is
// given for it.
template <class Target>
Result<> apply_words(Keys<Target> words, Target& target, const Field& list, const Gap* unlisted = nullptr) {
  for (const std::string_view item : items_of(list.value)) {
    Field field = list;
    const auto [before, after] = split_once(item, '=');
    field.word = before;
    field.value = after;
    if (const Key<Target>* const word = find_named(words, field.word)) {
      TRY(apply_key(*word, target, field));
      continue;
    }
    const std::string suggestion = suggest(field.word, names_in(words));
    if (unlisted == nullptr) return fail("unknown word '{}'{}", excerpt(field.word), suggestion);
    if (suggestion.empty()) {
      field.report(*unlisted);
    } else {
      field.suspect(format("{} has an unknown word, '{}'{}", list.key, excerpt(field.word), suggestion));
    }
  }
  return {};
}

}  // namespace sluice::conf
