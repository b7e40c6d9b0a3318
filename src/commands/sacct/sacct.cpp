// sacct: jobs and their steps, from the controller's store.
#include <algorithm>
#include <optional>

#include "base/text.h"
#include "base/time_text.h"
#include "commands/commands.h"
#include "commands/listing/name_list.h"
#include "commands/sacct/history_json.h"
#include "commands/sacct/options.h"
#include "model/job_fields.h"
#include "model/messages.h"
#include "wire/client.h"

namespace sluice {
namespace {

using Fields = std::vector<const JobField*>;

Fields sacct_fields() {
  Fields fields = all_job_fields();
  std::erase_if(fields, [](const JobField* field) { return field->sacct.name.empty(); });
  std::ranges::sort(fields, name_less, [](const JobField* field) { return field->sacct.name; });
  return fields;
}

struct Selection {
  Fields fields;
  std::vector<TableColumn> columns;
};

// A name may be shortened, and then means the first field that starts so.
Result<Selection> select_fields(std::string_view list) {
  const Fields known = sacct_fields();
  Selection selection;
  for (const std::string_view item : split(list)) {
    TRY_ASSIGN(const FieldRequest request, parse_field_request(item));
    const auto select = [&](const JobField* field) {
      selection.fields.push_back(field);
      selection.columns.push_back({field->sacct.name, request.width.value_or(field->sacct.width)});
    };
    if (equals_ignoring_case(request.name, "all")) {
      std::ranges::for_each(known, select);
      continue;
    }
    const auto found = std::ranges::find_if(
        known, [&](const JobField* field) { return starts_with_ignoring_case(field->sacct.name, request.name); });
    if (request.name.empty() || found == known.end()) {
      return refuse(format("Invalid field requested: \"{}\"", request.name), "`sacct --helpformat` lists the fields");
    }
    select(*found);
  }
  return selection;
}

bool is_never_cut(const Value& value) {
  return value.kind == Value::Kind::kNumber || value.kind == Value::Kind::kDuration;
}

Result<> print_table(Console& console, SacctOptions& options) {
  TRY_ASSIGN(const Selection selection, select_fields(options.fields));
  JobQuery& query = options.query;
  const std::size_t is_step = query.want("IsStep");
  std::vector<std::size_t> places;
  for (const JobField* field : selection.fields) places.push_back(query.want(field->name));

  std::optional<Table> table;
  ValueText text{options.values};
  const auto print_row = [&](Cells cells) {
    for (auto place = places.begin(); const JobField* field : selection.fields) {
      const Value& value = cells[*place++];
      if (!covers(field->sacct.scope, cells[is_step].number != 0)) {
        table->add("");
      } else if (is_never_cut(value)) {
        table->add_whole(text(value));
      } else {
        table->add(text(value, field->sacct.absent));
      }
    }
  };
  return query.fetch([&](std::string_view) { table.emplace(console, options.table, selection.columns); }, print_row);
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
    std::vector<std::string_view> names;
    for (const JobField* field : sacct_fields()) names.push_back(field->sacct.name);
    print_names(console, std::move(names));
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
