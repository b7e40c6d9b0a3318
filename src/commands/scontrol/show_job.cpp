// scontrol show job, and show step.
#include <array>
#include <vector>

#include "base/host_list.h"
#include "base/text.h"
#include "commands/listing/job_query.h"
#include "commands/listing/queue_json.h"
#include "commands/listing/value_text.h"
#include "commands/output/record.h"
#include "commands/scontrol/show.h"
#include "model/job_fields.h"
#include "model/messages.h"

namespace sluice {
namespace {

enum class Shown : std::uint8_t { kAlways, kInDetail, kWithScript };

struct Line {
  // Each key is a job's field, unless it is written KEY<FIELD. Where it is absent, KEY shows "(null)", KEY=TEXT shows
  // the text and KEY? nothing. Those that are no field stand for features that Sluice lacks.
  std::string_view keys;
  Shown shown = Shown::kAlways;
};

constexpr std::string_view kShares = "Shares";

constexpr auto kJobLines = std::to_array<Line>({
    {"JobId ArrayJobId? ArrayTaskId? ArrayTaskThrottle? HetJobId? HetJobOffset? JobName"},
    {"HetJobIdSet?"},
    {"UserId GroupId MCS_label=N/A"},
    {"Priority Nice Account QOS WCKey?"},
    {"JobState Reason FailedNode? Dependency"},
    {"Requeue Restarts BatchFlag Reboot=0 ExitCode"},
    {"DerivedExitCode", Shown::kInDetail},
    {"RunTime TimeLimit TimeMin=N/A"},
    {"SubmitTime EligibleTime=Unknown"},
    {"AccrueTime=Unknown"},
    {"StartTime=Unknown EndTime=Unknown Deadline=N/A"},
    {"SuspendTime=None SecsPreSuspend LastSchedEval Scheduler=Main"},
    {"Partition AllocNode:Sid"},
    {"ReqNodeList ExcNodeList"},
    {"NodeList= SchedNodeList?"},
    {"BatchHost?"},
    {"NumNodes NumCPUs NumTasks CPUs/Task ReqB:S:C:T"},
    {"ReqTRES"},
    {"AllocTRES"},
    {"Socks/Node=* NtasksPerN:B:S:C CoreSpec=*"},
    {kShares, Shown::kInDetail},
    {"MinCPUsNode MinMemoryNode? MinMemoryCPU? MinTmpDiskNode"},
    {"Features Prefer? DelayBoot=00:00:00"},
    {"OverSubscribe Exclusive Contiguous Licenses LicensesAlloc Network"},
    {"Command"},
    {"SubmitLine?"},
    {"WorkDir"},
    {"AdminComment?"},
    {"SystemComment?"},
    {"Comment?"},
    {"Extra?"},
    {"StdErr=", Shown::kWithScript},
    {"StdIn", Shown::kWithScript},
    {"StdOut", Shown::kWithScript},
    {"GresEnforceBind?"},
    {"CpusPerTres?"},
    {"MemPerTres?"},
    {"TresBind?"},
    {"TresPerJob?"},
    {"TresPerNode?"},
    {"TresPerSocket?"},
    {"TresPerTask?"},
    {"NtasksPerTRES?"},
    {"MailUser? MailType?"},
});

constexpr auto kStepLines = std::to_array<Line>({
    {"StepId<StepLabel UserId<Uid StartTime TimeLimit"},
    {"State<StepState Partition NodeList"},
    {"Nodes<NodeCount CPUs<NumCPUs Tasks<StepTasks Name<StepName Network"},
    {"TRES"},
    {"ResvPorts"},
    {"CPUFreqReq=Default Dist?"},
    {"SrunHost:Pid=(null):0"},
    {"TresBind?"},
    {"TresPerTask?"},
});

struct Item {
  std::string_view key;
  std::size_t place = 0;                   // Among a row's cells.
  std::optional<std::string_view> absent;  // Empty if the key is then left out.
  bool needs_script = false;
  bool ends_line = false;
};

std::vector<Item> items_to_show(JobQuery& query, std::span<const Line> lines, bool with_details) {
  std::vector<Item> items;
  for (const Line& line : lines) {
    if (line.shown == Shown::kInDetail && !with_details) continue;
    for (const std::string_view word : split(line.keys, " ")) {
      const std::string_view names = word.substr(0, word.find_first_of("=?"));
      const auto [key, other_field] = split_once(names, '<');
      const std::string_view field = other_field.empty() ? key : other_field;
      Item item{.key = key,
                .place = query.want(job_field(field) ? field : ""),
                .needs_script = line.shown == Shown::kWithScript};
      if (!word.ends_with('?')) item.absent = word == names ? "(null)" : word.substr(names.size() + 1);
      items.push_back(item);
    }
    items.back().ends_line = true;
  }
  return items;
}

// Neighbouring nodes whose shares are alike have one line.
void add_shares(RecordWriter& record, std::string_view list, std::string_view all_gres) {
  const std::vector<std::string_view> shares = split(list, " ");
  if (!shares.empty()) record.add("JOB_GRES", all_gres.empty() ? "(null)" : all_gres);
  std::vector<std::string> nodes;
  for (auto share = shares.begin(); share != shares.end(); ++share) {
    const auto [node, amounts] = split_once(*share, '|');
    nodes.emplace_back(node);
    if (share + 1 != shares.end() && split_once(share[1], '|').after == amounts) continue;
    const std::vector<std::string_view> parts = split(amounts, "|");
    record.end_line().add("  Nodes", fold_hosts(std::exchange(nodes, {}))).add("CPU_IDs", parts.at(2));
    record.add("Mem", parts.at(1)).add("GRES", parts.size() > 3 ? parts[3] : "");
  }
}

// Gives the number of records.
Result<std::size_t> print_records(Console& console, const ShowStyle& style, JobQuery query) {
  const auto lines = query.message().only_steps() ? std::span<const Line>{kStepLines} : kJobLines;
  const std::vector<Item> items = items_to_show(query, lines, style.detail > 0);
  const std::size_t has_script = query.want("BatchFlag");
  const std::size_t all_gres = query.want("JOB_GRES");
  RecordWriter record{console, style.one_line};
  ValueText text;
  std::size_t count = 0;
  const auto print_record = [&](Cells cells) {
    for (const Item& item : items) {
      if (item.needs_script && cells[has_script].number == 0) continue;
      const Value& value = cells[item.place];
      if (item.key == kShares) {
        add_shares(record, value.text, cells[all_gres].text);
      } else if (item.absent || !value.is_absent()) {
        record.add(item.key, text(value, item.absent.value_or("")));
      }
      if (item.ends_line) record.end_line();
    }
    record.end_record();
    ++count;
  };
  TRY(query.fetch([](std::string_view) {}, print_record));
  return count;
}

// What differs between jobs and steps, beside the lines.
struct Subject {
  std::string_view word;
  QueueDocument document;
  std::string_view title;
  std::string_view if_none;
};

int show_records(Console& console, const ShowStyle& style, std::string_view name, const Subject& subject) {
  JobQuery query;
  if (!query.add_jobs(name) || !query.add_states("all")) {
    console.complain(format("scontrol_print_{} error: {}", subject.word, message::kBadJobId));
    return 1;
  }
  const bool of_steps = subject.document == QueueDocument::kSteps;
  query.message().set_only_steps(of_steps);
  query.message().set_hidden_partitions(style.all || !name.empty());
  query.message().set_job_must_exist(query.filter().jobs_size() == 1);
  query.sort_by("JobId");
  if (of_steps) query.sort_by("IsBatchStep", true);
  const auto report = [&](const Error& error) {
    return report_queue_error(console, error, of_steps ? "slurm_get_job_steps" : "slurm_load_jobs");
  };

  if (style.json) {
    std::vector<std::string> words{"--json", "show", std::string{subject.word}};
    if (!name.empty()) words.emplace_back(name);
    const Result<> printed = print_queue_json(console, std::move(query), subject.document, words);
    return printed ? 0 : report(printed.error());
  }
  const Result<std::size_t> count = print_records(console, style, std::move(query));
  if (!count) return report(count.error());
  if (*count > 0) return 0;
  if (name.empty()) {
    console.print(subject.if_none);
    return 0;
  }
  console.complain(format("{} {} not found", subject.title, name));
  return 1;
}

}  // namespace

int show_jobs(Console& console, const ShowStyle& style, std::string_view name) {
  return show_records(console, style, name, {"job", QueueDocument::kJobs, "Job", "No jobs in the system\n"});
}

int show_steps(Console& console, const ShowStyle& style, std::string_view name) {
  return show_records(console, style, name,
                      {"step", QueueDocument::kSteps, "Job step", "No job steps in the system\n"});
}

}  // namespace sluice
