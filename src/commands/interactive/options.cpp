#include "commands/interactive/options.h"

#include <algorithm>
#include <array>

#include "base/index_set.h"
#include "base/limits.h"
#include "base/text.h"
#include "commands/interactive/option_table.h"
#include "commands/submitting.h"
#include "model/het_options.h"

namespace sluice {
namespace {

constexpr std::string_view kBatchPrefix = "SBATCH_";

// srun's variables for options of the job option table, where they are not sbatch's with SLURM_ for SBATCH_. The later
// one wins.
constexpr auto kSrunVariables = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"chdir", "SLURM_REMOTE_CWD SLURM_WORKING_DIR"},
    {"cpu-freq", "SLURM_CPU_FREQ_REQ"},
    {"cpus-per-task", "SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK"},
    {"dependency", "SLURM_DEPENDENCY"},
    {"error", "SLURM_STDERRMODE SRUN_ERROR"},
    {"export", "SLURM_EXPORT_ENV SRUN_EXPORT_ENV"},
    {"input", "SLURM_STDINMODE SRUN_INPUT"},
    {"nodes", "SLURM_NNODES SLURM_JOB_NUM_NODES"},
    {"ntasks", "SLURM_NPROCS SLURM_NTASKS"},
    {"ntasks-per-core", "SLURM_NTASKS_PER_CORE"},
    {"ntasks-per-gpu", "SLURM_NTASKS_PER_GPU"},
    {"ntasks-per-node", "SLURM_NTASKS_PER_NODE"},
    {"ntasks-per-socket", "SLURM_NTASKS_PER_SOCKET"},
    {"output", "SLURM_STDOUTMODE SRUN_OUTPUT"},
});

// Variables that describe the job, and that a step in it does not take as its own request.
constexpr auto kOfTheJob =
    std::to_array<std::string_view>({"gpus", "gpus-per-node", "gpus-per-socket", "job-name", "tres-per-task"});
// And those that are about one job's shape, which say nothing for a step in another.
constexpr auto kOfItsShape =
    std::to_array<std::string_view>({"cpus-per-gpu", "cpus-per-task", "gpus-per-task", "mem", "mem-per-cpu",
                                     "mem-per-gpu", "nodes", "ntasks", "ntasks-per-gpu", "ntasks-per-node"});

class ComponentReader {
 public:
  ComponentReader(Console& console, const Synopsis& synopsis, Interactive command)
      : console_{console},
        synopsis_{synopsis},
        is_srun_{command == Interactive::kSrun},
        table_{interactive_options(command)} {}

  std::expected<std::vector<Component>, int> read(Words words) {
    std::vector<ParsedWords> pieces;
    for (auto first = words.begin();; ++first) {
      const auto end = std::find(first, words.end(), ":");
      auto parsed = read_words(console_, synopsis_, specs_of(table_), {first, end});
      if (!parsed) return std::unexpected{parsed.error()};
      pieces.push_back(std::move(*parsed));
      // Whatever follows salloc's command is that command's.
      if (!is_srun_ && !pieces.back().operands.empty())
        pieces.back().operands.insert(pieces.back().operands.end(), end, words.end());
      if ((first = end) == words.end() || (!is_srun_ && !pieces.back().operands.empty())) break;
    }
    is_in_pieces_ = pieces.size() > 1;
    for (const ParsedWords& piece : pieces) {
      if (const Result<> added = add_piece(piece); !added) {
        console_.error(added.error());
        return std::unexpected{misuse_status_};
      }
    }
    // A component without a command has the next one's.
    for (std::size_t index = components_.size() - 1; index > 0; --index) {
      if (components_[index - 1].command.empty()) components_[index - 1].command = components_[index].command;
    }
    return std::move(components_);
  }

 private:
  [[nodiscard]] std::string_view name_of(const ParsedWords::Use& use) const { return table_[use.option].spec.name; }

  Result<> add_piece(const ParsedWords& piece) {
    std::vector<ParsedWords::Use> uses = carried_;
    std::optional<IndexSet> groups;
    for (const ParsedWords::Use& use : piece.uses) {
      uses.push_back(use);
      if (carries_over(name_of(use)) || name_of(use) == "jobid" || name_of(use) == "mpi") carried_.push_back(use);
      if (!name_of(use).ends_with("-group")) continue;
      groups = IndexSet::parse(use.value, kMaxArraySize);
      if (!groups) return fail("Invalid --het-group specification: '{}' is not a list such as 0,2-3", use.value);
    }
    std::vector<std::optional<std::uint32_t>> targets;
    if (groups) TRY(check_component_count(groups->size()));
    if (groups) groups->for_each([&](std::uint32_t group) { targets.emplace_back(group); });
    const bool is_in_het_job = is_srun_ && surrounding_job() && environment_variable("SLURM_HET_SIZE");
    if (!groups)
      targets.push_back(is_in_het_job && is_in_pieces_ ? std::optional{static_cast<std::uint32_t>(components_.size())}
                                                       : std::nullopt);
    for (const auto group : targets) {
      TRY(check_component_count(components_.size() + 1));
      Component& component = components_.emplace_back(
          Component{.job = {.now = to_time(wall_clock())}, .command = piece.operands, .het_group = group});
      TRY(apply_all(component, uses));
    }
    return {};
  }

