// sattach: joins the streams of a running step.
#include <array>

#include "base/text.h"
#include "commands/commands.h"
#include "commands/interactive/allocation.h"
#include "commands/interactive/step_plan.h"
#include "commands/interactive/step_root.h"
#include "commands/listing/setters.h"
#include "model/job_filter.h"
#include "model/step.h"

namespace sluice {
namespace {

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS] JOB.STEP",
    .about = "Shows the output of a running step from now on, and passes input to its tasks. Ctrl-C leaves it running.",
    .examples = "  sattach --label 1234.0\n",
};

struct Settings {
  bool label = false;
  bool layout = false;
  bool pty = false;
  bool quiet = false;
  bool verbose = false;
  std::optional<std::uint32_t> output_task, error_task;
};

template <std::optional<std::uint32_t> Settings::* kMember>
Result<> take_task(Settings& settings, std::string_view text) {
  settings.*kMember = parse_number<std::uint32_t>(text);
  if (!(settings.*kMember)) return fail("'{}' is not a task's number", text);
  return {};
}

using enum Argument;
constexpr auto kOptions = std::to_array<Option<Settings>>({
    {{"label", 'l', kNone, "", "put the task's number before each line"}, set_to<&Settings::label>},
    {{"layout", 0, kNone, "", "only show which tasks run where"}, set_to<&Settings::layout>},
    {{"output-filter", 0, kRequired, "TASK", "only this task's output"}, take_task<&Settings::output_task>},
    {{"error-filter", 0, kRequired, "TASK", "only this task's errors"}, take_task<&Settings::error_task>},
    {{"pty", 0, kNone, "", "pass every key on, to a step that has a terminal"}, set_to<&Settings::pty>},
    {{"quiet", 'Q', kNone, "", "print only errors"}, set_to<&Settings::quiet>},
    {{"verbose", 'v', kNone, "", "show the layout first"}, set_to<&Settings::verbose>},
    {{"input-filter", 0, kRequired}},
});

void print_layout(Console& console, const pb::Step& step, const pb::StepPlan& plan) {
  console.print(format("Job step layout:\n\t{} tasks, {} nodes ({})\n\n", task_count(step), step.shares_size(),
                       step.node_list()));
  for (int number = 0; const pb::StepPlan::Part& part : plan.parts()) {
    console.print(format("\tNode {} ({}), {} task(s):", number++, part.node(), part.ranks_size()));
    for (const std::uint32_t rank : part.ranks()) console.print(format(" {}", rank));
    console.print("\n");
  }
  console.flush();
}

}  // namespace

int run_sattach(Console& console, Words words) {
  Settings settings;
  const auto operands = read_command_line(console, kSynopsis, kOptions, words, settings);
  if (!operands) return operands.error();
  const std::optional<pb::JobRef> named = operands->size() == 1 ? parse_job_ref(operands->front()) : std::nullopt;
  if (!named || !named->has_step()) return console.error("name one step, as JOB.STEP");
  const Result<pb::Step> step = find_running_step(*named);
  if (!step) return console.error(step.error(), "Could not get job step info: ");

  pb::StepPlan plan;
  plan.set_fan_out(UINT32_MAX);
  add_component(plan, *step);
  if (settings.layout || settings.verbose) print_layout(console, *step, plan);
  if (settings.layout) return 0;

  const std::uint32_t tasks = task_count(plan);
  StepOutput output{tasks, settings.label};
  for (std::uint32_t rank = 0; rank < tasks; ++rank) {
    if (settings.output_task.value_or(rank) != rank) output.discard(rank, Lane::kOutput);
    if (settings.error_task.value_or(rank) != rank) output.discard(rank, Lane::kError);
  }
  if (const Result<> queued = queue_step_signals(); !queued) return console.error(queued.error());
  return StepRoot{console,
                  plan,
                  output,
                  nullptr,
                  {.only_watches = true, .quiet = settings.quiet, .is_raw = settings.pty && window_size()}}
      .run();
}

}  // namespace sluice
