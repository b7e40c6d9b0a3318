#include "model/row_maker.h"

#include <algorithm>

#include "base/text.h"

namespace sluice {
namespace {

// Small enough that the reader prints one part while the next is made.
constexpr std::size_t kPartBytes = 32 * 1024;

bool passes(const pb::FieldTest& test, const Value& value) {
  const auto equals = [&](std::string_view wish) { return equals_ignoring_case(wish, value.text); };
  const auto is_part = [&](std::string_view wish) { return value.text.contains(wish); };
  const bool holds = (!test.has_min() || value.number >= test.min()) &&
                     (!test.has_max() || value.number <= test.max()) &&
                     (test.any_of().empty() || std::ranges::any_of(test.any_of(), equals)) &&
                     std::ranges::all_of(test.parts(), is_part);
  return holds != test.negate();
}

}  // namespace

RowMaker::RowMaker(const pb::ListJobs& query, const ListingContext& context, const RowSink& sink)
    : view_{query, context}, sink_{&sink} {
  part_.set_cluster(context.cluster);
}

Result<RowMaker> RowMaker::compile(const pb::ListJobs& query, const ListingContext& context, const RowSink& sink) {
  if (std::max(query.fields_size(), query.tests_size()) > std::ssize(all_job_fields())) {
    return fail("a listing names more fields than jobs have");
  }
  RowMaker maker{query, context, sink};
  for (const std::string& name : query.fields()) {
    TRY_ASSIGN(const JobField* field, job_field(name));
    maker.readers_.push_back(field->read);
  }
  for (const pb::FieldTest& test : query.tests()) {
    TRY_ASSIGN(const JobField* field, job_field(test.field()));
    maker.tests_.push_back(field->read);
  }
  return maker;
}

bool RowMaker::passes_tests(const JobSnapshot& snapshot) {
  view_.move_to({&snapshot});
  return std::ranges::equal(view_.query().tests(), tests_, [&](const pb::FieldTest& test, JobField::Reader read) {
    return passes(test, read(view_));
  });
}

void RowMaker::append_cells(std::string& cells, const ListedRow& row) {
  view_.move_to(row);
  for (const JobField::Reader read : readers_) append_value(cells, read(view_));
}

bool RowMaker::send_if_full() {
  if (part().size() < kPartBytes) return true;
  if (!send()) return false;
  part().reserve(kPartBytes + (kPartBytes / 8));
  return true;
}

bool RowMaker::send() { return (*sink_)(std::exchange(part_, {})); }

}  // namespace sluice
