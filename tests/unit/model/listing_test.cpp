#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/text.h"
#include "model/job_fields.h"
#include "model/job_filter.h"
#include "model/job_listing.h"
#include "model/step.h"
#include "model/usage.h"

namespace sluice {
namespace {

using Lines = std::vector<std::string>;

constexpr std::uint32_t kOwner = 1000;
constexpr std::int64_t kNow = 1000;

// Submitted and eligible at 100.
pb::StoredJob waiting(std::uint32_t id) {
  pb::StoredJob job;
  job.mutable_owner()->set_uid(kOwner);
  job.mutable_request()->set_partitions("batch");
  job.mutable_record()->set_id(id);
  job.mutable_record()->set_submit_time(100);
  job.mutable_record()->set_eligible_time(100);
  return job;
}

// Ran from 200 to 300.
pb::StoredJob ended(std::uint32_t id, pb::JobState state = pb::JOB_COMPLETED, const std::string& node = "n1") {
  pb::StoredJob job = waiting(id);
  pb::JobRecord& record = *job.mutable_record();
  record.set_state(state);
  record.set_end_time(300);
  record.mutable_run()->set_start_time(200);
  record.mutable_run()->set_node_list(node);
  record.mutable_run()->add_shares()->set_node(node);
  record.mutable_run()->mutable_outcome()->set_kind(pb::Outcome::EXITED);
  return job;
}

pb::StoredJob task(std::uint32_t id, std::uint32_t array, std::uint32_t index) {
  pb::StoredJob job = ended(id);
  job.mutable_record()->set_array_id(array);
  job.mutable_record()->set_array_index(index);
  return job;
}

pb::StoredJob range(std::uint32_t id, std::string_view indices) {
  pb::StoredJob job = waiting(id);
  job.mutable_record()->set_array_id(id);
  *job.mutable_record()->mutable_array_indices() = pack(IndexSet::parse(indices, 1'000'000).value());
  return job;
}

class Listing {
 public:
  explicit Listing(std::string_view fields) {
    for (const std::string_view field : split(fields)) query.add_fields(std::string{field});
  }

  Listing& sort(const std::string& field, bool descending = false) {
    query.add_sort()->set_field(field);
    query.mutable_sort()->rbegin()->set_descending(descending);
    return *this;
  }

  Listing& name(std::string_view job) {
    *query.mutable_filter()->add_jobs() = parse_job_ref(job).value();
    return *this;
  }

  Listing& during(std::int64_t from, std::int64_t to) {
    query.mutable_history()->set_from(from);
    query.mutable_history()->set_to(to);
    return *this;
  }

  pb::Step& add_step(pb::StoredJob& job, std::uint32_t number) {
    query.mutable_history()->set_steps(true);
    job.mutable_record()->mutable_run()->set_steps_begun(number + 1);
    pb::Step& step = steps[{job.record().id(), number}];
    step.mutable_id()->set_step(number);
    return step;
  }

  // A line for each row, with spaces between its cells.
  Lines of(const std::vector<pb::StoredJob>& stored) {
    std::vector<JobSnapshot> jobs;
    for (const pb::StoredJob& job : stored) jobs.push_back({std::make_shared<const Job>(from_stored(job))});
    Lines lines;
    const RowSink sink = [&](const pb::Rows& rows) {
      ++parts;
      for (std::string_view cells = rows.cells(); !cells.empty();) lines.push_back(take_line(cells));
      return parts < parts_wanted;
    };
    auto next = jobs.begin();
    const auto one_step = [&](const Job& job, std::uint32_t first, std::uint32_t last) {
      const auto found = steps.lower_bound({job.record.id(), first});
      const bool is_asked_for = found != steps.end() && found->first <= std::pair{job.record.id(), last};
      return is_asked_for ? std::vector{found->second} : std::vector<pb::Step>{};
    };
    const HistorySource source{[&] { return next != jobs.end() ? next++->job : nullptr; }, one_step};
    const Result<> listed =
        query.has_history() ? list_history(query, context, source, sink) : list_queue(query, context, jobs, sink);
    return listed ? lines : Lines{listed.error().message};
  }

