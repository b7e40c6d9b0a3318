// scontrol show job.
#include <array>
#include <vector>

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

struct Line {
  // Each key is a job's field. Where it is absent, KEY shows "(null)", KEY=TEXT shows the text and KEY? nothing.
  // Those that are no field stand for features that Sluice lacks.
  std::string_view keys;
  bool is_detail = false;
};

constexpr std::string_view kShares = "Shares";

constexpr auto kLines = std::to_array<Line>({
    {"JobId ArrayJobId? ArrayTaskId? ArrayTaskThrottle? JobName"},
    {"UserId GroupId MCS_label=N/A"},
    {"Priority Nice Account QOS WCKey?"},
    {"JobState Reason FailedNode? Dependency"},
    {"Requeue Restarts BatchFlag Reboot=0 ExitCode"},
    {"DerivedExitCode=0:0", true},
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
    {kShares, true},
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
    {"StdErr="},
    {"StdIn"},
    {"StdOut"},
    {"TresPerTask?"},
    {"MailUser? MailType?"},
});

struct Item {
  std::string_view key;
  std::size_t place = 0;                   // Among a row's cells.
  std::optional<std::string_view> absent;  // Empty if the key is then left out.
  bool ends_line = false;
};

std::vector<Item> items_to_show(JobQuery& query, bool with_details) {
  std::vector<Item> items;
  for (const Line& line : kLines) {
    if (line.is_detail && !with_details) continue;
    for (const std::string_view word : split(line.keys, " ")) {
      Item item{.key = word.substr(0, word.find_first_of("=?"))};
      item.place = query.want(job_field(item.key) ? item.key : "");
      if (!word.ends_with('?')) item.absent = word == item.key ? "(null)" : word.substr(item.key.size() + 1);
      items.push_back(item);
    }
    items.back().ends_line = true;
  }
  return items;
}

void add_shares(RecordWriter& record, std::string_view shares) {
  if (!shares.empty()) record.add("JOB_GRES", "(null)");
  for (const std::string_view share : split(shares)) {
    const std::vector<std::string_view> parts = split(share, ":");
    record.end_line().add("  Nodes", parts.at(0)).add("CPUs", parts.at(1)).add("Mem", parts.at(2)).add("GRES", "");
  }
}

// Gives the number of jobs.
Result<std::size_t> print_records(Console& console, const ShowStyle& style, JobQuery query) {
  const std::vector<Item> items = items_to_show(query, style.detail > 0);
  RecordWriter record{console, style.one_line};
  ValueText text;
  std::size_t count = 0;
  const auto print_record = [&](Cells cells) {
    for (const Item& item : items) {
      const Value& value = cells[item.place];
      if (item.key == kShares) {
        add_shares(record, value.text);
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

}  // namespace

int show_jobs(Console& console, const ShowStyle& style, std::string_view name) {
  JobQuery query;
  if (!query.add_jobs(name) || !query.add_states("all")) {
    console.complain(format("scontrol_print_job error: {}", message::kBadJobId));
    return 1;
  }
  query.message().set_hidden_partitions(style.all || !name.empty());
  query.message().set_job_must_exist(query.filter().jobs_size() == 1);
  query.sort_by("JobId");

  if (style.json) {
    std::vector<std::string> words{"--json", "show", "job"};
    if (!name.empty()) words.emplace_back(name);
    const Result<> printed = print_queue_json(console, std::move(query), QueueDocument::kJobs, words);
    return printed ? 0 : report_queue_error(console, printed.error());
  }
  const Result<std::size_t> count = print_records(console, style, std::move(query));
  if (!count) return report_queue_error(console, count.error());
  if (*count > 0) return 0;
  if (name.empty()) {
    console.print("No jobs in the system\n");
    return 0;
  }
  console.complain(format("Job {} not found", name));
  return 1;
}

}  // namespace sluice
