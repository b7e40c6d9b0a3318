#include "commands/sbatch/option_sources.h"

#include <map>

#include "base/text.h"
#include "commands/sbatch/directives.h"
#include "commands/submitting.h"
#include "model/het_options.h"

namespace sluice {
namespace {

using Status = std::expected<void, int>;

std::vector<ParsedWords::Use> uses_in_variables() {
  std::vector<ParsedWords::Use> uses;
  if (const auto hint = environment_variable("SLURM_HINT"))
    uses.push_back({job_option_place("hint"), std::string{*hint}});
  for (std::size_t place = 0; const JobOption& option : job_options()) {
    if (auto value =
            option.spec.variable != nullptr ? value_of_variable(option.spec, option.spec.variable) : std::nullopt)
      uses.push_back({place, std::move(*value)});
    ++place;
  }
  return uses;
}

class OptionReader {
 public:
  OptionReader(Console& console, Time now) : console_{&console}, options_{.now = now} {}

  [[nodiscard]] JobOptions& options() { return options_; }

  // Starts the next component, and gives the options of the one that has been read.
  JobOptions next_component() {
    JobOptions done = std::exchange(options_, {.now = options_.now});
    given_.clear();
    // Each has been accepted before.
    for (const ParsedWords::Use& use : std::exchange(carried_, {})) static_cast<void>(apply(use));
    options_.memory_source.reset();
    ++component_;
    return done;
  }

  Status apply_script(const Script& script, OptionSource source, const Result<Directives>& directives) {
    if (!directives) return refuse_with(directives.error(), kMisuseStatus);
    options_.source = source;
    if (component_ == 0)
      options_.warnings.insert(options_.warnings.end(), directives->warnings.begin(), directives->warnings.end());
    for (const auto& [line, use, component] : directives->options) {
      if (component != component_) continue;
      const Result<> applied = apply(use);
      if (!applied) return refuse_with(failure_on_line(script, line, applied.error()).error(), status_for(use));
    }
    return {};
  }

  Status apply_outer(const CommandLine& command_line) {
    options_.source = OptionSource::kEnvironment;
    for (const ParsedWords::Use& use : uses_in_variables()) {
      Result<> applied = apply(use);
      if (applied) continue;
      console_->hint(format("the environment sets this option, as {}", job_options()[use.option].spec.variable));
      return refuse_with(applied.error(), status_for(use));
    }
    options_.source = OptionSource::kCommandLine;
    if (component_ >= command_line.size()) return {};
    for (const ParsedWords::Use& use : command_line[component_]) {
      if (const Result<> applied = apply(use); !applied) return refuse_with(applied.error(), status_for(use));
    }
    return {};
  }

  void list_options() const {
    constexpr std::string_view kRule = "sbatch: -------------------- --------------------";
    console_->complain(format("sbatch: defined options\n{}", kRule));
    for (const auto& [name, value] : given_) {
      console_->complain(format("sbatch: {:<20}: {}", name, value.empty() ? "set" : value));
    }
    console_->complain(format("{}\nsbatch: end of defined options", kRule));
  }

 private:
  static int status_for(const ParsedWords::Use& use) { return job_options()[use.option].misuse_status; }

  Result<> apply(const ParsedWords::Use& use) {
    const JobOption& option = job_options()[use.option];
    given_.insert_or_assign(option.spec.name, use.value);
    if (carries_over(option.spec.name)) carried_.push_back(use);
    return option.apply(options_, use.value);
  }

  [[nodiscard]] Status refuse_with(const Error& error, int status) const {
    console_->error(error);
    return std::unexpected{status};
  }

  Console* console_;
  JobOptions options_;
  std::map<std::string_view, std::string> given_;
  std::vector<ParsedWords::Use> carried_;
  std::size_t component_ = 0;
};

}  // namespace

std::expected<JobOptions, int> read_outer_options(Console& console, const CommandLine& command_line) {
  OptionReader reader{console, to_time(wall_clock())};
  for (std::size_t component = 0; component < command_line.size(); ++component) {
    if (component > 0) reader.next_component();
    if (const Status status = reader.apply_outer(command_line); !status) return std::unexpected{status.error()};
  }
  return std::move(reader.options());
}

std::expected<std::vector<JobOptions>, int> read_all_options(Console& console, const CommandLine& command_line,
                                                             const JobOptions& outer, const Script& script) {
  const Result<Directives> directives = outer.wrap ? Directives{} : read_directives(script);
  const std::size_t count = std::max(command_line.size(), directives ? directives->components : 1);
  OptionReader reader{console, outer.now};
  std::vector<JobOptions> components;
  while (components.size() < count) {
    Status status = reader.apply_script(script, OptionSource::kScript, directives);
    const bool ignores_pbs = outer.wrap || outer.ignore_pbs || reader.options().ignore_pbs || !components.empty();
    if (status && !ignores_pbs)
      status = reader.apply_script(script, OptionSource::kForeignDirectives, read_foreign_directives(script));
    if (status) status = reader.apply_outer(command_line);
    if (!status) return std::unexpected{status.error()};
    if (reader.options().verbose && !reader.options().quiet) reader.list_options();
    components.push_back(components.size() + 1 < count ? reader.next_component() : std::move(reader.options()));
  }
  return components;
}

}  // namespace sluice
