// Options that a batch job only hands on, as variables, to the steps that it starts.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/job_option_readers.h"

namespace sluice::reader {
namespace {

// The choices are separated by spaces. Gives the one that the word is, in the choice's own letter case.
std::optional<std::string_view> choose(std::string_view word, std::string_view choices) {
  for (const std::string_view choice : split(choices, " ")) {
    if (equals_ignoring_case(word, choice)) return choice;
  }
  return std::nullopt;
}

// An entry of a map_mem or mask_mem list: 1, 0x0f or 0*4.
bool is_numa_entry(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789abcdefx*") == std::string_view::npos;
}

bool is_frequency(std::string_view word) {
  return parse_number<std::uint32_t>(word) || choose(word, "low medium high highm1");
}

}  // namespace

// LOW[-HIGH[:GOVERNOR]], or a governor alone.
Result<> cpu_frequency(JobOptions& options, OptionValue value) {
  constexpr std::string_view kGovernors = "Conservative OnDemand Performance PowerSave SchedUtil UserSpace";
  const auto [range, governor] = split_once(value.text, ':');
  const auto [low, high] = split_once(range, '-');
  const bool is_range =
      is_frequency(low) && is_frequency(high) && (range == value.text || choose(governor, kGovernors));
  const std::optional<std::string_view> lone_governor = choose(value.text, kGovernors);
  if (!is_range && !lone_governor && !is_frequency(value.text)) {
    return refuse("Invalid --cpu-freq argument", "--cpu-freq takes a governor, or LOW[-HIGH[:GOVERNOR]] in kHz");
  }
  options.variables.emplace_back("SLURM_CPU_FREQ_REQ", lone_governor.value_or(value.text));
  return {};
}

// NODES[:SOCKETS[:CORES]][,Pack|NoPack], or plane=SIZE.
Result<> distribution(JobOptions& options, OptionValue value) {
  const std::string text = to_lower(value.text);
  if (text.starts_with("arbitrary")) return unsupported(value);
  if (const auto [method, size] = split_once(text, '='); method == "plane") {
    if (parse_number<std::uint32_t>(size).value_or(0) == 0) return invalid(value, "plane=SIZE");
    options.variables.emplace_back("SLURM_DISTRIBUTION", method);
    options.variables.emplace_back("SLURM_DIST_PLANESIZE", size);
    return {};
  }
  const auto is_sound = [](std::string_view part) {
    const std::vector<std::string_view> levels = split(part, ":");
    return choose(part, "pack nopack") || (!levels.empty() && levels.size() <= 3 && levels.front() != "fcyclic" &&
                                           std::ranges::all_of(levels, [](auto level) {
                                             return choose(level, "* block cyclic fcyclic").has_value();
                                           }));
  };
  const std::vector<std::string_view> parts = split(text);
  if (parts.empty() || parts.size() > 2 || !std::ranges::all_of(parts, is_sound)) {
    return invalid(value, "a distribution such as block, cyclic:block or plane=4");
  }
  options.variables.emplace_back("SLURM_DISTRIBUTION", text);
  return {};
}

Result<> hint(JobOptions& options, OptionValue value) {
  constexpr std::string_view kHints = "compute_bound memory_bound multithread nomultithread";
  const std::optional<std::string_view> choice = choose(value.text, kHints);
  if (value.text == "help") return fail("--hint takes one of: {}", kHints);
  if (!choice) return fail("unrecognized --hint argument \"{}\", see --hint=help", value.text);
  options.hint = *choice;
  return {};
}

Result<> memory_binding(JobOptions& options, OptionValue value) {
  const std::string text = to_lower(value.text);
  std::vector<std::string_view> binding;
  bool is_verbose = false;
  bool is_in_list = false;
  for (const std::string_view word : split(text)) {
    const auto [kind, first_entry] = split_once(word, ':');
    is_in_list =
        (is_in_list && is_numa_entry(word)) || (choose(kind, "map_mem mask_mem") && is_numa_entry(first_entry));
    if (choose(word, "q quiet v verbose")) {
      is_verbose = word.starts_with('v');
    } else if (is_in_list || choose(word, "local no none nosort p prefer rank sort")) {
      binding.push_back(word);
    } else {
      return refuse(format("unrecognized --mem-bind argument \"{}\"", word),
                    "--mem-bind takes local, none, prefer, rank, map_mem:LIST or mask_mem:LIST, and quiet or verbose");
    }
  }
  options.variables.emplace_back("SLURM_MEM_BIND", join(binding));
  options.variables.emplace_back("SLURM_MEM_BIND_VERBOSE", is_verbose ? "verbose" : "quiet");
  return {};
}

}  // namespace sluice::reader