  pb::ListJobs query;
  ListingContext context{.now = to_time(kNow), .viewer_uid = kOwner};
  std::map<std::pair<std::uint32_t, std::uint32_t>, pb::Step> steps;
  int parts = 0;
  int parts_wanted = 1000;

 private:
  std::string take_line(std::string_view& cells) const {
    Lines texts;
    for (Value value; std::ssize(texts) < query.fields_size();) {
      if (!take_value(cells, value)) throw std::runtime_error{"a part ends within a row"};
      texts.push_back(value.is_absent() ? "-"
                      : value.is_text() ? std::string{value.text}
                                        : std::to_string(value.number));
    }
    return join(texts, " ");
  }
};

TEST(Cells, GiveBackWhatWasPutInAndNoPartOfIt) {
  EXPECT_TRUE(rc::check([](std::int64_t number, const std::string& text) {
    for (const Value& value : {Value{Value::Kind::kTime, number}, Value{Value::Kind::kText, 0, text}, Value{}}) {
      std::string cell;
      append_value(cell, value);
      Value taken;
      std::string_view cut = std::string_view{cell}.substr(0, cell.size() - 1);
      RC_ASSERT(!take_value(cut, taken));
      std::string_view whole = cell;
      RC_ASSERT(take_value(whole, taken) && whole.empty() && taken == value);
    }
  }));
}

TEST(Fields, NoNameOrLetterMeansTwoThings) {
  std::set<std::string> seen;
  const auto expect_new = [&](std::string_view table, std::string_view name) {
    EXPECT_TRUE(name.empty() || seen.insert(format("{} {}", table, name)).second) << table << ' ' << name;
  };
  for (const JobField* field : all_job_fields()) {
    expect_new("field", field->name);
    expect_new("sacct", to_lower(field->sacct.name));
    for (const bool of_steps : {false, true}) {
      if (!covers(field->squeue.scope, of_steps)) continue;
      expect_new(of_steps ? "steps" : "jobs", to_lower(field->squeue.name));
      expect_new(of_steps ? "steps %" : "jobs %", {&field->squeue.letter, field->squeue.letter != 0 ? 1U : 0U});
    }
  }
}

TEST(Fields, AnUnknownOneIsRefused) { EXPECT_EQ(Listing{"Colour"}.of({}), Lines{"jobs have no field 'Colour'"}); }

TEST(JobRefs, TakeWhatSqueuePrintsAndRefuseTheRest) {
  EXPECT_EQ(unpack(parse_job_ref("12_[4-9%2]").value().indices()).to_string(), "4-9");
  EXPECT_EQ(parse_job_ref("12_3.batch").value().step(), "batch");
  EXPECT_TRUE(parse_job_ref("12_*").value().indices().empty());
  for (const char* text :
       {"", "0", "-1", "12_", "12_x", "12.", "12.x", "12+", "12+1_2", "12_1+2", "12 ", "99999999999"}) {
    EXPECT_FALSE(parse_job_ref(text)) << text;
  }
}

TEST(Queue, IsSortedAsAPlainSortWouldDoIt) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::uint8_t, std::int8_t>>& seeds) {
    std::vector<pb::StoredJob> jobs;
    std::vector<std::tuple<std::string, int, int>> keys;
    for (const auto& [name, nice] : seeds) {
      pb::Terms& terms = *jobs.emplace_back(waiting(jobs.size() + 1)).mutable_record()->mutable_terms();
      terms.set_name(std::to_string(name % 12));
      terms.set_nice(nice % 3);
      keys.emplace_back(terms.name(), -terms.nice(), -std::ssize(jobs));
    }
    std::ranges::sort(keys);
    Lines expected;
    for (const auto& key : keys) expected.push_back(std::to_string(-std::get<2>(key)));
    RC_ASSERT(Listing{"JobId"}.sort("JobName").sort("Nice", true).of(jobs) == expected);
  }));
}

TEST(Queue, ShowsEqualPrioritiesInTheOrderThatTheyWillStart) {
  EXPECT_EQ(Listing{"Label"}.sort("Priority", true).of({waiting(9), range(7, "1-3"), waiting(8)}),
            (Lines{"7_[1-3]", "8", "9"}));
}

