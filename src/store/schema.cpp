#include "store/schema.h"

#include <array>

namespace sluice {
namespace {

constexpr std::int64_t kApplicationId = 0x534C4345;  // "SLCE"

// Step N takes a store from format N to N + 1. A step that has been released never changes.
constexpr std::array kMigrations = {
    R"(
      CREATE TABLE runs (
        key INTEGER PRIMARY KEY,
        uid INTEGER NOT NULL,
        first_id INTEGER,  -- Of its array or heterogeneous job.
        submit_time INTEGER NOT NULL,
        end_time INTEGER,  -- NULL until it ends.
        job BLOB NOT NULL  -- A StoredJob. The other columns are copies from it, to search by.
      );
      CREATE INDEX live_runs ON runs (uid) WHERE end_time IS NULL;
      CREATE INDEX ended_runs ON runs (end_time, submit_time) WHERE end_time IS NOT NULL;
      CREATE INDEX ended_runs_by_user ON runs (uid, end_time, submit_time) WHERE end_time IS NOT NULL;
      CREATE INDEX runs_by_first_id ON runs (first_id) WHERE first_id IS NOT NULL;
      CREATE TABLE steps (
        run INTEGER,  -- A key of runs.
        number INTEGER,
        is_live INTEGER NOT NULL,
        step BLOB NOT NULL,  -- A Step.
        PRIMARY KEY (run, number)
      ) WITHOUT ROWID;
      CREATE INDEX live_steps ON steps (run, number) WHERE is_live;
      CREATE TABLE records (kind INTEGER, key BLOB, value BLOB NOT NULL, PRIMARY KEY (kind, key)) WITHOUT ROWID;
      CREATE TABLE contents (digest BLOB PRIMARY KEY, bytes BLOB NOT NULL);
      CREATE TABLE receipts (time INTEGER NOT NULL, uid INTEGER NOT NULL, key INTEGER NOT NULL, reply BLOB NOT NULL);
    )",
};

Result<std::int64_t> number_from(Database& database, const char* sql) {
  std::int64_t number = 0;
  TRY(database.run(sql, {}, [&](const Row& row) -> Result<> {
    number = row.number(0);
    return {};
  }));
  return number;
}

}  // namespace

Result<> prepare_schema(Database& database) {
  TRY_ASSIGN(const std::int64_t application, number_from(database, "PRAGMA application_id"));
  TRY_ASSIGN(const std::int64_t version, number_from(database, "PRAGMA user_version"));
  TRY_ASSIGN(const std::int64_t tables, number_from(database, "SELECT count(*) FROM sqlite_schema"));
  if ((tables > 0 && application != kApplicationId) || version < 0)
    return fail("the state file is a database of another program's");
  if (version > std::ssize(kMigrations)) {
    return fail("the state has format {}, and this release reads formats up to {}: run a newer Sluice", version,
                kMigrations.size());
  }
  TRY(database.run_script("PRAGMA journal_mode = WAL"));
  if (version == std::ssize(kMigrations)) return {};
  return database.in_transaction([&]() -> Result<> {
    for (auto step = static_cast<std::size_t>(version); step < kMigrations.size(); ++step)
      TRY(database.run_script(kMigrations.at(step)));
    return database.run_script(
        format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, kMigrations.size()).c_str());
  });
}

std::int64_t row_key(const RunKey& key) {
  const auto [id, round, run] = key;
  return std::int64_t{id} << kIdShift | std::int64_t{round & UINT16_MAX} << kRunNumberBits | run;
}

Result<pb::Step> decode_step(std::int64_t run, std::string_view bytes) {
  pb::Step step;
  if (!step.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || step.id().job() != run >> kIdShift) {
    return fail("the stored record of a step of job {} is damaged", run >> kIdShift);
  }
  return step;
}

Result<Job> decode_job(std::int64_t key, std::string_view bytes) {
  pb::StoredJob stored;
  if (!stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || stored.record().id() != key >> kIdShift) {
    return fail("the stored record of job {} is damaged", key >> kIdShift);
  }
  return from_stored(std::move(stored));
}

}  // namespace sluice
