#include "commands/listing/job_query.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/text.h"
#include "commands/job_list.h"
#include "model/job_filter.h"
#include "model/job_words.h"
#include "model/messages.h"
#include "wire/client.h"

namespace sluice {
namespace {

constexpr std::uint32_t kDefaultIndicesBytes = 64;

// Slurm's states that no job of Sluice's is ever in. Scripts name them in lists of states.
struct VacantState {
  std::string_view name, code;
};
constexpr auto kVacantStates = std::to_array<VacantState>({
    {"CONFIGURING", "CF"},
    {"RESIZING", "RS"},
    {"RESV_DEL_HOLD", "RD"},
    {"REQUEUE_FED", "RF"},
    {"REQUEUE_HOLD", "RH"},
    {"REVOKED", "RV"},
    {"SIGNALING", "SI"},

    {"STAGE_OUT", "SO"},
    {"STOPPED", "ST"},
});

bool is_vacant_state(std::string_view word) {
  return std::ranges::any_of(kVacantStates, [&](const VacantState& state) {
    return equals_ignoring_case(word, state.name) || equals_ignoring_case(word, state.code);
  });
}

// So that 12_2,12_4 lists as 12_[2,4]. No indices means all of them.
void merge(pb::JobRef& into, const pb::JobRef& more) {
  if (into.indices().empty() || more.indices().empty()) {
    into.clear_indices();
    return;
  }
  IndexSet indices = unpack(into.indices());
  unpack(more.indices()).for_each([&](std::uint32_t index) { indices.insert(index); });
  *into.mutable_indices() = pack(indices);
}

}  // namespace

JobQuery::JobQuery() {
  const auto asked = parse_number<std::uint32_t>(environment_variable("SLURM_BITSTR_LEN").value_or(""));
  message().set_max_indices_bytes(asked.value_or(kDefaultIndicesBytes));
  filter().set_names_in_any_case(true);
}

std::size_t JobQuery::want(std::string_view field) {
  const auto& fields = message().fields();
  const auto place = std::ranges::find(fields, field) - fields.begin();
  if (place == fields.size()) message().add_fields(std::string{field});
  return static_cast<std::size_t>(place);
}

void JobQuery::sort_by(std::string_view field, bool descending) {
  pb::ListJobs::SortKey& key = *message().add_sort();
  key.set_field(std::string{field});
  key.set_descending(descending);
}

pb::FieldTest& JobQuery::add_test(std::string_view field) {
  pb::FieldTest& test = *message().add_tests();
  test.set_field(std::string{field});
  return test;
}

Result<> JobQuery::add_jobs(std::string_view list) {
  std::unordered_map<std::uint32_t, int> places;
  for (const std::string_view item : split_job_list(list)) {
    std::optional<pb::JobRef> ref = parse_job_ref(item);
    if (!ref) return refuse(item);
    if (!ref->has_step() && !ref->has_het_offset()) {
      const auto [known, is_new] = places.emplace(ref->id(), filter().jobs_size());
      if (!is_new) {
        merge(*filter().mutable_jobs(known->second), *ref);
        continue;
      }
    }
    *filter().add_jobs() = std::move(*ref);
  }
  return {};
}

Result<> JobQuery::add_states(std::string_view list) {
  const std::vector<std::string_view> words = split(list, ", ");
  for (const std::string_view word : words) {
    if (equals_ignoring_case(word, "all")) {
      for (int state = 0; state < pb::JobState_ARRAYSIZE; ++state)
        filter().add_states(static_cast<pb::JobState>(state));
    } else if (const auto state = parse_job_state(word)) {
      filter().add_states(*state);
    } else if (!is_vacant_state(word)) {
      return refuse(word);
    }
  }
  // A filter with no states would take any job, and these words take none.
  if (!words.empty() && filter().states().empty()) take_nothing();
  return {};
}

Result<> JobQuery::fetch(const std::function<void(std::string_view cluster)>& begin,
                         const std::function<void(Cells)>& take_row) const {
  std::vector<Value> row(static_cast<std::size_t>(call_.list_jobs().fields_size()));
  bool is_first = true;
  return call_controller(call_, [&](pb::Reply& part) -> Result<> {
    if (std::exchange(is_first, false)) begin(part.rows().cluster());
    for (std::string_view cells = part.rows().cells(); !cells.empty();) {
      if (row.empty() || !std::ranges::all_of(row, [&](Value& value) { return take_value(cells, value); })) {
        return fail("the controller sent a listing that this version of the command cannot read");
      }
      take_row(row);
    }
    return {};
  });
}

void add_all(google::protobuf::RepeatedPtrField<std::string>& items, std::string_view list) {
  for (const std::string_view item : split(list)) items.Add(std::string{item});
}

std::string all_state_names() {
  std::vector<std::string_view> names;
  for (int state = 0; state < pb::JobState_ARRAYSIZE; ++state) {
    names.push_back(state_name(static_cast<pb::JobState>(state)));
  }
  for (const VacantState& state : kVacantStates) names.push_back(state.name);
  return join(names);
}

int report_queue_error(Console& console, const Error& error, std::string_view function) {
  constexpr std::array kOfLoading{message::kBadJobId, message::kNoController, message::kTimedOut};
  if (std::ranges::count(kOfLoading, error.message) == 0) return console.error(error);
  if (!error.hint.empty()) console.hint(error.hint);
  console.complain(format("{} error: {}", function, error.message));
  return 1;
}

}  // namespace sluice