TEST(Queue, SortsNodesByTheirNumbers) {
  const auto on = [](std::uint32_t id, const char* nodes) { return ended(id, pb::JOB_COMPLETED, nodes); };
  EXPECT_EQ(Listing{"NodeList"}.sort("NodeList").of({on(1, "n10"), on(2, "n9"), on(3, "n[2-3]")}),
            (Lines{"n[2-3]", "n9", "n10"}));
}

TEST(Queue, ComesInPartsAndStopsWhenTheReaderGoes) {
  Listing listing{"Label"};
  listing.query.set_expand_arrays(true);
  const Lines lines = listing.of({range(7, "1-20000")});
  ASSERT_EQ(lines.size(), 20000U);
  EXPECT_EQ(lines.back(), "7_20000");
  EXPECT_GT(listing.parts, 2);

  listing.parts = 0;
  listing.parts_wanted = 1;
  listing.of({range(7, "1-20000")});
  EXPECT_EQ(listing.parts, 1);
}

TEST(Queue, KeepsTheSubmitLineFromOthersEvenWhenTheySortOrTestByIt) {
  std::vector<pb::StoredJob> jobs{waiting(1), waiting(2)};
  for (pb::StoredJob& job : jobs) {
    pb::Details details;
    details.set_submit_line(format("secret{}", job.record().id()));
    job.set_details(details.SerializeAsString());
  }
  Listing listing{"JobId,SubmitLine"};
  EXPECT_EQ(listing.sort("SubmitLine").of(jobs), (Lines{"1 secret1", "2 secret2"}));
  listing.context.viewer_uid = kOwner + 1;
  EXPECT_EQ(listing.of(jobs), (Lines{"2 -", "1 -"}));

  pb::FieldTest& test = *listing.query.add_tests();
  test.set_field("SubmitLine");
  test.add_parts("secret1");
  EXPECT_EQ(listing.of(jobs), Lines{});
  listing.context.viewer_is_administrator = true;
  EXPECT_EQ(listing.of(jobs), Lines{"1 secret1"});
}

TEST(History, KeepsAnArraysTasksTogetherAndInOrder) {
  EXPECT_EQ(Listing{"Label"}.during(0, kNow).of({task(5, 5, 3), ended(6), task(7, 5, 1), task(8, 5, 2)}),
            (Lines{"5_1", "5_2", "5_3", "6"}));
}

TEST(History, CutsARangeToTheTasksThatAreNamed) {
  const std::vector jobs{range(5, "3-9"), task(6, 5, 1), task(7, 5, 2)};
  EXPECT_EQ(Listing{"Label"}.during(0, kNow).name("5_[2-4]").name("5_9").of(jobs), (Lines{"5_2", "5_[3-4,9]"}));
  EXPECT_EQ(Listing{"Label"}.during(0, kNow).name("5_4").name("6").of(jobs), (Lines{"5_1", "5_4"}));
}

TEST(History, FindsAJobInEachStateOnlyWhileItWasInIt) {
  const auto states_during = [](std::int64_t from, std::int64_t to) {
    std::vector<pb::JobState> states{pb::JOB_PENDING, pb::JOB_RUNNING, pb::JOB_COMPLETED, pb::JOB_FAILED};
    std::erase_if(states, [&](pb::JobState state) {
      Listing listing{"JobId"};
      listing.query.mutable_filter()->add_states(state);
      return listing.during(from, to).of({ended(1)}).empty();
    });
    return states;
  };
  EXPECT_TRUE(states_during(0, 99).empty());
  EXPECT_EQ(states_during(150, 160), std::vector{pb::JOB_PENDING});
  EXPECT_EQ(states_during(200, 200), std::vector{pb::JOB_RUNNING});
  EXPECT_EQ(states_during(250, 400), (std::vector{pb::JOB_RUNNING, pb::JOB_COMPLETED}));
  EXPECT_TRUE(states_during(301, 400).empty());
}

TEST(History, TruncatesToThePeriod) {
  Listing listing{"StartTime,EndTime,RunTime,JobState"};
  listing.query.mutable_history()->set_truncate(true);
  EXPECT_EQ(listing.during(220, 250).of({ended(1)}), Lines{"220 250 30 RUNNING"});
  EXPECT_EQ(listing.during(220, 900).of({ended(1)}), Lines{"220 300 80 COMPLETED"});
}

