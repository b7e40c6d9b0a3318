#include "commands/sinfo/settings.h"

#include <algorithm>
#include <array>

#include "base/host_list.h"
#include "base/text.h"
#include "commands/listing/setters.h"
#include "commands/output/iterate.h"
#include "commands/output/json.h"

namespace sluice::sinfo {
namespace {

using enum Argument;
using Help = Settings::Help;

template <auto member, auto parse>
Result<> keep_parsed(Settings& settings, std::string_view value) {
  TRY_ASSIGN(settings.*member, parse(value));
  return {};
}

template <bool has_names>
Result<> keep_format(Settings& settings, std::string_view value) {
  settings.format = value;
  settings.format_has_names = has_names;
  return {};
}

Result<> keep_nodes(Settings& settings, std::string_view value) {
  TRY_ASSIGN(const std::vector<std::string> names, expand_hosts(value));
  settings.nodes.emplace(names.begin(), names.end());
  return {};
}

Result<> keep_partitions(Settings& settings, std::string_view value) {
  settings.partitions.emplace();
  for (const std::string_view name : split(value)) settings.partitions->emplace(name);
  return {};
}

constexpr auto kOptions = std::to_array<Option<Settings>>({
    {{"all", 'a', kNone, "", "include hidden partitions, and those closed to you", "SINFO_ALL"},
     set_to<&Settings::all>},
    {{"clusters", 'M', kRequired, "NAMES", "ask this cluster", "SLURM_CLUSTERS"}, set_text<&Settings::clusters>},
    {{"cluster", 0, kRequired}, set_text<&Settings::clusters>},
    {{"dead", 'd', kNone, "", "only nodes that do not respond"}, set_to<&Settings::dead>},
    {{"exact", 'e', kNone, "", "merge only nodes whose numbers are the same"}, set_to<&Settings::exact>},
    {{"federation"}, moot},
    {{"format", 'o', kRequired, "FORMAT", "columns by letter, as in \"%P %.6D %N\""}, keep_format<false>},
    {{"Format", 'O', kRequired, "FIELDS", "columns by name, as in Partition,Nodes:.6"}, keep_format<true>},
    {{"future", 'F', kNone, "", "include nodes in state FUTURE", "SINFO_FUTURE"}, set_to<&Settings::future>},
    {{"helpformat", 0, kNone, "", "list the letters of --format"}, set_to<&Settings::help, Help::kLetters>},
    {{"helpFormat", 0, kNone, "", "list the names of --Format"}, set_to<&Settings::help, Help::kNames>},
    {{"helpstate", 0, kNone, "", "list the words of --states"}, set_to<&Settings::help, Help::kStates>},
    {{"hide", 0, kNone, "", "undo --all"}, set_to<&Settings::all, false>},
    {{"iterate", 'i', kRequired, "SECONDS", "print again and again"}, keep_parsed<&Settings::interval, parse_interval>},
    {{"json", 0, kOptional, "VERSION", "print JSON"}, set_json},
    {{"list-reasons", 'R', kNone, "", "say why nodes are down, drained or failing"}, set_to<&Settings::reasons>},
    {{"local"}, moot},
    {{"long", 'l', kNone, "", "print more columns"}, set_to<&Settings::is_long>},
    {{"noconvert"}, moot},
    {{"Node", 'N', kNone, "", "a line for each node in each partition"}, set_to<&Settings::by_node>},
    {{"nodes", 'n', kRequired, "NODES", "only these nodes"}, keep_nodes},
    {{"noheader", 'h', kNone, "", "print no headings"}, set_to<&Settings::no_headings>},
    {{"partition", 'p', kRequired, "NAMES", "only these partitions", "SINFO_PARTITION"}, keep_partitions},
    {{"reservation", 'T', kNone, "", "list reservations, of which Sluice has none"}, set_to<&Settings::reservations>},
    {{"responding", 'r', kNone, "", "only nodes that respond"}, set_to<&Settings::responding>},
    {{"sort", 'S', kRequired, "KEYS", "order by --format's letters, as in P,-m", "SINFO_SORT"},
     set_text<&Settings::sort>},
    {{"states", 't', kRequired, "STATES", "only nodes in these states"},
     keep_parsed<&Settings::states, StateFilter::parse>},
    {{"summarize", 's', kNone, "", "a line for each partition"}, set_to<&Settings::summarize>},
    {{"verbose", 'v', kNone, "", "report the format and the order in use"}, set_to<&Settings::verbose>},
    {{"yaml", 0, kOptional}},
});

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS]",
    .about = "Lists partitions and the states of their nodes. Nodes that look the same share a line.",
    .examples =
        "  sinfo -s                   how full each partition is\n"
        "  sinfo -R                   why nodes are out of service\n"
        "  sinfo -h -t idle -o %N     the idle nodes, for a script\n",
};

Result<const NodeStateTest*> find_state(std::string_view word) {
  std::vector<std::string_view> names;
  for (const NodeStateTest& test : node_state_tests()) {
    if (equals_ignoring_case(word, test.name) || equals_ignoring_case(word, test.code)) return &test;
    names.push_back(test.name);
  }
  return refuse("valid states: " + join(names), {}, format("Bad state string: \"{}\"", word));
}

}  // namespace

Result<StateFilter> StateFilter::parse(std::string_view text) {
  StateFilter filter;
  filter.needs_all_ = text.contains('&');
  if (filter.needs_all_ && text.contains(',')) return fail("--states={} has both ',' and '&'; use one", text);
  for (const std::string_view word : split(text, ",&")) {
    const bool negated = word.starts_with('~') || word.starts_with('!');
    TRY_ASSIGN(const NodeStateTest* const test, find_state(trim(word.substr(negated ? 1 : 0))));
    filter.terms_.push_back({test, negated});
  }
  return filter;
}

bool StateFilter::passes(NodeCondition state) const {
  const auto holds = [&](const Term& term) { return term.test->passes(state) != term.negated; };
  return needs_all_ ? std::ranges::all_of(terms_, holds) : std::ranges::any_of(terms_, holds);
}

std::expected<Settings, int> read_settings(Console& console, Words words) {
  Settings settings;
  const auto operands = read_command_line(console, kSynopsis, kOptions, words, settings);
  if (!operands) return std::unexpected{operands.error()};
  if (!operands->empty()) {
    console.hint(format("'{}' has no effect; -p picks partitions and -n picks nodes", operands->front()));
  }
  if (settings.reasons && !settings.states) settings.states = StateFilter::parse("down,drain,fail").value();
  return settings;
}

}  // namespace sluice::sinfo
