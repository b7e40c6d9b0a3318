// srun's options, turned into a plan for the nodes and a place for each stream.
#pragma once

#include "commands/interactive/multi_prog.h"
#include "commands/interactive/options.h"
#include "commands/interactive/step_output.h"
#include "commands/interactive/step_root.h"

namespace sluice {

class StepLaunch {
 public:
  // All that can fail before anything is asked of the controller. The components must outlive this.
  static Result<StepLaunch> prepare(Console& console, std::span<const Component> components);

  // The rest, once the tasks have their nodes.
  Result<> lay_out(const pb::Granted& granted);

  pb::StepPlan& plan() { return plan_; }
  StepOutput& output() { return *output_; }
  [[nodiscard]] const StepConduct& conduct() const { return conduct_; }

 private:
  struct Prepared {
    pb::Environment environment;
    std::vector<ProgramLine> programs;
  };

  Result<> fill_component(std::size_t index, const pb::Granted& granted);
  Result<> direct_output(std::size_t index, Lane lane);
  Result<> direct_input();

  std::span<const Component> components_;
  std::vector<Prepared> prepared_;
  pb::StepPlan plan_;
  std::optional<StepOutput> output_;
  StepConduct conduct_;
  Descriptor input_file_;
};

}  // namespace sluice