TEST(History, ShowsTheSignalThatStoppedAJobOnItsStepAlone) {
  pb::StoredJob job = ended(1, pb::JOB_TIMEOUT);
  pb::Outcome& outcome = *job.mutable_record()->mutable_run()->mutable_outcome();
  outcome.set_kind(pb::Outcome::TIMED_OUT);
  outcome.set_signal(15);
  Listing listing{"Label,JobState,ExitCode"};
  listing.query.mutable_history()->set_steps(true);
  EXPECT_EQ(listing.of({job}), (Lines{"1 TIMEOUT 0", "1.batch CANCELLED 15"}));
}

TEST(History, ShowsTheStepsThatAreNamedAndNeverTheUnlisted) {
  Listing listing{"Label"};
  pb::StoredJob job = ended(1);
  for (const std::uint32_t number : {0U, 1U, 2U, kFirstUnlistedStep}) listing.add_step(job, number);
  EXPECT_EQ(listing.of({job}), (Lines{"1", "1.batch", "1.0", "1.1", "1.2"}));
  EXPECT_EQ(listing.name("1.2").name("1.0").name("1.2").name("1.2147483648").of({job}), (Lines{"1.0", "1.2"}));

  job.mutable_record()->mutable_terms()->set_ends_with(pb::Terms::FIRST_STEP);
  EXPECT_EQ(listing.name("1").of({job}), (Lines{"1", "1.0", "1.1", "1.2"}));
}

TEST(History, KeepsAJobWithItsStepsWhenTheyOverflowABatch) {
  Listing listing{"Label,JobName"};
  std::vector jobs{ended(6), task(7, 5, 2), task(8, 5, 1)};
  for (std::uint32_t number = 0; number < 3; ++number)
    listing.add_step(jobs[1], number).mutable_name()->resize(9 << 20);
  Lines labels;
  for (const std::string& line : listing.of(jobs)) labels.emplace_back(split_once(line, ' ').before);
  EXPECT_EQ(labels, (Lines{"6", "6.batch", "5_2", "5_2.batch", "5_2.0", "5_2.1", "5_2.2", "5_1", "5_1.batch"}));
}

TEST(History, SumsAJobsCpuTimeAndSpreadsAStepsMemory) {
  Listing listing{"Label,TotalCPU,AveRSS,MaxRSSNode,TRESUsageInMaxTask"};
  pb::StoredJob job = ended(1);
  pb::Step& step = listing.add_step(job, 0);
  step.set_end_time(300);
  pb::Usage& usage = *step.mutable_outcome()->mutable_usage();
  usage.set_tasks(2);
  usage.set_user_microseconds(40);
  add_to_spread(*usage.mutable_peak_resident_bytes(), 100, 0, "n1");
  add_to_spread(*usage.mutable_peak_resident_bytes(), 300, 1, "n2");
  pb::Run& run = *job.mutable_record()->mutable_run();
  *run.mutable_steps_outcome() = step.outcome();
  run.mutable_outcome()->mutable_usage()->set_system_microseconds(2);
  EXPECT_EQ(listing.of({job}), (Lines{"1 42 200 n2 mem=1", "1.batch 2 - - -", "1.0 40 200 n2 mem=1"}));
}

TEST(History, TakesTheFirstIdOfAHeterogeneousJobForAllOfIt) {
  std::vector jobs{ended(5), ended(6), ended(7)};
  for (pb::StoredJob& job : jobs) {
    job.mutable_record()->mutable_het()->set_size(3);
    job.mutable_record()->mutable_het()->set_offset(job.record().id() - 5);
  }
  const auto named = [&](std::string_view name, std::optional<bool> whole = {}) {
    Listing listing{"Label"};
    if (whole) listing.query.mutable_history()->set_whole_het_jobs(*whole);
    return join(listing.during(0, kNow).name(name).of(jobs));
  };
  EXPECT_EQ(named("5"), "5+0,5+1,5+2");
  EXPECT_EQ(named("5+0"), "5+0");
  EXPECT_EQ(named("5+2"), "5+2");
  EXPECT_EQ(named("6"), "5+1");
  EXPECT_EQ(named("6+1"), "");
  EXPECT_EQ(named("6", true), "5+0,5+1,5+2");
  EXPECT_EQ(named("5", false), "5+0");
}

}  // namespace
}  // namespace sluice
