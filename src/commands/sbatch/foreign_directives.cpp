// The directives of PBS and LSF, which Slurm's sbatch also reads: the same options, with the same meanings.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "commands/input.h"
#include "commands/sbatch/directives.h"
#include "model/job_options.h"

namespace sluice {
namespace {

using enum Argument;

struct Translation {
  std::vector<ParsedWords::Use> uses;
  std::vector<std::string> dropped;

  void add(std::string_view option, std::string_view value) {
    uses.push_back({job_option_place(option), std::string{value}});
  }
};

// An option either becomes the sbatch option that is named, or is translated, or is dropped as Slurm drops it.
struct ForeignOption {
  OptionSpec spec;
  std::string_view same_as;
  Result<> (*translate)(Translation& translation, std::string_view value) = nullptr;
};

// nodes=2:ppn=4:gpus=1 or nodes=n01+n02:ppn=4.
void translate_nodes(Translation& translation, std::string_view value) {
  std::uint64_t nodes = 0;
  std::uint64_t tasks = 0;
  std::vector<std::string_view> names;
  for (const std::string_view group : split(value, "+")) {
    std::uint64_t count = 1;
    std::uint64_t tasks_per_node = 1;
    for (const std::string_view part : split(group, ":")) {
      if (const auto number = parse_number<std::uint32_t>(part)) {
        count = *number;
      } else if (part.starts_with("ppn=")) {
        tasks_per_node = parse_number<std::uint16_t>(split_once(part, '=').after).value_or(0);
      } else if (part.starts_with("gpus=")) {
        translation.add("gpus-per-node", split_once(part, '=').after);
      } else {
        names.push_back(part);
      }
    }
    nodes += count;
    tasks += count * tasks_per_node;
  }
  translation.add("nodes", std::to_string(nodes));
  if (tasks != nodes) translation.add("ntasks", std::to_string(tasks));
  if (!names.empty()) translation.add("nodelist", join(names));
}

struct Renaming {
  std::string_view theirs, ours;
};
constexpr auto kPbsResources = std::to_array<Renaming>({
    {"cput", "time"},
    {"file", "tmp"},
    {"mem", "mem"},
    {"mpiprocs", "ntasks-per-node"},
    {"naccelerators", "gpus-per-node"},
    {"ncpus", "mincpus"},
    {"ngpus", "gpus-per-node"},
    {"nice", "nice"},
    {"pcput", "time"},
    {"proc", "constraint"},
    {"select", "nodes"},
    {"walltime", "time"},
});

Result<> translate_resources(Translation& translation, std::string_view list) {
  std::uint32_t cpus = 0;
  std::uint32_t tasks = 0;
  for (const std::string_view entry : split(list)) {
    // Only a selection chains resources with colons; elsewhere they are part of the value.
    for (const std::string_view resource : split(entry, entry.starts_with("select=") ? ":" : "")) {
      const auto [name, value] = split_once(resource, '=');
      if (const auto* const known = std::ranges::find(kPbsResources, name, &Renaming::theirs);
          known != kPbsResources.end()) {
        translation.add(known->ours, value);
      } else if (name == "nodes") {
        translate_nodes(translation, value);
      } else {
        translation.dropped.push_back(format("-l {}", name));
      }
      if (name == "ncpus") cpus = parse_number<std::uint32_t>(value).value_or(0);
      if (name == "mpiprocs") tasks = parse_number<std::uint32_t>(value).value_or(0);
    }
  }
  if (tasks > 0 && cpus > tasks && cpus % tasks == 0) translation.add("cpus-per-task", std::to_string(cpus / tasks));
  return {};
}

Result<> translate_mail_events(Translation& translation, std::string_view letters) {
  constexpr auto kEvents = std::to_array<Renaming>({{"a", "FAIL"}, {"b", "BEGIN"}, {"e", "END"}, {"n", "NONE"}});
  for (const char& letter : letters) {
    const auto* const event = std::ranges::find(kEvents, std::string_view{&letter, 1}, &Renaming::theirs);
    if (event == kEvents.end()) return fail("-m takes the letters a, b, e or n, not '{}'", letters);
    translation.add("mail-type", event->ours);
  }
  return {};
}

Result<> translate_attribute(Translation& translation, std::string_view attribute) {
  const auto [name, value] = split_once(attribute, '=');
  if (name == "umask") return fail("-W umask is not supported by Sluice");
  if (name == "depend") {
    translation.add("dependency", value);
  } else {
    translation.dropped.push_back(format("-W {}", name));
  }
  return {};
}

constexpr auto kPbsOptions = std::to_array<ForeignOption>({
    {{"start_time", 'a', kRequired}, "begin"},
    {{"account", 'A', kRequired}, "account"},
    {{"checkpoint", 'c', kRequired}},
    {{"working_dir", 'C', kRequired}},
    {{"error", 'e', kRequired}, "error"},
    {{"hold", 'h'}, "hold"},
    {{"interactive", 'I'}},
    {{"join", 'j', kRequired}},
    {{"job_array", 'J', kRequired}, "array"},
    {{"keep", 'k', kRequired}},
    {{"resource_list", 'l', kRequired}, "", translate_resources},
    {{"mail_options", 'm', kRequired}, "", translate_mail_events},
    {{"mail_user_list", 'M', kRequired}, "mail-user"},
    {{"job_name", 'N', kRequired}, "job-name"},
    {{"out", 'o', kRequired}, "output"},
    {{"priority", 'p', kRequired}, "nice"},
    {{"destination", 'q', kRequired}, "partition"},
    {{"rerunable", 'r', kRequired}},
    {{"script_path", 'S', kRequired}},
    {{"array", 't', kRequired}, "array"},
    {{"running_user", 'u', kRequired}},
    {{"variable_list", 'v', kRequired}, "export"},
    {{"all_env", 'V'}},
    {{"attributes", 'W', kRequired}, "", translate_attribute},
    {{"no_std", 'z'}},
});

Result<> translate_hosts(Translation& translation, std::string_view hosts) {
  translation.add("nodelist", join(split(hosts, " ")));
  return {};
}

Result<> translate_memory(Translation& translation, std::string_view size) {
  translation.add("mem-per-cpu", parse_number<std::uint64_t>(size) ? format("{}K", size) : std::string{size});
  return {};
}

// MIN[,MAX], of which the last counts.
Result<> translate_tasks(Translation& translation, std::string_view range) {
  translation.add("ntasks", range.substr(range.rfind(',') + 1));
  return {};
}

constexpr auto kBsubOptions = std::to_array<ForeignOption>({
    {{"cwd", 'c', kRequired}, "chdir"},
    {{"error_file", 'e', kRequired}, "error"},
    {{"job_name", 'J', kRequired}, "job-name"},
    {{"hostname", 'm', kRequired}, "", translate_hosts},
    {{"memory_limit", 'M', kRequired}, "", translate_memory},
    {{"num_processors", 'n', kRequired}, "", translate_tasks},
    {{"output_file", 'o', kRequired}, "output"},
    {{"queue_name", 'q', kRequired}, "partition"},
    {{"time", 'W', kRequired}, "time"},
    {{"exclusive", 'x'}, "exclusive"},
});

struct Dialect {
  std::string_view keyword;
  std::span<const ForeignOption> options;
};
constexpr auto kDialects = std::to_array<Dialect>({{"#PBS", kPbsOptions}, {"#BSUB", kBsubOptions}});

Result<Translation> translate_line(const Dialect& dialect, std::string_view line) {
  TRY_ASSIGN(std::vector<std::string> words, split_quoted(line.substr(dialect.keyword.size())));
  std::ranges::replace(words, std::string{"-cwd"}, std::string{"--cwd"});
  TRY_ASSIGN(const ParsedWords parsed, parse_words(specs_of(dialect.options), words));
  if (!parsed.operands.empty()) return fail("Invalid argument: {}", parsed.operands.front());

  Translation translation;
  for (const ParsedWords::Use& use : parsed.uses) {
    const ForeignOption& option = dialect.options[use.option];
    if (option.translate != nullptr) {
      TRY(option.translate(translation, use.value));
    } else if (!option.same_as.empty()) {
      translation.add(option.same_as, use.value);
    } else {
      translation.dropped.push_back(format("-{}", option.spec.letter));
    }
  }
  return translation;
}

}  // namespace

Result<Directives> read_foreign_directives(const Script& script) {
  // Unlike #SBATCH, these count after the first command, though not to the end of a long script.
  constexpr std::size_t kMostCommands = 100;
  std::span<const Dialect> dialects = kDialects;
  Directives directives;
  std::string_view rest = script.text;
  for (std::size_t number = 1, commands = 0; !rest.empty() && commands <= kMostCommands; ++number) {
    const Halves lines = split_once(rest, '\n');
    const std::string_view line = lines.before;
    rest = lines.after;
    if (!line.starts_with('#')) ++commands;
    const auto dialect =
        std::ranges::find_if(dialects, [&](const auto& each) { return line.starts_with(each.keyword); });
    if (dialect == dialects.end()) continue;
    dialects = {dialect, 1};

    Result<Translation> translation = translate_line(*dialect, line);
    if (!translation) {
      translation.error().hint = format("{} lines count too, unless --ignore-pbs is given", dialect->keyword);
      return failure_on_line(script, number, translation.error());
    }
    for (ParsedWords::Use& use : translation->uses) directives.options.push_back({number, std::move(use)});
    for (const std::string& option : translation->dropped) {
      directives.warnings.push_back(on_line(script, number, format("{} {} has no effect", dialect->keyword, option)));
    }
  }
  return directives;
}

}  // namespace sluice
