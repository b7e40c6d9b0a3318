#include "config/values.h"

#include "base/display.h"
#include "base/host_list.h"
#include "base/index_set.h"
#include "base/memory_text.h"
#include "base/time_text.h"

namespace sluice::conf {

bool is_unlimited(std::string_view text) { return is_one_of(text, "UNLIMITED|INFINITE|-1"); }

Result<bool> read_flag(std::string_view text) {
  if (is_one_of(text, "YES|TRUE|UP|ON|1")) return true;
  if (is_one_of(text, "NO|FALSE|DOWN|OFF|0")) return false;
  return fail("expected YES or NO");
}

Result<std::string> read_text(std::string_view text) { return std::string{text}; }

Result<std::uint32_t> read_count_between(std::string_view text, std::uint32_t least, std::uint32_t most) {
  if (const auto count = parse_count(text); count >= least && count <= most) return static_cast<std::uint32_t>(*count);
  return fail("expected a whole number from {} to {}", least, most);
}

Result<std::vector<std::uint32_t>> read_numbers(std::string_view text, std::uint32_t most) {
  std::vector<std::uint32_t> numbers;
  if (text.empty()) return numbers;
  const std::optional<IndexSet> set = IndexSet::parse(join(items_of(text)), most + 1);
  if (!set) return fail("expected numbers and ranges up to {}, such as 1-9,18", most);
  set->for_each([&](std::uint32_t number) { numbers.push_back(number); });
  return numbers;
}

Result<std::uint64_t> read_mebibytes(std::string_view text) {
  constexpr std::uint64_t kMost = std::uint64_t{1} << 40;  // So that the sum over a cluster cannot overflow.
  const std::optional<std::uint64_t> amount = parse_mebibytes(text);
  if (!amount || *amount > kMost) return fail("expected an amount in megabytes, such as 64000");
  return *amount;
}

Result<Seconds> read_seconds(std::string_view text) {
  const std::optional<std::uint32_t> count = parse_number<std::uint32_t>(text);
  if (!count) return fail("expected a number of seconds");
  return Seconds{*count};
}

Result<Seconds> read_time_limit(std::string_view text) {
  const std::optional<Seconds> limit = parse_time_limit(text);
  if (!limit) return fail("expected a time, such as 30 (minutes), 12:00:00, 2-00:00:00 or UNLIMITED");
  return *limit;
}

Result<std::vector<std::string>> read_hosts(std::string_view text) {
  if (text.empty()) return std::vector<std::string>{};
  return expand_hosts(join(items_of(text)));
}

Result<> check_name(std::string_view name) {
  constexpr std::size_t kLongestName = 200;  // Leaves room for a prefix and a suffix in a file's name.
  if (name.empty()) return fail("the name is missing");
  if (name.size() > kLongestName) return fail("a name can have at most {} bytes", kMaxBytes);
  if (name.starts_with('.')) return fail("a name cannot start with a dot");
  if (const std::size_t bad = name.find_first_of("/\\,=\"' "); bad != std::string_view::npos) {
    return fail("a name cannot contain '{}'", name[bad]);
  }
  if (printable(name) != name) return fail("a name must be printable UTF-8");
  return {};
}

Result<> read_memory_rule(pb::MemoryRule& rule, MemoryPer per, const Field& field) {
  TRY_ASSIGN(const std::uint64_t amount, read_mebibytes(is_unlimited(field.value) ? "0" : field.value));
  if (amount == 0) {
    per == MemoryPer::kCpu ? rule.clear_per_cpu() : rule.clear_per_node();
    return {};
  }
  if (per == MemoryPer::kCpu ? rule.has_per_node() : rule.has_per_cpu()) {
    field.suspect(format("{} replaces the amount for each {} before it: only one of the two can apply", field.key,
                         per == MemoryPer::kCpu ? "node" : "CPU"));
  }
  per == MemoryPer::kCpu ? rule.set_per_cpu(amount) : rule.set_per_node(amount);
  return {};
}

}  // namespace sluice::conf
