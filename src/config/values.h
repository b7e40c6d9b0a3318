// The kinds of value in slurm.conf. An error says what was expected.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "config/key.h"
#include "model/cluster.pb.h"

namespace sluice::conf {

bool is_unlimited(std::string_view text);

Result<bool> read_flag(std::string_view text);
Result<std::string> read_text(std::string_view text);

// A suffix of k multiplies by 1024.
Result<std::uint32_t> read_count_between(std::string_view text, std::uint32_t least, std::uint32_t most);

template <std::uint32_t least = 0, std::uint32_t most = std::numeric_limits<std::uint32_t>::max()>
Result<std::uint32_t> read_count(std::string_view text) {
  return read_count_between(text, least, most);
}

// Such as 1-9,18, with or without brackets round it.
Result<std::vector<std::uint32_t>> read_numbers(std::string_view text, std::uint32_t most);

Result<std::uint64_t> read_mebibytes(std::string_view text);
Result<Seconds> read_seconds(std::string_view text);
Result<Seconds> read_time_limit(std::string_view text);
Result<std::vector<std::string>> read_hosts(std::string_view text);

// Refuses a name that lists could not hold or that could not be a file's.
Result<> check_name(std::string_view name);

enum class MemoryPer : std::uint8_t { kCpu, kNode };

// 0 and UNLIMITED take away a rule of the same kind.
Result<> read_memory_rule(pb::MemoryRule& rule, MemoryPer per, const Field& field);

template <class Value>
struct Choice {
  std::string_view name;
  Value value;
};

template <const auto& choices>
auto read_choice(std::string_view text) -> Result<decltype(choices.front().value)> {
  if (const auto* const choice = find_named(choices, text)) return choice->value;
  return fail("expected one of {}", join(names_in(choices), ", "));
}

}  // namespace sluice::conf
