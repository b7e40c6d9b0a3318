#include "node/step/pmi_wire.h"

#include <algorithm>

#include "base/text.h"

namespace sluice {
namespace {

constexpr std::size_t kLongestMessage = 65536;
constexpr std::size_t kLengthDigits = 6;

PmiMessage parse_line(std::string_view line) {
  PmiMessage message;
  while (!(line = trim(line)).empty()) {
    const auto [name, rest] = split_once(line, '=');
    // These two run to the end of the line.
    const std::size_t end =
        name == "value" || name == "error_msg" ? rest.size() : std::min(rest.find(' '), rest.size());
    message.fields.emplace_back(name, rest.substr(0, end));
    line = rest.substr(end);
  }
  return message;
}

PmiMessage parse_pairs(std::string_view text) {
  PmiMessage message;
  std::string pair;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != ';' || text.substr(at).starts_with(";;")) {
      pair += text[at];
      if (text[at] == ';') ++at;
      continue;
    }
    const auto [name, value] = split_once(pair, '=');
    message.fields.emplace_back(name, value);
    pair.clear();
  }
  return message;
}

}  // namespace

std::string_view PmiMessage::operator[](std::string_view name) const {
  const auto field = std::ranges::find(fields, name, [](const auto& each) -> std::string_view { return each.first; });
  return field == fields.end() ? std::string_view{} : field->second;
}

Result<std::optional<PmiMessage>> take_pmi_message(std::string& input, PmiVersion version) {
  std::size_t begin = 0;
  std::size_t size = std::min(input.find('\n'), input.size()) + 1;
  if (version == PmiVersion::kTwo) {
    if (input.size() < kLengthDigits) return std::nullopt;
    begin = kLengthDigits;
    size = parse_number<std::size_t>(trim(std::string_view{input}.substr(0, kLengthDigits))).value_or(SIZE_MAX);
  }
  if (size > kLongestMessage) return fail("a PMI message is malformed, or longer than {} bytes", kLongestMessage);
  if (input.size() < begin + size) return std::nullopt;
  const std::string_view text = std::string_view{input}.substr(begin, size);
  PmiMessage message = version == PmiVersion::kTwo ? parse_pairs(text) : parse_line(text);
  input.erase(0, begin + size);
  return message;
}

std::string format_pmi_message(const PmiMessage& message, PmiVersion version) {
  std::string text;
  for (const auto& [name, value] : message.fields) {
    text.append(name).append(1, '=');
    for (const char letter : value) text.append(version == PmiVersion::kTwo && letter == ';' ? 2 : 1, letter);
    text += version == PmiVersion::kTwo ? ';' : ' ';
  }
  if (version == PmiVersion::kTwo) return format("{:<{}}{}", text.size(), kLengthDigits, text);
  text.back() = '\n';
  return text;
}

std::string process_mapping(const std::vector<std::uint32_t>& node_of_rank) {
  struct Block {
    std::uint32_t first_node, nodes, ranks;
  };
  std::vector<Block> blocks;
  for (std::size_t first = 0, end = 0; first < node_of_rank.size(); first = end) {
    while (end < node_of_rank.size() && node_of_rank[end] == node_of_rank[first]) ++end;
    const Block run{node_of_rank[first], 1, static_cast<std::uint32_t>(end - first)};
    if (!blocks.empty() && blocks.back().ranks == run.ranks &&
        blocks.back().first_node + blocks.back().nodes == run.first_node) {
      ++blocks.back().nodes;
    } else {
      blocks.push_back(run);
    }
  }
  // A reader starts over at the end of the list, so a cyclic layout needs only its first round.
  const std::size_t period = std::size_t{blocks.front().nodes} * blocks.front().ranks;
  if (std::equal(node_of_rank.begin() + static_cast<std::ptrdiff_t>(period), node_of_rank.end(), node_of_rank.begin()))
    blocks.resize(1);
  std::string text = "(vector";
  for (const Block& block : blocks) text += format(",({},{},{})", block.first_node, block.nodes, block.ranks);
  return text + ')';
}

}  // namespace sluice
