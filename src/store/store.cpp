#include "store/store.h"

#include <algorithm>

#include "base/limits.h"
#include "store/schema.h"

namespace sluice {
namespace {

Result<std::optional<std::string>> find_bytes(Database& database, const char* sql,
                                              std::initializer_list<Database::Value> values) {
  std::optional<std::string> found;
  TRY(database.run(sql, values, [&](const Row& row) -> Result<> {
    found = row.bytes(0);
    return {};
  }));
  return found;
}

}  // namespace

Result<Store> Store::open(const std::string& path) {
  TRY_ASSIGN(Database database, Database::open(path, Database::Access::kWrite));
  // The cache is small because writes touch few pages, and the kernel has the rest.
  TRY(database.run_script(
      "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512"));
  TRY(prepare_schema(database));
  // Nothing else writes, so only scrubbing can be kept waiting, by a reader. It had better try again later.
  TRY(database.run_script("PRAGMA busy_timeout = 10"));
  return Store{std::move(database)};
}

Result<StoredState> Store::load(Time ended_since) {
  StoredState state;
  TRY(database_.run(
      "SELECT key, job FROM runs WHERE key IN (SELECT key FROM runs INDEXED BY live_runs WHERE end_time IS NULL "
      "UNION ALL SELECT key FROM runs WHERE end_time >= ?) ORDER BY key",
      {epoch_seconds(ended_since)}, [&](const Row& row) -> Result<> {
        TRY_ASSIGN(state.jobs.emplace_back(), decode_job(row.number(0), row.bytes(1)));
        return {};
      }));
  TRY(database_.run("SELECT run, step FROM steps INDEXED BY live_steps WHERE is_live", {},
                    [&](const Row& row) -> Result<> {
                      TRY_ASSIGN(state.steps.emplace_back(), decode_step(row.number(0), row.bytes(1)));
                      return {};
                    }));
  TRY(database_.run("SELECT kind, key, value FROM records", {}, [&](const Row& row) -> Result<> {
    state.records[{static_cast<RecordKind>(row.number(0)), std::string{row.bytes(1)}}] = row.bytes(2);
    return {};
  }));
  TRY(database_.run("SELECT digest FROM contents", {}, [&](const Row& row) -> Result<> {
    state.content_digests.emplace_back(row.bytes(0));
    return {};
  }));
  return state;
}

Result<> Store::write_job(const Job& job) {
  // SQLite rewrites the index entries of every column that is set, changed or not.
  constexpr const char* kLive =
      "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET job = excluded.job";
  constexpr const char* kEnded =
      "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET job = excluded.job, end_time = "
      "excluded.end_time";
  const pb::JobRecord& record = job.record;
  const auto number_if = [](bool applies, std::int64_t number) { return applies ? Database::Value{number} : nullptr; };
  return database_.run(
      job.has_ended() ? kEnded : kLive,
      {row_key(key_of(job)), std::int64_t{job.owner->uid()},
       number_if(job.is_in_array() || record.has_het(),
                 raw(job.is_in_array() ? job.submission_id() : job.het_leader())),
       record.submit_time(), number_if(job.has_ended(), record.end_time()), to_stored(job).SerializeAsString()});
}

Result<> Store::write_receipts(std::span<const Receipt> receipts, Time now) {
  for (const Receipt& receipt : receipts) {
    TRY(database_.run(
        "INSERT INTO receipts (time, uid, key, reply) VALUES (?, ?, ?, ?)",
        {epoch_seconds(now), std::int64_t{receipt.uid}, static_cast<std::int64_t>(receipt.key), receipt.reply}));
  }
  if (receipts.empty() || std::exchange(receipts_pruned_, now) == now) return {};
  // Rows are in order of time, so this reads only those that go.
  return database_.run("DELETE FROM receipts WHERE rowid < (SELECT rowid FROM receipts WHERE time >= ? LIMIT 1)",
                       {epoch_seconds(now - 2 * kLongestRetry)});
}

Result<> Store::write(const Changes& changes, std::span<const Receipt> receipts, Time now) {
  return database_.in_transaction([&]() -> Result<> {
    for (const auto& [key, job] : changes.jobs) TRY(write_job(*job));
    for (const auto& [key, step] : changes.steps) {
      TRY(database_.run("REPLACE INTO steps VALUES (?, ?, ?, ?)",
                        {row_key(key.first), std::int64_t{key.second}, std::int64_t{step->has_end_time() ? 0 : 1},
                         step->SerializeAsString()}));
    }
    for (const auto& [key, value] : changes.records) {
      const std::int64_t kind = raw(key.first);
      TRY(value ? database_.run("REPLACE INTO records (kind, key, value) VALUES (?, ?, ?)", {kind, key.second, *value})
                : database_.run("DELETE FROM records WHERE kind = ? AND key = ?", {kind, key.second}));
    }
    for (const auto& [digest, bytes] : changes.contents) {
      needs_scrubbing_ = needs_scrubbing_ || !bytes;
      TRY(bytes ? database_.run("INSERT OR IGNORE INTO contents (digest, bytes) VALUES (?, ?)", {digest, *bytes})
                : database_.run("DELETE FROM contents WHERE digest = ?", {digest}));
    }
    return write_receipts(receipts, now);
  });
}

Result<> Store::scrub() {
  return database_.run("PRAGMA wal_checkpoint(TRUNCATE)", {}, [&](const Row& row) -> Result<> {
    const bool readers_kept_it_busy = row.number(0) != 0;
    needs_scrubbing_ = readers_kept_it_busy;
    return {};
  });
}

Result<std::optional<std::string>> find_content(Database& database, std::string_view digest) {
  return find_bytes(database, "SELECT bytes FROM contents WHERE digest = ?", {digest});
}

Result<std::optional<std::string>> find_receipt(Database& database, std::uint32_t uid, std::uint64_t key) {
  return find_bytes(database, "SELECT reply FROM receipts WHERE key = ? AND uid = ? ORDER BY rowid DESC LIMIT 1",
                    {static_cast<std::int64_t>(key), std::int64_t{uid}});
}

}  // namespace sluice
