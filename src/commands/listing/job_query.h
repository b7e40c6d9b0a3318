// A command's request for a listing of jobs, and the reading of the answer.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

#include "base/result.h"
#include "commands/console.h"
#include "model/value.h"
#include "wire/command.pb.h"

namespace sluice {

// A row's values. Their texts last until the next row.
using Cells = std::span<const Value>;

class JobQuery {
 public:
  JobQuery();

  pb::ListJobs& message() { return *call_.mutable_list_jobs(); }
  pb::JobFilter& filter() { return *message().mutable_filter(); }

  // Asks for a field of model/job_fields.h, and gives its place among each row's cells.
  std::size_t want(std::string_view field);
  void sort_by(std::string_view field, bool descending = false);
  pb::FieldTest& add_test(std::string_view field);
  // For a wish that no job can meet. The empty listing still has its headings.
  void take_nothing() { add_test("").set_negate(true); }

  // Each adds a list with commas to the filter. The error's message is the item that is wrong.
  Result<> add_jobs(std::string_view list);
  Result<> add_states(std::string_view list);

  // `begin` is told the cluster's name once the controller has taken the query. Rows are given as they arrive.
  Result<> fetch(const std::function<void(std::string_view cluster)>& begin,
                 const std::function<void(Cells)>& take_row) const;

 private:
  pb::Call call_;
};

void add_all(google::protobuf::RepeatedPtrField<std::string>& items, std::string_view list);

// Every state that Slurm has, with commas between.
std::string all_state_names();

// "slurm_load_jobs error: ...", for the failures that tools expect in those words. Returns the exit status.
int report_queue_error(Console& console, const Error& error, std::string_view function = "slurm_load_jobs");

}  // namespace sluice
