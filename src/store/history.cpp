#include "store/history.h"

#include <algorithm>

#include "store/schema.h"

namespace sluice {

Result<HistoryCursor> HistoryCursor::open(Database& database, const pb::ListJobs& query) {
  HistoryCursor cursor{database};
  std::vector<std::int64_t>& keys = cursor.keys_;
  const pb::JobFilter& filter = query.filter();
  const std::int64_t from = query.history().from();
  const std::int64_t to = query.history().has_to() ? query.history().to() : epoch_seconds(kNever);
  const Database::Visit take = [&](const Row& row) -> Result<> {
    const bool is_wanted = filter.uids().empty() || filter.jobs().empty() ||
                           std::ranges::find(filter.uids(), row.number(1)) != filter.uids().end();
    if (is_wanted) keys.push_back(row.number(0));
    return {};
  };

  if (!filter.jobs().empty()) {
    for (const pb::JobRef& ref : filter.jobs()) {
      if (ref.id() >= INT32_MAX) continue;
      // The rest of a heterogeneous job is found by its first id.
      TRY(database.run(
          "SELECT key, uid FROM runs WHERE (key >= ?1 << 32 AND key < (?1 + 1) << 32 OR first_id = ?1 OR first_id IN "
          "(SELECT first_id FROM runs WHERE ?4 AND key >= ?1 << 32 AND key < (?1 + 1) << 32)) "
          "AND ifnull(end_time, ?2) >= ?2 AND submit_time <= ?3",
          {std::int64_t{ref.id()}, from, to, std::int64_t{query.history().whole_het_jobs() ? 1 : 0}}, take));
    }
  } else if (!filter.uids().empty()) {
    for (const std::int64_t uid : filter.uids()) {
      TRY(database.run(
          "SELECT key FROM runs WHERE uid = ?1 AND end_time >= ?2 AND submit_time <= ?3 UNION ALL "
          "SELECT key FROM runs INDEXED BY live_runs WHERE uid = ?1 AND end_time IS NULL AND submit_time <= ?3",
          {uid, from, to}, take));
    }
  } else {
    TRY(
        database.run("SELECT key FROM runs WHERE end_time >= ?1 AND submit_time <= ?2 UNION ALL "
                     "SELECT key FROM runs INDEXED BY live_runs WHERE end_time IS NULL AND submit_time <= ?2",
                     {from, to}, take));
  }

  // Of the keys that count as one, the highest stays: with every_run a key itself, otherwise all of an id.
  const int shift = query.history().every_run() ? 0 : kIdShift;
  std::ranges::sort(keys, std::greater{});
  keys.erase(std::ranges::unique(keys, {}, [&](std::int64_t key) { return key >> shift; }).begin(), keys.end());
  std::ranges::reverse(keys);
  return cursor;
}

Result<> HistoryCursor::read_page() {
  constexpr std::size_t kPageRows = 512;
  const std::size_t end = std::min(next_key_ + kPageRows, keys_.size());
  const Database::Visit take = [&](const Row& row) -> Result<> {
    TRY_ASSIGN(Job job, decode_job(row.number(0), row.bytes(1)));
    page_.push_back(std::make_shared<const Job>(std::move(job)));
    return {};
  };
  TRY(database_->run("BEGIN"));
  Result<> result;
  for (; result && next_key_ < end; ++next_key_)
    result = database_->run("SELECT key, job FROM runs WHERE key = ?", {keys_[next_key_]}, take);
  std::ranges::reverse(page_);
  TRY(database_->run("COMMIT"));
  return result;
}

Result<JobPtr> HistoryCursor::next() {
  if (page_.empty() && next_key_ < keys_.size()) TRY(read_page());
  if (page_.empty()) return nullptr;
  JobPtr job = std::move(page_.back());
  page_.pop_back();
  return job;
}

Result<std::vector<pb::Step>> HistoryCursor::steps(const Job& job, std::uint32_t first, std::uint32_t last) {
  const std::int64_t run = row_key(key_of(job));
  std::vector<pb::Step> page;
  TRY(database_->run("SELECT step FROM steps WHERE run = ? AND number BETWEEN ? AND ? ORDER BY number LIMIT 128",
                     {run, std::int64_t{first}, std::int64_t{last}}, [&](const Row& row) -> Result<> {
                       TRY_ASSIGN(page.emplace_back(), decode_step(run, row.bytes(0)));
                       return {};
                     }));
  return page;
}

}  // namespace sluice
