// sacct: jobs and their steps, from the controller's store.
#include "base/time_text.h"
#include "commands/commands.h"
#include "commands/listing/field_table.h"
#include "commands/sacct/history_json.h"
#include "commands/sacct/options.h"
#include "model/messages.h"
#include "wire/client.h"

namespace sluice {
namespace {

Result<> print_table(Console& console, SacctOptions& options) {
  TRY_ASSIGN(auto items, FieldMenu{all_job_fields()}.choose(options.fields));
  FieldTable table{options.query, std::move(items), options.values};
  return options.query.fetch([&](std::string_view) { table.begin(console, options.table); },
                             [&](Cells cells) { table.add_row(cells); });
}

// A script is kept for as long as the controller holds its job.
Result<> print_scripts(Console& console, JobQuery query) {
  query.message().mutable_history()->set_steps(false);
  const std::size_t id = query.want("JobId");
  const std::size_t label = query.want("Label");
  std::vector<std::pair<std::uint32_t, std::string>> jobs;
  ValueText text;
  TRY(query.fetch([](std::string_view) {},
                  [&](Cells cells) { jobs.emplace_back(cells[id].number, text(cells[label])); }));
  for (const auto& [job_id, job_label] : jobs) {
    pb::Call call;
    call.mutable_get_script()->mutable_job()->set_id(job_id);
    const Result<pb::Reply> reply = call_controller(call);
    if (!reply && reply.error().message != message::kBadJobId) return Failure{reply.error()};
    console.print_document(
        format("Batch Script for {}\n{:-<80}\n{}\n", job_label, "", reply ? reply->script() : "NONE\n"));
  }
  return {};
}

Result<> list(Console& console, SacctOptions& options, Words words) {
  if (options.verbose) {
    const pb::HistoryQuery& period = options.query.message().history();
    console.complain(format("sacct: Jobs in the time window from {} to {}", format_time(to_time(period.from())),
                            format_time(to_time(period.to()))));
  }
  if (options.clusters) TRY(check_cluster_names(*options.clusters));
  if (options.scripts) return print_scripts(console, options.query);
  return options.json ? print_history_json(console, options.query, words) : print_table(console, options);
}

}  // namespace

int run_sacct(Console& console, Words words) {
  auto options = read_sacct_options(console, words);
  if (!options) return options.error();
  if (options->help_format) {
    FieldMenu{all_job_fields()}.print(console);
    return 0;
  }
  Result<> listed = list(console, *options, words);
  if (listed) return 0;
  // sacct has its own words for this failure.
  std::string& cause = listed.error().message;
  if (cause.starts_with(message::kUnknownUser)) cause.replace(0, message::kUnknownUser.size(), "Invalid user id: ");
  return console.error(listed.error());
}

}  // namespace sluice
