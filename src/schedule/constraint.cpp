#include "schedule/constraint.h"

#include <algorithm>

#include "base/text.h"
#include "model/messages.h"

namespace sluice {
namespace {

constexpr int kDeepestNesting = 16;
constexpr std::size_t kLongestConstraint = 4096;

NodeMask combine(NodeMask left, const NodeMask& right, bool both) {
  for (std::size_t node = 0; node < left.size(); ++node) {
    left[node] = both ? left[node] && right[node] : left[node] || right[node];
  }
  return left;
}

// As in Slurm, & and | bind equally, from left to right.
class Parser {
 public:
  Parser(std::string_view text, std::size_t node_count, const FeatureLookup& nodes_with)
      : whole_{text}, rest_{text}, all_nodes_(node_count, true), nodes_with_{nodes_with} {}

  Result<Constraint> parse() {
    if (whole_.size() > kLongestConstraint) return malformed("it is too long");
    TRY_ASSIGN(const NodeMask common, rest_.empty() ? all_nodes_ : chain(0));
    if (!rest_.empty()) return malformed(format("'{}' is out of place", rest_.front()));
    if (constraint_.alternatives.empty()) constraint_.alternatives.push_back(all_nodes_);
    for (NodeMask& alternative : constraint_.alternatives) alternative = combine(alternative, common, true);
    return std::move(constraint_);
  }

 private:
  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view word() {
    const std::string_view found = rest_.substr(0, rest_.find_first_of("&,|()[]*"));
    rest_.remove_prefix(found.size());
    return found;
  }

  [[nodiscard]] Failure malformed(std::string_view why) const {
    return refuse(message::kBadFeature, format("in the constraint '{}', {}", whole_.substr(0, 200), why));
  }

  Result<NodeMask> chain(int depth) {
    TRY_ASSIGN(NodeMask nodes, term(depth));
    while (true) {
      const bool both = take('&') || take(',');
      if (!both && !take('|')) return nodes;
      TRY_ASSIGN(const NodeMask next, term(depth));
      nodes = combine(std::move(nodes), next, both);
    }
  }

  Result<NodeMask> term(int depth) {
    if (depth > kDeepestNesting) return malformed("parentheses are nested too deeply");
    if (take('[')) return brackets(depth + 1);
    NodeMask nodes;
    if (take('(')) {
      TRY_ASSIGN(nodes, chain(depth + 1));
      if (!take(')')) return malformed("a ')' is missing");
    } else {
      const std::string_view feature = trim(word());
      if (feature.empty()) return malformed("a feature's name is missing");
      TRY_ASSIGN(nodes, nodes_with_(feature));
    }
    if (!take('*')) return nodes;
    const auto count = parse_number<std::uint32_t>(word());
    if (!count || *count == 0) return malformed("a count must follow '*'");
    constraint_.quotas.push_back({std::move(nodes), *count});
    return all_nodes_;
  }

  Result<NodeMask> brackets(int depth) {
    if (std::exchange(seen_brackets_, true)) return malformed("only one pair of brackets is allowed");
    do {
      TRY_ASSIGN(NodeMask nodes, term(depth));
      while (take('&') || take(',')) {
        TRY_ASSIGN(const NodeMask next, term(depth));
        nodes = combine(std::move(nodes), next, true);
      }
      constraint_.alternatives.push_back(std::move(nodes));
    } while (take('|'));
    if (!take(']')) return malformed("a ']' is missing");
    return all_nodes_;
  }

  std::string_view whole_;
  std::string_view rest_;
  NodeMask all_nodes_;
  const FeatureLookup& nodes_with_;
  Constraint constraint_;
  bool seen_brackets_ = false;
};

}  // namespace

Result<Constraint> parse_constraint(std::string_view text, std::size_t node_count, const FeatureLookup& nodes_with) {
  return Parser{text, node_count, nodes_with}.parse();
}

}  // namespace sluice
