// squeue: the jobs that the controller holds.
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/host_list.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/job_list.h"
#include "commands/listing/job_query.h"
#include "commands/listing/name_list.h"
#include "commands/listing/queue_json.h"
#include "commands/listing/value_text.h"
#include "commands/output/iterate.h"
#include "commands/squeue/columns.h"
#include "commands/squeue/options.h"
#include "wire/client.h"

namespace sluice {
namespace {

// --nodelist takes nodes by their own names or their hosts', and refuses a name that is neither.
Result<std::string> node_names(std::string_view list) {
  TRY_ASSIGN(const std::vector<std::string> asked, expand_hosts(list));
  pb::Call call;
  call.mutable_get_cluster();
  TRY_ASSIGN(const pb::Reply reply, call_controller(call));
  std::multimap<std::string_view, std::string_view> known;
  for (const pb::NodeView& node : reply.cluster().nodes()) {
    known.emplace(node.spec().name(), node.spec().name());
    known.emplace(node.spec().host_name(), node.spec().name());
  }
  std::vector<std::string_view> names;
  for (const std::string& name : asked) {
    auto [entry, end] = known.equal_range(name);
    if (entry == end) return fail("Invalid node name {}", name);
    for (; entry != end; ++entry) names.push_back(entry->second);
  }
  return join(names);
}

Result<> select_by_id(JobQuery& query, const SqueueOptions& options) {
  if (const Result<> added = query.add_jobs(options.jobs.value_or("")); !added) {
    return fail("Invalid job id: {}", added.error().message);
  }
  // Counted as typed: tools name a job twice, -j 7,7, so that it is no error if the job has been forgotten.
  const bool names_one_job = split_job_list(options.jobs.value_or("")).size() == 1;
  query.message().set_job_must_exist(names_one_job && !options.steps && !options.only_state);
  if (const Result<> added = query.add_jobs(options.steps.value_or("")); !added) {
    return fail("Invalid job_step id: {}", added.error().message);
  }

  const bool names_jobs = !options.jobs.value_or("").empty() || !options.steps.value_or("").empty();
  if (names_jobs && query.filter().jobs().empty()) query.take_nothing();
  query.message().set_hidden_partitions(options.hidden_partitions || names_jobs);
  return {};
}

void select_by_tests(JobQuery& query, const SqueueOptions& options) {
  // No job is in a reservation.
  if (options.reservation) query.take_nothing();
  if (options.not_me) {
    pb::FieldTest& test = query.add_test("Uid");
    test.set_min(::geteuid());
    test.set_max(::geteuid());
    test.set_negate(true);
  }
  if (options.running_over || options.running_under) query.add_test("AllocNodes").set_min(1);
  if (options.running_over) query.add_test("RunTime").set_min(options.running_over->count());
  if (options.running_under) query.add_test("RunTime").set_max(options.running_under->count() - 1);
}

Result<JobQuery> make_query(const SqueueOptions& options, const QueueColumns& columns) {
  JobQuery query;
  pb::JobFilter& filter = query.filter();
  add_all(*filter.mutable_accounts(), options.accounts.value_or(""));
  add_all(*filter.mutable_licenses(), options.licenses.value_or(""));
  add_all(*filter.mutable_names(), options.names.value_or(""));
  add_all(*filter.mutable_partitions(), options.partitions.value_or(""));
  add_all(*filter.mutable_qos(), options.qos.value_or(""));
  add_all(*filter.mutable_users(), options.users.value_or(""));
  if (const Result<> added = query.add_states(options.states.value_or("")); !added) {
    return refuse(format("Valid job states include: {}", all_state_names()), {},
                  format("Invalid job state specified: {}", added.error().message));
  }
  if (options.nodes) {
    TRY_ASSIGN(*filter.mutable_nodes(), node_names(*options.nodes));
  }
  TRY(select_by_id(query, options));
  select_by_tests(query, options);
  TRY(columns.sort(query, options.sort.value_or("")));

  pb::ListJobs& message = query.message();
  message.set_only_steps(options.steps.has_value());
  message.set_expand_arrays(options.expand_arrays);
  message.set_expand_patterns(options.expand_patterns);
  message.set_row_per_partition(options.row_per_partition);
  return query;
}

Result<> print_lines(Console& console, const SqueueOptions& options, const QueueColumns& columns, JobQuery query,
                     const Layout& layout) {
  std::vector<std::size_t> places;
  for (const Column& column : layout.columns) places.push_back(query.want(columns[column].name));
  // A row with no cells could not be counted.
  if (places.empty()) query.want("");

  const auto print_headings = [&](std::string_view cluster) {
    if (options.no_header) return;
    if (options.is_long || options.interval) print_date_line(console);
    if (options.clusters) console.print(format("CLUSTER: {}\n", cluster));
    layout.append_line(console.buffer(), [&](const Column& column) {
      const QueueColumn& shown = columns[column].squeue;
      return CellText{shown.title, shown.overflow == Overflow::kValueAndTitle};
    });
  };
  ValueText text{{.short_durations = true, .never = "NONE", .converts = !options.no_convert}};
  return query.fetch(print_headings, [&](Cells cells) {
    auto place = places.begin();
    layout.append_line(console.buffer(), [&](const Column& column) {
      const QueueColumn& shown = columns[column].squeue;
      const Value& value = cells[*place++];
      return CellText{text(value, shown.absent),
                      shown.overflow != Overflow::kNothing && value.kind != Value::Kind::kText};
    });
    console.flush_if_full();
  });
}

Result<Layout> make_layout(Console& console, const SqueueOptions& options, const QueueColumns& columns) {
  TRY_ASSIGN(Layout layout, options.name_format ? columns.by_names(*options.name_format)
                                                : columns.by_letters(options.letter_format.value_or("")));
  for (const std::string& unknown : layout.unknown) {
    console.error(format("Invalid job{} format specification: {}", options.steps ? " step" : "", unknown));
  }
  return layout;
}

QueueDocument document_for(const SqueueOptions& options) {
  if (options.steps) return QueueDocument::kSteps;
  return options.only_state ? QueueDocument::kStates : QueueDocument::kJobs;
}

// Gives the exit status.
Result<int> list(Console& console, const SqueueOptions& options, const QueueColumns& columns, Words words) {
  if (options.verbose) {
    console.complain(format("squeue: format={} sort={} states={}",
                            options.name_format.value_or(options.letter_format.value_or("")), options.sort.value_or(""),
                            options.states.value_or("PENDING,RUNNING,SUSPENDED,COMPLETING")));
  }
  if (options.clusters) TRY(check_cluster_names(*options.clusters));
  TRY_ASSIGN(const JobQuery query, make_query(options, columns));
  TRY_ASSIGN(const Layout layout, options.json ? Layout{} : make_layout(console, options, columns));
  return iterate(console, options.interval, [&] {
    const Result<> printed = options.json ? print_queue_json(console, query, document_for(options), words)
                                          : print_lines(console, options, columns, query, layout);
    return printed ? 0 : report_queue_error(console, printed.error());
  });
}

}  // namespace

int run_squeue(Console& console, Words words) {
  const auto options = read_squeue_options(console, words);
  if (!options) return options.error();
  const QueueColumns columns{options->steps.has_value()};
  switch (options->help) {
    case SqueueOptions::Help::kLetters: columns.print_letters(console); return 0;
    case SqueueOptions::Help::kNames: columns.print_names(console); return 0;
    case SqueueOptions::Help::kStates: print_names(console, split(all_state_names())); return 0;
    case SqueueOptions::Help::kNone: break;
  }
  const Result<int> status = list(console, *options, columns, words);
  return status ? *status : report_queue_error(console, status.error());
}

}  // namespace sluice
