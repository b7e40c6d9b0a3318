// sstat: what running steps have used so far. The controller asks their nodes.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "commands/commands.h"
#include "commands/job_list.h"
#include "commands/listing/field_table.h"
#include "commands/listing/setters.h"
#include "commands/output/table_options.h"
#include "model/job_filter.h"
#include "model/messages.h"

namespace sluice {
namespace {

using enum Argument;

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS] -j JOB[.STEP],...",
    .about =
        "Shows what running steps have used so far. A job alone means its running step with the lowest number.\n"
        "Its script is the step JOB.batch.",
    .examples =
        "  sstat -a -j 1234 -o JobID,AveCPU,MaxRSS,MaxDiskRead\n"
        "  sstat -j 1234.batch -o IOStall,IOWaits%60\n",
};

constexpr std::string_view kDefaultFields =
    "JobID,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,"
    "MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,"
    "ReqCPUFreqGov,ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,"
    "MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,"
    "TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutAve,"
    "TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutMin,TRESUsageOutMinNode,TRESUsageOutMinTask,"
    "TRESUsageOutTot";

struct Settings {
  std::vector<std::string> jobs;
  std::string fields;
  TableStyle table;
  bool all_steps = false;
  bool by_node = false;
  bool converts = true;
  bool help_format = false;
  bool verbose = false;
};

Result<> add_jobs(Settings& settings, std::string_view list) {
  for (const std::string_view job : split_job_list(list)) {
    if (!parse_job_ref(job)) return fail("Bad job/step specified: {}", job);
    settings.jobs.emplace_back(job);
  }
  return {};
}

Result<> add_fields(Settings& settings, std::string_view list) {
  settings.fields.append(list) += ',';
  return {};
}

Result<> list_pids(Settings& settings, std::string_view /*value*/) {
  settings.by_node = true;
  return add_fields(settings, "JobID,Nodelist,Pids");
}

constexpr auto kOptions = std::to_array<Option<Settings>>({
    {{"allsteps", 'a', kNone, "", "all running steps of the jobs"}, set_to<&Settings::all_steps>},
    {{"format", 'o', kRequired, "LIST", "the fields to show, each perhaps with %WIDTH or %-WIDTH"}, add_fields},
    {{"fields", 0, kRequired}, add_fields},
    {{"helpformat", 'e', kNone, "", "list the fields"}, set_to<&Settings::help_format>},
    {{"jobs", 'j', kRequired, "LIST", "the jobs or steps"}, add_jobs},
    {{"noconvert", 0, kNone, "", "show memory in bytes"}, set_to<&Settings::converts, false>},
    kNoHeaderOption<Settings>,
    kParsableOption<Settings>,
    kParsable2Option<Settings>,
    {{"pidformat", 'i', kNone, "", "list each step's processes, with a line for each node"}, list_pids},
    {{"verbose", 'v', kNone, "", "name each job as it is asked for"}, set_to<&Settings::verbose>},
});

constexpr auto kOwnColumns = std::to_array<JobField>({
    {"RawLabel", {}, {"JobID", -12, Scope::kSteps}},
    {"StepNodes", {}, {"Nodelist", 20, Scope::kSteps}},
    {"Pids", {}, {"Pids", 20, Scope::kSteps}},
});

FieldMenu menu() {
  constexpr std::array<std::string_view, 4> kOfSacct{"NTasks", "AveCPUFreq", "ReqCPUFreq", "ConsumedEnergy"};
  std::vector<const JobField*> fields = all_job_fields();
  std::erase_if(fields, [&](const JobField* field) {
    return std::ranges::none_of(kOfSacct, [&](std::string_view name) { return field->sacct.name.starts_with(name); });
  });
  for (const JobField& field : usage_fields()) fields.push_back(&field);
  for (const JobField& field : kOwnColumns) fields.push_back(&field);
  return FieldMenu{std::move(fields)};
}

