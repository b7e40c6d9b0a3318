#include <algorithm>

#include "base/limits.h"
#include "model/job_filter.h"
#include "model/job_listing.h"
#include "model/listed_steps.h"
#include "model/row_maker.h"
#include "model/step.h"

namespace sluice {
namespace {

// What a query asks about. It takes in both its ends, as sacct's users expect.
class Period {
 public:
  explicit Period(const pb::HistoryQuery& query)
      : from_{query.from()}, to_{query.has_to() ? query.to() : epoch_seconds(kNever)} {}

  [[nodiscard]] bool saw_state(const Job& job, pb::JobState state) const {
    const pb::JobRecord& record = job.record;
    const pb::Run& run = record.run();
    switch (state) {
      case pb::JOB_PENDING:
        return record.has_eligible_time() &&
               meets(record.eligible_time(), record.has_run() ? run.start_time() : end_of(job));
      case pb::JOB_RUNNING: return record.has_run() && meets(run.start_time(), end_of(job));
      case pb::JOB_SUSPENDED: return run.has_suspended_since() && meets(run.suspended_since(), end_of(job));
      default: return record.state() == state && record.end_time() >= from_ && record.end_time() <= to_;
    }
  }

  // A job counts from when it could have started, or if it was asked for by its id, from its submission.
  [[nodiscard]] bool saw(const Job& job, bool is_named) const {
    const pb::JobRecord& record = job.record;
    if (end_of(job) < from_) return false;
    return is_named ? record.submit_time() <= to_ : record.has_eligible_time() && record.eligible_time() <= to_;
  }

 private:
  static std::int64_t end_of(const Job& job) { return job.has_ended() ? job.record.end_time() : epoch_seconds(kNever); }

  // At a single moment, a job is in the state that it entered in that second, and not in the one that it left.
  [[nodiscard]] bool meets(std::int64_t begin, std::int64_t end) const {
    return begin <= to_ && (from_ == to_ ? end > from_ : end >= from_);
  }

  std::int64_t from_;
  std::int64_t to_;
};

// Rows arrive in order of id, and are shown with each array's tasks together and in order of index. So that memory
// stays bounded, that holds only within a batch.
class Batch {
 public:
  explicit Batch(RowMaker& maker) : maker_{&maker} {}

  // The rows up to the next call are this job's, and stay together.
  void begin_job(const ListedRow& row) {
    place_ = maker_->view(row).place();
    job_begins_ = entries_.size();
  }

  void add(const ListedRow& row) {
    const std::size_t begin = cells_.size();
    maker_->append_cells(cells_, row);
    entries_.push_back({place_, begin, cells_.size() - begin});
    if (cells_.size() < 16 * kMebibyte) return;
    // The job ends this batch, and the rest of it opens the next.
    for (Entry& entry : std::span{entries_}.subspan(std::exchange(job_begins_, 0))) entry.place = INT64_MAX;
    place_ = INT64_MIN;
    send();
  }

  void send() {
    std::ranges::stable_sort(entries_, {}, &Entry::place);
    is_read_ = is_read_ && std::ranges::all_of(entries_, [&](const Entry& entry) {
                 maker_->part().append(cells_, entry.begin, entry.size);
                 return maker_->send_if_full();
               });
    entries_.clear();
    cells_.clear();
  }

  // False once the reader has gone.
  [[nodiscard]] bool is_read() const { return is_read_; }

 private:
  struct Entry {
    std::int64_t place;
    std::size_t begin, size;
  };
  RowMaker* maker_;
  std::string cells_;
  std::vector<Entry> entries_;
  std::int64_t place_ = 0;
  std::size_t job_begins_ = 0;
  bool is_read_ = true;
};

Result<> add_steps(Batch& batch, const HistorySource& source, ListedRow row, std::uint32_t first, std::uint32_t last) {
  last = std::min(last, kFirstUnlistedStep - 1);
  while (first <= last && batch.is_read()) {
    TRY_ASSIGN(const std::vector<pb::Step> page, source.steps(*row.snapshot->job, first, last));
    if (page.empty()) break;
    for (const pb::Step& step : page) {
      row.step = &step;
      batch.add(row);
    }
    first = page.back().id().step() + 1;
  }
  return {};
}

Result<> add_chosen_steps(Batch& batch, const HistorySource& source, const ListedRow& row, const Choice& choice) {
  if (choice.job->record.run().steps_begun() == 0) return {};
  if (choice.itself) return add_steps(batch, source, row, 0, UINT32_MAX);
  for (const std::uint32_t number : choice.steps) TRY(add_steps(batch, source, row, number, number));
  return {};
}

bool is_in_period(const Job& job, const pb::ListJobs& query) {
  const Period period{query.history()};
  const pb::JobFilter& filter = query.filter();
  if (filter.states().empty()) return period.saw(job, !filter.jobs().empty());
  return std::ranges::any_of(filter.states(),
                             [&](int state) { return period.saw_state(job, static_cast<pb::JobState>(state)); });
}

// History keeps why a job waits, and not why it ended.
pb::Reason reason_to_wait(const Job& job) {
  if (!job.is_pending()) return pb::REASON_NONE;
  return job.is_held() ? job.record.hold() : job.record.reason();
}

}  // namespace

Result<> list_history(const pb::ListJobs& query, const ListingContext& context, const HistorySource& source,
                      const RowSink& sink) {
  TRY_ASSIGN(RowMaker maker, RowMaker::compile(query, context, sink));
  TRY_ASSIGN(const JobMatcher matcher, JobMatcher::compile(query.filter()));
  const NamedJobs named{query};
  Batch batch{maker};
  pb::Step batch_step;
  Result<> result;
  while (result && batch.is_read()) {
    TRY_ASSIGN(JobPtr job, source.next_job());
    if (job == nullptr) break;
    if (!is_in_period(*job, query) || !matcher.matches(*job)) continue;
    const Choice choice = named.choose(std::move(job));
    maker.for_each_row({choice.job, reason_to_wait(*choice.job)}, [&](ListedRow row) {
      batch.begin_job(row);
      if (choice.itself) batch.add(row);
      if (!query.history().steps() || choice.job->record.run().shares().empty()) return;
      if (choice.batch_step && choice.job->has_script()) {
        describe_batch_step(*choice.job, batch_step);
        row.step = &batch_step;
        batch.add(row);
      }
      result = add_chosen_steps(batch, source, row, choice);
    });
  }
  TRY(std::move(result));
  batch.send();
  if (batch.is_read()) maker.send();
  return {};
}

}  // namespace sluice
