#include "model/node_condition.h"

#include <array>
#include <utility>

#include "base/text.h"

namespace sluice {
namespace {

using enum NodeCondition::Base;

struct Words {
  std::string_view name;
  std::string_view code;
};

// In the order of NodeCondition::Base.
constexpr auto kBaseWords = std::to_array<Words>({
    {"unknown", "unk"},
    {"down", "down"},
    {"idle", "idle"},
    {"allocated", "alloc"},
    {"mixed", "mix"},
    {"future", "futr"},
});

struct Flag {
  bool NodeCondition::* is_set;
  std::string_view name;
};

// From the least weight in sorting to the most.
constexpr auto kFlags = std::to_array<Flag>({
    {&NodeCondition::drain, "DRAIN"},
    {&NodeCondition::completing, "COMPLETING"},
    {&NodeCondition::silent, "NOT_RESPONDING"},
    {&NodeCondition::fail, "FAIL"},
    {&NodeCondition::planned, "PLANNED"},
});

// Where one word must do, a flag takes the place of the base.
Words words_for(NodeCondition state) {
  if (state.drain) return state.is_busy() ? Words{"draining", "drng"} : Words{"drained", "drain"};
  if (state.fail)
    return state.completing || state.base == kAllocated ? Words{"failing", "failg"} : Words{"fail", "fail"};
  if (state.completing && state.base != kAllocated && state.base != kDown) return {"completing", "comp"};
  if (state.planned && state.base == kIdle && !state.silent) return {"planned", "plnd"};
  return kBaseWords.at(std::to_underlying(state.base));
}

std::string_view suffix_for(NodeCondition state) {
  if (state.silent) return "*";
  if (state.drain || state.fail) return "";
  if (state.completing) return state.base == kAllocated ? "+" : "";
  return state.planned && state.base == kMixed ? "-" : "";
}

NodeCondition::Base base_of(const pb::NodeView& node) {
  if (node.spec().future()) return kFuture;
  if (node.status().down()) return kDown;
  if (node.allocated_cpus() > 0) return node.allocated_cpus() >= effective_cpus(node.spec()) ? kAllocated : kMixed;
  return node.responding() || node.has_machine() ? kIdle : kUnknown;
}

template <NodeCondition::Base base>
bool has_base(NodeCondition state) {
  return state.base == base;
}

template <bool NodeCondition::* flag>
bool has_flag(NodeCondition state) {
  return state.*flag;
}

// For Slurm's states that no node of Sluice's is ever in.
bool never(NodeCondition /*state*/) { return false; }

constexpr auto kTests = std::to_array<NodeStateTest>({
    {"all", "all", [](NodeCondition /*state*/) { return true; }},
    {"allocated", "alloc", [](NodeCondition state) { return state.has_cpus_in_use(); }},
    {"blocked", "block", never},
    {"cloud", "cloud", never},
    {"completing", "comp", has_flag<&NodeCondition::completing>},
    {"down", "down", has_base<kDown>},
    {"drain", "drain", has_flag<&NodeCondition::drain>},
    {"drained", "drained", [](NodeCondition state) { return state.drain && !state.is_busy(); }},
    {"draining", "drng", [](NodeCondition state) { return state.drain && state.is_busy(); }},
    {"dynamic", "dynamic", never},
    {"external", "external", never},
    {"fail", "fail", has_flag<&NodeCondition::fail>},
    {"future", "futr", has_base<kFuture>},
    {"idle", "idle", has_base<kIdle>},
    {"invalid_reg", "inval", never},
    {"maintenance", "maint", never},
    {"mixed", "mix", has_base<kMixed>},
    {"not_responding", "no_respond", has_flag<&NodeCondition::silent>},
    {"perfctrs", "npc", never},
    {"planned", "plnd", has_flag<&NodeCondition::planned>},
    {"power_down", "power_down", never},
    {"powered_down", "powered_down", never},
    {"powering_down", "pow_dn", never},
    {"powering_up", "pow_up", never},
    {"reboot_issued", "reboot^", never},
    {"reboot_requested", "reboot", never},
    {"reserved", "resv", never},
    {"unknown", "unk", has_base<kUnknown>},
});

}  // namespace

NodeCondition NodeCondition::of(const pb::NodeView& node) {
  return {.base = base_of(node),
          .drain = node.status().drain(),
          .completing = node.completing(),
          .silent = !node.responding() && !node.spec().future(),
          .fail = node.status().fail(),
          .planned = node.planned()};
}

int NodeCondition::rank() const {
  int rank = std::to_underlying(base);
  int weight = kBaseWords.size();
  for (const Flag& flag : kFlags) {
    if (this->*flag.is_set) rank += weight;
    weight *= 2;
  }
  return rank;
}

std::string NodeCondition::name() const { return std::string{words_for(*this).name}.append(suffix_for(*this)); }
std::string NodeCondition::code() const { return std::string{words_for(*this).code}.append(suffix_for(*this)); }

std::string NodeCondition::complete() const {
  std::string text = to_upper(kBaseWords.at(std::to_underlying(base)).name);
  for (const Flag& flag : kFlags) {
    if (this->*flag.is_set) text.append("+").append(flag.name);
  }
  return text;
}

std::span<const NodeStateTest> node_state_tests() { return kTests; }

}  // namespace sluice
