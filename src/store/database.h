// A thin wrapper round one SQLite connection. Use it from one thread at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>

#include "base/result.h"

struct sqlite3;
struct sqlite3_stmt;

namespace sluice {

// Valid only while it is being visited.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_{statement} {}
  [[nodiscard]] std::int64_t number(int column) const;
  [[nodiscard]] std::string_view bytes(int column) const;

 private:
  sqlite3_stmt* statement_;
};

class Database {
 public:
  enum class Access : std::uint8_t { kRead, kWrite };
  static Result<Database> open(const std::string& path, Access access);

  using Value = std::variant<std::nullptr_t, std::int64_t, std::string_view>;
  using Visit = std::function<Result<>(const Row&)>;

  // One statement, which must be a literal: it is prepared once, and known again by its address.
  Result<> run(const char* sql, std::initializer_list<Value> values = {}, const Visit& visit = {});
  Result<> run_script(const char* sql);

  // Rolls back if the work or the commit fails.
  Result<> in_transaction(const std::function<Result<>()>& work);

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  [[nodiscard]] Failure failure() const;

  std::string path_;
  std::unique_ptr<sqlite3, Closer> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Closer>> statements_;
};

}  // namespace sluice