  Result<> apply_all(Component& component, std::span<const ParsedWords::Use> uses) {
    std::optional<std::uint32_t> job = is_srun_ ? surrounding_job() : std::nullopt;
    bool shares_shape = !job || !is_in_pieces_ || component.het_group;
    for (const ParsedWords::Use& use : uses) {
      component.typed.insert(name_of(use));
      if (name_of(use) == "jobid") shares_shape = shares_shape && use.value == environment_variable("SLURM_JOB_ID");
    }
    const bool is_in_job = job || component.typed.contains("jobid");

    component.job.source = OptionSource::kEnvironment;
    for (const InteractiveOption& option : table_) {
      const std::string_view name = option.spec.name;
      if ((is_in_job && std::ranges::count(kOfTheJob, name) > 0) ||
          (!shares_shape && std::ranges::count(kOfItsShape, name) > 0))
        continue;
      TRY(apply_variable(component, option, is_in_job));
    }
    component.job.source = OptionSource::kCommandLine;
    for (const ParsedWords::Use& use : uses) {
      const InteractiveOption& option = table_[use.option];
      misuse_status_ = option.of_job != nullptr ? option.of_job->misuse_status : kMisuseStatus;
      TRY(option.apply(component, use.value));
    }
    if (job && !component.job_id) component.job_id.emplace().set_id(*job);
    return {};
  }

  [[nodiscard]] std::string variables_of(const InteractiveOption& option, bool is_in_job) const {
    const std::string_view name = option.spec.name;
    const std::string_view batch_name = option.spec.variable != nullptr ? option.spec.variable : "";
    if (is_srun_) {
      if (name == "gres" && is_in_job) return "SLURM_STEP_GRES";
      const auto* const row = std::ranges::find(kSrunVariables, name, &decltype(kSrunVariables)::value_type::first);
      if (row != kSrunVariables.end()) return std::string{row->second};
    }
    if (!batch_name.starts_with(kBatchPrefix)) return std::string{batch_name};
    return (is_srun_ ? "SLURM_" : "SALLOC_") + std::string{batch_name.substr(kBatchPrefix.size())};
  }

  Result<> apply_variable(Component& component, const InteractiveOption& option, bool is_in_job) const {
    const std::string_view name = option.spec.name;
    const std::string names = variables_of(option, is_in_job);
    for (const std::string_view variable : split(names, " ")) {
      // A heterogeneous job describes each of its components in variables of its own.
      const bool is_by_group = component.het_group && std::ranges::count(kOfItsShape, name) > 0;
      const std::string full_name =
          is_by_group ? format("{}_HET_GROUP_{}", variable, *component.het_group) : std::string{variable};
      std::optional<std::string> value = value_of_variable(option.spec, full_name.c_str());
      if (!value) continue;
      if (name == "nodes" && is_in_job) {
        component.inherited_nodes = parse_number<std::uint32_t>(*value).value_or(0);
        continue;
      }
      // A task is told of its own binding in the variables that also ask for one.
      if (name.ends_with("-bind") && environment_variable("SLURM_STEP_ID") &&
          environment_variable((full_name + "_TYPE").c_str()))
        continue;
      if (*value == "plane") *value += format("={}", environment_variable("SLURM_DIST_PLANESIZE").value_or(""));
      Result<> applied = option.apply(component, *value);
      if (applied) continue;
      applied.error().preface = format("the environment sets this option, as {}", full_name);
      return applied;
    }
    return {};
  }

  Console& console_;
  const Synopsis& synopsis_;
  bool is_srun_;
  bool is_in_pieces_ = false;
  int misuse_status_ = kMisuseStatus;
  std::vector<InteractiveOption> table_;
  std::vector<ParsedWords::Use> carried_;
  std::vector<Component> components_;
};

}  // namespace

std::optional<std::uint32_t> surrounding_job() {
  return parse_number<std::uint32_t>(environment_variable("SLURM_JOB_ID").value_or(""));
}

std::expected<std::vector<Component>, int> read_components(Console& console, const Synopsis& synopsis,
                                                           Interactive command, Words words) {
  return ComponentReader{console, synopsis, command}.read(words);
}

}  // namespace sluice
