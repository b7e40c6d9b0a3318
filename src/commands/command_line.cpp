#include "commands/command_line.h"

#include <algorithm>

#include "base/text.h"
#include "base/version.h"
#include "wire/client.h"

namespace sluice {

std::expected<ParsedWords, int> read_words(Console& console, const Synopsis& synopsis, std::vector<OptionSpec> table,
                                           Words words) {
  const auto if_free = [&](char letter) {
    return std::ranges::find(table, letter, &OptionSpec::letter) == table.end() ? letter : '\0';
  };
  const std::size_t own_options = table.size();
  table.push_back({.name = "help", .letter = if_free('h'), .help = "show this help"});
  table.push_back({.name = "usage"});
  table.push_back({.name = "version", .letter = if_free('V'), .help = "show the version"});

  Result<ParsedWords> parsed = parse_words(table, words, synopsis.operands);
  if (!parsed) {
    console.complain(format("{}: {}", console.program(), parsed.error().message));
    console.complain(format("Try \"{} --help\" for more information", console.program()));
    return std::unexpected{synopsis.misuse_status};
  }
  const auto request = std::ranges::find_if(parsed->uses, [&](const auto& use) { return use.option >= own_options; });
  if (request == parsed->uses.end()) return std::move(*parsed);

  if (request->option == table.size() - 1) {
    const bool is_ours = console.program().starts_with("sluice");
    console.print(is_ours ? format("sluice {}\n", sluice_version()) : format("slurm {}\n", kSlurmVersion));
  } else {
    console.print(format("Usage: {} {}\n\n{}\n\nOptions:\n{}", console.program(), synopsis.usage, synopsis.about,
                         describe_options(table)));
    if (!synopsis.examples.empty()) console.print(format("\nExamples:\n{}", synopsis.examples));
  }
  return std::unexpected{0};
}

Result<std::string> check_cluster_names(std::string_view names) {
  pb::Call call;
  call.mutable_ping();
  TRY_ASSIGN(const pb::Reply reply, call_controller(call));
  const std::string& cluster = reply.pong().cluster();
  for (const std::string_view name : split(names)) {
    if (equals_ignoring_case(name, "all") || equals_ignoring_case(name, cluster)) return cluster;
  }
  return refuse(format("'{}' can't be reached now, or it is an invalid entry for --cluster.  Use 'sacctmgr list "
                       "clusters' to see available clusters.",
                       names),
                format("this cluster is called {}", cluster), format("No cluster '{}' known by database.", names));
}

}  // namespace sluice
