#include "commands/interactive/multi_prog.h"

#include "base/limits.h"
#include "base/text.h"
#include "commands/input.h"
#include "model/job.h"

namespace sluice {

Result<std::vector<ProgramLine>> read_programs(Words command) {
  const std::string& path = command.front();
  TRY_ASSIGN(const std::string content, read_text_file(path, kMaxScriptBytes));
  std::string_view rest = content;

  const char line_end = content.contains('\n') ? '\n' : '\r';
  std::vector<ProgramLine> lines;
  std::string text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const auto [line, later_lines] = split_once(rest, line_end);
    rest = later_lines;
    text += trim(line);
    if (text.ends_with('\\') && !rest.empty()) {
      text.back() = ' ';
      continue;
    }
    ProgramLine program{.place = format("{}, line {}", path, number)};
    Result<std::vector<std::string>> words = split_quoted(std::exchange(text, {}));
    if (!words) return fail("{}: {}", program.place, words.error().message);
    if (words->empty()) continue;
    program.tasks = IndexSet::parse(words->front(), kMaxArraySize);
    if (!program.tasks && words->front() != "*")
      return fail("{}: '{}' is not a list of tasks such as 0, 1-3,7 or *", program.place, words->front().substr(0, 40));
    if (words->size() == 1) return fail("{}: a program must follow the tasks", program.place);
    program.words.assign(words->begin() + 1, words->end());
    program.words.insert(program.words.end(), command.begin() + 1, command.end());
    lines.push_back(std::move(program));
  }
  if (lines.empty()) return fail("{} names no program", path);
  return lines;
}

Result<> assign_programs(std::span<const ProgramLine> lines, std::uint32_t tasks, pb::StepPlan::Component& component) {
  std::vector<bool> has_program(tasks);
  for (const ProgramLine& line : lines) {
    if (line.tasks && line.tasks->back() >= tasks)
      return fail("{}: there is no task {} in a step of {}", line.place, line.tasks->back(), tasks);
    std::optional<std::uint32_t> repeated;
    if (line.tasks)
      line.tasks->for_each([&](std::uint32_t task) {
        if (has_program[task]) repeated = task;
        has_program[task] = true;
      });
    if (repeated) return fail("{}: task {} has a program already", line.place, *repeated);
  }
  IndexSet rest;
  for (std::uint32_t task = 0; task < tasks; ++task) {
    if (!has_program[task]) rest.insert(task);
  }
  for (const ProgramLine& line : lines) {
    pb::StepPlan::Program& program = *component.add_programs();
    *program.mutable_tasks() = pack(line.tasks ? *line.tasks : std::exchange(rest, {}));
    for (const std::string& word : line.words) program.add_words(word);
  }
  if (!rest.empty()) return fail("the --multi-prog file has no program for task {}", rest.front());
  return {};
}

}  // namespace sluice
