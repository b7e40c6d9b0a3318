#include "store/database.h"

#include <sqlite3.h>

#include <cerrno>
#include <cstring>

namespace sluice {

std::int64_t Row::number(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Row::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Database::Closer::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
void Database::Closer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Result<Database> Database::open(const std::string& path, Access access) {
  constexpr int kBusyMilliseconds = 2000;
  const int flags = access == Access::kWrite ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  // Counting its memory costs SQLite a lock at every allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(path.c_str(), &connection, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  Database database;
  database.path_ = path;
  database.connection_.reset(connection);
  if (code != SQLITE_OK) return database.failure();
  sqlite3_busy_timeout(connection, kBusyMilliseconds);
  return database;
}

Failure Database::failure() const {
  const int code = sqlite3_errcode(connection_.get());
  const int cause = code == SQLITE_FULL ? ENOSPC : code == SQLITE_IOERR ? sqlite3_system_errno(connection_.get()) : 0;
  const std::string_view message = sqlite3_errmsg(connection_.get());
  if (cause == 0) return fail("{}: {}", path_, message);
  return fail("{}: {} ({})", path_, message, strerrordesc_np(cause));
}

Result<> Database::run(const char* sql, std::initializer_list<Value> values, const Visit& visit) {
  auto& prepared = statements_[sql];
  if (!prepared) {
    sqlite3_stmt* fresh = nullptr;
    if (sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &fresh, nullptr) != SQLITE_OK)
      return failure();
    prepared.reset(fresh);
  }
  sqlite3_stmt* const statement = prepared.get();
  int position = 0;
  for (const Value& value : values) {
    ++position;
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
      sqlite3_bind_int64(statement, position, *number);
    } else if (const auto* bytes = std::get_if<std::string_view>(&value)) {
      // A null pointer would bind NULL.
      sqlite3_bind_blob64(statement, position, bytes->empty() ? "" : bytes->data(), bytes->size(), SQLITE_STATIC);
    }
  }

  Result<> result;
  for (int code = 0; result && (code = sqlite3_step(statement)) != SQLITE_DONE;) {
    if (code != SQLITE_ROW) {
      result = failure();
    } else if (visit) {
      result = visit(Row{statement});
    }
  }
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
  return result;
}

Result<> Database::run_script(const char* sql) {
  if (sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr) != SQLITE_OK) return failure();
  return {};
}

Result<> Database::in_transaction(const std::function<Result<>()>& work) {
  TRY(run("BEGIN IMMEDIATE"));
  Result<> result = work();
  if (result) result = run("COMMIT");
  // After some errors SQLite has rolled back by itself.
  if (!result && sqlite3_get_autocommit(connection_.get()) == 0) static_cast<void>(run("ROLLBACK"));
  return result;
}

}  // namespace sluice
