#include <algorithm>
#include <unordered_map>

#include "base/limits.h"
#include "model/job_filter.h"
#include "model/job_listing.h"
#include "model/row_maker.h"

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

// The part of a job that a query names.
struct Choice {
  JobPtr job;  // A range of tasks may have been cut.
  bool itself = false;
  bool batch_step = false;
};

class NamedJobs {
 public:
  explicit NamedJobs(const pb::JobFilter& filter) {
    for (const pb::JobRef& ref : filter.jobs()) refs_[ref.id()].push_back({&ref, unpack(ref.indices())});
  }

  [[nodiscard]] Choice choose(JobPtr job) const {
    if (refs_.empty()) return {std::move(job), true, true};
    Choice choice;
    IndexSet unnamed = job->task_range();
    const auto consider = [&](std::uint32_t id) {
      const auto found = refs_.find(id);
      if (found == refs_.end()) return;
      for (const auto& [ref, indices] : found->second) {
        if (!indices.empty() && (id != job->record.array_id() || !has_one_of(*job, indices))) continue;
        unnamed = indices.empty() ? IndexSet{} : unnamed.difference(indices);
        choice.itself |= !ref->has_step();
        choice.batch_step |= !ref->has_step() || ref->step() == "batch";
      }
    };
    consider(job->record.id());
    if (job->is_in_array()) consider(job->record.array_id());
    choice.job = choice.itself && !unnamed.empty() ? without(*job, unnamed) : std::move(job);
    return choice;
  }

 private:
  static bool has_one_of(const Job& job, const IndexSet& indices) {
    if (job.is_task_range()) return !indices.intersection(job.task_range()).empty();
    return indices.contains(job.record.array_index());
  }

  static JobPtr without(Job range, const IndexSet& tasks) {
    range.stand_for(range.task_range().difference(tasks));
    return std::make_shared<const Job>(std::move(range));
  }

  std::unordered_map<std::uint32_t, std::vector<std::pair<const pb::JobRef*, IndexSet>>> refs_;
};

// Rows arrive in order of id, and are shown with each array's tasks together and in order of index. So that memory
// stays bounded, that holds only within a batch.
class Batch {
 public:
  void add(RowMaker& maker, const Row& row) {
    const std::size_t begin = cells_.size();
    maker.append_cells(cells_, row);
    entries_.push_back({maker.view(row).place(), begin, cells_.size() - begin});
  }

  [[nodiscard]] bool is_full() const { return cells_.size() >= 16 * kMebibyte; }

  // False if the reader has gone.
  bool send(RowMaker& maker) {
    std::ranges::stable_sort(entries_, {}, &Entry::place);
    const bool sent = std::ranges::all_of(entries_, [&](const Entry& entry) {
      maker.part().append(cells_, entry.begin, entry.size);
      return maker.send_if_full();
    });
    entries_.clear();
    cells_.clear();
    return sent;
  }

 private:
  struct Entry {
    std::int64_t place;
    std::size_t begin, size;
  };
  std::string cells_;
  std::vector<Entry> entries_;
};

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
  const NamedJobs named{query.filter()};
  Batch batch;
  bool is_read = true;
  while (is_read) {
    TRY_ASSIGN(JobPtr job, source());
    if (job == nullptr) break;
    if (!is_in_period(*job, query) || !matcher.matches(*job)) continue;
    const Choice choice = named.choose(std::move(job));
    const bool with_step = choice.batch_step && query.history().steps() && !choice.job->record.run().shares().empty();
    maker.for_each_row({choice.job, reason_to_wait(*choice.job)}, [&](Row row) {
      if (choice.itself) batch.add(maker, row);
      row.is_step = true;
      if (with_step) batch.add(maker, row);
      if (batch.is_full()) is_read = batch.send(maker);
    });
  }
  if (is_read && batch.send(maker)) maker.send();
  return {};
}

}  // namespace sluice
