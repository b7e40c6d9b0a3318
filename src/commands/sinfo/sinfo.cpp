// sinfo: partitions, and the states of their nodes.
#include "base/display.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/output/iterate.h"
#include "commands/output/layout.h"
#include "commands/sinfo/groups.h"
#include "commands/sinfo/json.h"

namespace sluice {
namespace sinfo {
namespace {

struct Format {
  std::string_view text;
  bool has_names = false;
  bool is_standard = true;  // Then columns of names widen to fit them.
};

Format choose_format(const Settings& settings) {
  if (settings.format) return {*settings.format, settings.format_has_names, false};
  if (settings.summarize) return {"%9P %.5a %.10l %.16F %N"};
  if (settings.by_node) {
    return {settings.is_long ? "%9N %.6D %.9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%9N %.6D %.9P %6t"};
  }
  if (settings.reasons) return {settings.is_long ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N"};
  if (const auto text = environment_variable("SINFO_FORMAT")) return {*text, false, false};
  return {settings.is_long ? "%9P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %.11i %N"
                           : "%9P %.5a %.10l %.6D %.6t %N"};
}

Result<Layout> parse_format(Console& console, const Format& chosen) {
  if (chosen.has_names && equals_ignoring_case(chosen.text, "all")) return parse_letter_layout("%all", find_letter);
  TRY_ASSIGN(Layout layout, chosen.has_names ? parse_name_layout(chosen.text, find_name)
                                             : parse_letter_layout(chosen.text, find_letter));
  for (const std::string& unknown : layout.unknown) {
    if (chosen.has_names) {
      console.error(format("Invalid job format specification: {}", unknown));
    } else {
      console.complain(format("Invalid node format specification: {}", unknown));
    }
  }
  return layout;
}

void widen_for_names(Layout& layout, std::span<const Group> groups) {
  for (Column& column : layout.columns) {
    const Source& source = sources()[column.field];
    if (column.width == 0 || (source.column.letter != 'P' && source.column.letter != 'N')) continue;
    for (const Group& group : groups) column.width = std::max(column.width, display_width(source.text(group)));
  }
}

void print_help(Console& console, Settings::Help help) {
  if (help == Settings::Help::kStates) {
    for (const NodeStateTest& test : node_state_tests()) console.print(format("{}\n", test.name));
    return;
  }
  for (const Source& source : sources()) {
    const inventory::SinfoColumn& column = source.column;
    if (help == Settings::Help::kNames) {
      console.print(format("{}\n", column.name));
    } else if (column.letter != 0) {
      console.print(format("%{}  {}\n", column.letter, column.name));
    }
  }
}

class Listing {
 public:
  Listing(Console& console, const Settings& settings, Words words, Layout layout, Order order)
      : console_{console}, settings_{settings}, words_{words}, layout_{std::move(layout)}, order_{std::move(order)} {}

  // Returns the exit status.
  [[nodiscard]] int print() const {
    const Result<inventory::Snapshot> snapshot = inventory::Snapshot::fetch();
    if (!snapshot) return inventory::report_load_failure(console_, "slurm_load_partitions", snapshot.error());
    if (!settings_.json) print_preamble(snapshot->cluster());
    if (settings_.reservations) {
      console_.print(settings_.no_headings ? "" : "No reservations in the system\n");
      return 0;
    }
    std::vector<Group> groups = group_nodes(*snapshot, settings_, columns());
    order_.sort(groups);
    if (settings_.json) {
      print_json(console_, groups, snapshot->cluster(), words_);
    } else {
      print_lines(groups);
    }
    return 0;
  }

 private:
  [[nodiscard]] std::vector<const Source*> columns() const {
    if (settings_.json) return json_columns();
    std::vector<const Source*> columns;
    for (const Column& column : layout_.columns) columns.push_back(&sources()[column.field]);
    return columns;
  }

  void print_preamble(std::string_view cluster) const {
    if (settings_.no_headings) return;
    if (settings_.is_long || settings_.verbose || settings_.interval) print_date_line(console_);
    if (settings_.clusters) console_.print(format("CLUSTER: {}\n", cluster));
  }

  void print_lines(std::span<const Group> groups) const {
    Layout layout = layout_;
    if (choose_format(settings_).is_standard) widen_for_names(layout, groups);
    if (!settings_.no_headings) {
      layout.append_line(console_.buffer(), [](const Column& column) { return sources()[column.field].column.title; });
    }
    for (const Group& group : groups) {
      layout.append_line(console_.buffer(), [&](const Column& column) { return sources()[column.field].text(group); });
      console_.flush_if_full();
    }
  }

  Console& console_;
  const Settings& settings_;
  Words words_;
  Layout layout_;
  Order order_;
};

Result<Listing> prepare(Console& console, const Settings& settings, Words words) {
  if (settings.json && settings.reservations)
    return fail("option --json is not supported by Sluice with --reservation");
  if (settings.clusters) TRY(check_cluster_names(*settings.clusters));
  const Format chosen = choose_format(settings);
  TRY_ASSIGN(Layout layout, parse_format(console, chosen));

  const std::string keys = settings.sort.value_or(settings.by_node ? "N" : "#P,-t");
  Order order{keys};
  if (!order.unknown().empty()) console.hint(format("cannot sort by '{}'; see --helpformat", order.unknown()));
  if (settings.verbose) console.complain(format("sinfo: format = {}\nsinfo: sort = {}", chosen.text, keys));
  return Listing{console, settings, words, std::move(layout), std::move(order)};
}

}  // namespace
}  // namespace sinfo

int run_sinfo(Console& console, Words words) {
  const std::expected<sinfo::Settings, int> settings = sinfo::read_settings(console, words);
  if (!settings) return settings.error();
  if (settings->help != sinfo::Settings::Help::kNone) {
    sinfo::print_help(console, settings->help);
    return 0;
  }
  const Result<sinfo::Listing> listing = sinfo::prepare(console, *settings, words);
  if (!listing) return console.error(listing.error());
  return iterate(console, settings->interval, [&] { return listing->print(); });
}

}  // namespace sluice
