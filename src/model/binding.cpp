#include "model/binding.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"

namespace sluice {
namespace {

using Kind = BindRequest::Kind;
using Method = Distribution::Method;

template <class Value>
struct Named {
  std::string_view name;
  Value value;
};

template <class Table>
const typename Table::value_type* find_word(const Table& table, std::string_view word) {
  const auto row = std::ranges::find_if(table, [&](const auto& each) { return equals_ignoring_case(each.name, word); });
  return row == table.end() ? nullptr : &*row;
}

// A name that ends in a colon takes a list. Of two names for a kind, the first is the usual one.
constexpr auto kCpuKinds = std::to_array<Named<Kind>>({
    {"none", Kind::kNone},
    {"no", Kind::kNone},
    {"threads", Kind::kThreads},
    {"thread", Kind::kThreads},
    {"cores", Kind::kCores},
    {"core", Kind::kCores},
    {"sockets", Kind::kSockets},
    {"socket", Kind::kSockets},
    {"ldoms", Kind::kDomains},
    {"ldom", Kind::kDomains},
    {"rank", Kind::kRank},
    {"rank_ldom", Kind::kDomainRank},
    {"map_cpu:", Kind::kList},
    {"mask_cpu:", Kind::kList},
    {"map_ldom:", Kind::kDomainList},
    {"mask_ldom:", Kind::kDomainList},
});

constexpr auto kMemoryKinds = std::to_array<Named<Kind>>({
    {"none", Kind::kNone},
    {"no", Kind::kNone},
    {"local", Kind::kLocal},
    {"rank", Kind::kDomainRank},
    {"map_mem:", Kind::kDomainList},
    {"mask_mem:", Kind::kDomainList},
});

constexpr std::string_view kHexDigits = "0123456789abcdef";

Failure bad_number(std::string_view number, std::string_view digits) {
  const std::size_t place = number.find_first_not_of(digits);
  if (place == std::string_view::npos) return fail("Failed to validate number: {}", number);
  return fail("Failed to validate number: {}, the offending character is {}", number, number[place]);
}

Result<std::vector<std::uint32_t>> read_mask(std::string_view mask) {
  if (mask.starts_with("0x")) mask.remove_prefix(2);
  if (mask.empty() || mask.find_first_not_of(kHexDigits) != std::string_view::npos) return bad_number(mask, kHexDigits);
  std::vector<std::uint32_t> ids;
  for (std::uint32_t bit = 0; bit < 4 * mask.size(); ++bit) {
    if ((kHexDigits.find(mask[mask.size() - 1 - bit / 4]) >> bit % 4 & 1U) != 0) ids.push_back(bit);
  }
  return ids;
}

Result<std::vector<std::uint32_t>> read_id(std::string_view number) {
  const bool is_hex = number.starts_with("0x");
  if (is_hex) number.remove_prefix(2);
  std::uint16_t id = 0;
  const char* const end = number.data() + number.size();
  const auto [stop, error] = std::from_chars(number.data(), end, id, is_hex ? 16 : 10);
  if (error != std::errc{} || stop != end) return bad_number(number, is_hex ? kHexDigits : kHexDigits.substr(0, 10));
  return std::vector<std::uint32_t>{id};
}

// 1, 0x0f or 0*4.
Result<> add_entry(BindRequest& request, std::string_view text) {
  const auto [number, repeats] = split_once(text, '*');
  BindRequest::Entry& entry = request.entries.emplace_back();
  TRY_ASSIGN(entry.ids, request.word.starts_with("mask") ? read_mask(number) : read_id(number));
  if (number != text) entry.repeats = parse_number<std::uint32_t>(repeats).value_or(0);
  if (entry.repeats == 0) return fail("Invalid {} multiplier: {}", split_once(request.word, ':').before, repeats);
  request.list.append(request.list.empty() ? "" : ",").append(text);
  return {};
}

// Takes the words that may stand beside a kind.
bool take_flag(BindRequest& request, std::string_view word, bool is_for_memory) {
  if (word == "q" || word == "quiet" || word == "v" || word == "verbose") {
    request.is_verbose = word.starts_with('v');
  } else if (is_for_memory && (word == "p" || word == "prefer")) {
    request.only_prefers = true;
  } else {
    // Sorting free pages is for Knights Landing alone.
    return is_for_memory && (word == "sort" || word == "nosort");
  }
  return true;
}

Result<BindRequest> parse_binding(std::string_view text, std::string_view option, std::span<const Named<Kind>> kinds) {
  const std::string lower = to_lower(text);
  BindRequest request;
  for (const std::string_view word : split(lower, ",;")) {
    const auto [name, first_entry] = split_once(word, word.contains('=') ? '=' : ':');
    if (take_flag(request, word, kinds.data() == kMemoryKinds.data())) continue;
    if (const auto* const plain = name == word ? find_word(kinds, word) : nullptr) {
      request = {.kind = plain->value,
                 .word = std::ranges::find(kinds, plain->value, &Named<Kind>::value)->name,
                 .is_verbose = request.is_verbose,
                 .only_prefers = request.only_prefers};
    } else if (const auto* const listed = find_word(kinds, format("{}:", name))) {
      if (first_entry.empty()) return fail("missing list for \"--{}={}<list>\"", option, listed->name);
      request = {.kind = listed->value,
                 .word = listed->name,
                 .is_verbose = request.is_verbose,
                 .only_prefers = request.only_prefers};
      TRY(add_entry(request, first_entry));
    } else if (!request.entries.empty() && kHexDigits.contains(word.front())) {
      TRY(add_entry(request, word));
    } else {
      return fail("unrecognized --{} argument \"{}\"", option, word);
    }
  }
  return request;
}

constexpr auto kMethods = std::to_array<Named<Method>>({
    {"*", Method::kUnstated},
    {"block", Method::kBlock},
    {"cyclic", Method::kCyclic},
    {"fcyclic", Method::kFullyCyclic},
    {"arbitrary", Method::kArbitrary},
    {"hostfile", Method::kArbitrary},
});

bool read_methods(Distribution& distribution, std::string_view text) {
  if (const auto [method, size] = split_once(text, '='); equals_ignoring_case(method, "plane")) {
    distribution.nodes = Method::kPlane;
    distribution.plane_size = parse_number<std::uint32_t>(size).value_or(0);
    return distribution.plane_size > 0;
  }
  const std::array levels{&distribution.nodes, &distribution.sockets, &distribution.cores};
  const std::vector<std::string_view> words = split(text, ":");
  if (words.empty() || words.size() > levels.size()) return false;
  for (std::size_t level = 0; level < words.size(); ++level) {
    const auto* const method = find_word(kMethods, words[level]);
    if (method == nullptr || method->value == (level == 0 ? Method::kFullyCyclic : Method::kArbitrary)) return false;
    *levels.at(level) = method->value;
  }
  return true;
}

std::optional<std::uint32_t> read_kilohertz(std::string_view word) {
  constexpr auto kLevels = std::to_array<Named<std::uint32_t>>({{"low", FrequencyRequest::kLow},
                                                                {"medium", FrequencyRequest::kMedium},
                                                                {"highm1", FrequencyRequest::kSecondHighest},
                                                                {"high", FrequencyRequest::kHigh}});
  if (const auto* const level = find_word(kLevels, word)) return level->value;
  const auto number = parse_number<std::uint32_t>(word);
  return number > 0U && number < FrequencyRequest::kLow ? number : std::nullopt;
}

std::string_view read_governor(std::string_view word) {
  for (const std::string_view name :
       {"Conservative", "OnDemand", "Performance", "PowerSave", "SchedUtil", "UserSpace"}) {
    if (equals_ignoring_case(word, name)) return name;
  }
  return {};
}

}  // namespace

std::vector<const BindRequest::Entry*> BindRequest::entries_for(std::uint32_t tasks) const {
  std::vector<const Entry*> chosen;
  for (std::size_t next = 0; chosen.size() < tasks; ++next) {
    const Entry& entry = entries.at(next % entries.size());
    chosen.insert(chosen.end(), std::min<std::size_t>(entry.repeats, tasks - chosen.size()), &entry);
  }
  return chosen;
}

Result<BindRequest> parse_cpu_binding(std::string_view text) { return parse_binding(text, "cpu-bind", kCpuKinds); }
Result<BindRequest> parse_memory_binding(std::string_view text) {
  return parse_binding(text, "mem-bind", kMemoryKinds);
}

std::optional<Distribution> parse_distribution(std::string_view text) {
  Distribution distribution;
  bool has_methods = false;
  for (const std::string_view part : split(text)) {
    if (const bool packs = equals_ignoring_case(part, "pack"); packs || equals_ignoring_case(part, "nopack")) {
      distribution.packs = packs;
    } else if (std::exchange(has_methods, true) || !read_methods(distribution, part)) {
      return std::nullopt;
    }
  }
  return distribution;
}

std::optional<FrequencyRequest> parse_frequency(std::string_view text) {
  if (const std::string_view governor = read_governor(text); !governor.empty()) return {{.governor = governor}};
  if (const auto fixed = read_kilohertz(text)) return {{.fixed = fixed, .governor = "UserSpace"}};
  const auto [range, governor] = split_once(text, ':');
  const auto [least, most] = split_once(range, '-');
  const FrequencyRequest request{
      .least = read_kilohertz(least), .most = read_kilohertz(most), .governor = read_governor(governor)};
  if (!request.least || !request.most || (range != text && request.governor.empty())) return std::nullopt;
  // A level and a number can be compared only on the node.
  const bool are_alike = (request.least < FrequencyRequest::kLow) == (request.most < FrequencyRequest::kLow);
  if (are_alike && request.least > request.most) return std::nullopt;
  return request;
}

}  // namespace sluice