class Report {
 public:
  Report(Console& console, const Settings& settings, std::vector<FieldMenu::Item> items)
      : console_{&console}, settings_{&settings}, table_{query_, std::move(items), {.converts = settings.converts}} {
    query_.message().set_only_steps(true);
    query_.message().set_measure(true);
    query_.message().set_job_must_exist(true);
    query_.sort_by("JobId");
    query_.sort_by("IsBatchStep", true);
    table_.begin(console, settings.table);
  }

  // As in Slurm, a job with nothing to show gets a message, and is no failure.
  Result<> add(std::string_view job) {
    if (settings_->verbose) console_->complain(format("sstat: requesting info for job {}", job));
    query_.filter().clear_jobs();
    TRY(query_.add_jobs(job));
    const bool names_step = query_.filter().jobs(0).has_step();
    std::size_t running = 0;
    std::optional<std::int64_t> last_shown;
    const auto take_row = [&](Cells cells) {
      ++running;
      const bool is_first_numbered = cells[is_batch_].number == 0 && last_shown != cells[id_].number;
      if (!names_step && !settings_->all_steps && !is_first_numbered) return;
      last_shown = cells[id_].number;
      add_step(cells);
    };
    const Result<> fetched = query_.fetch([](std::string_view) {}, take_row);
    if (!fetched) {
      const std::string& cause = fetched.error().message;
      if (cause != message::kBadJobId && cause != message::kAccessDenied) return fetched;
      console_->error(fetched.error(), format("couldn't get steps for job {}: ", job));
    } else if (running == 0) {
      console_->error(names_step ? format("StepId={} not found running.", job)
                                 : format("No steps running for job {}", job));
    } else if (!last_shown) {
      console_->hint(format("job {0} runs only its script; ask for {0}.batch, or give -a", job));
    }
    return {};
  }

 private:
  void add_step(Cells cells) {
    if (!cells[comment_].is_absent()) console_->error(format("step {}: {}", cells[label_].text, cells[comment_].text));
    std::vector<Value> row{cells.begin(), cells.end()};
    if (!settings_->by_node) {
      const std::string pids = join(split(cells[pids_].text, ",;"));
      row[pids_].text = pids;
      return table_.add_row(row);
    }
    std::string_view pids = cells[pids_].text;
    for (const std::string_view node : split(cells[share_nodes_].text)) {
      const auto [here, elsewhere] = split_once(pids, ';');
      pids = elsewhere;
      row[nodes_].text = node;
      row[pids_].text = here;
      if (!here.empty()) table_.add_row(row);
    }
  }

  Console* console_;
  const Settings* settings_;
  JobQuery query_;
  FieldTable table_;
  std::size_t id_ = query_.want("JobId");
  std::size_t label_ = query_.want("RawLabel");
  std::size_t is_batch_ = query_.want("IsBatchStep");
  std::size_t comment_ = query_.want("SystemComment");
  std::size_t nodes_ = query_.want("StepNodes");
  std::size_t share_nodes_ = query_.want("ShareNodes");
  std::size_t pids_ = query_.want("Pids");
};

Result<> report(Console& console, Settings& settings, Words operands) {
  for (const std::string& list : operands) TRY(add_jobs(settings, list));
  if (settings.jobs.empty()) return fail("You didn't give me any jobs to stat.");
  TRY_ASSIGN(auto items, menu().choose(split(settings.fields).empty() ? kDefaultFields : settings.fields));
  Report report{console, settings, std::move(items)};
  for (const std::string& job : settings.jobs) TRY(report.add(job));
  return {};
}

}  // namespace

int run_sstat(Console& console, Words words) {
  Settings settings;
  const auto operands = read_command_line(console, kSynopsis, kOptions, words, settings);
  if (!operands) return operands.error();
  if (settings.help_format) {
    menu().print(console);
    return 0;
  }
  const Result<> reported = report(console, settings, *operands);
  return reported ? 0 : console.error(reported.error());
}

}  // namespace sluice
