// Live state and history, in one SQLite file. What `write` has returned from survives a crash or a power cut.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/cluster.h"
#include "store/database.h"

namespace sluice {

// The answer to a call that changed something, kept for as long as the call may be repeated.
struct Receipt {
  std::uint32_t uid = 0;
  std::uint64_t key = 0;
  std::string reply;
};

class Store {
 public:
  static Result<Store> open(const std::string& path);

  Result<StoredState> load(Time ended_since);

  // All or nothing.
  Result<> write(const Changes& changes, std::span<const Receipt> receipts, Time now);

  // Erased contents are overwritten in the file at once, but linger in its log until this empties that.
  [[nodiscard]] bool needs_scrubbing() const { return needs_scrubbing_; }
  Result<> scrub();

  Database& database() { return database_; }

 private:
  explicit Store(Database database) : database_{std::move(database)} {}
  Result<> write_job(const Job& job);
  Result<> write_receipts(std::span<const Receipt> receipts, Time now);

  Database database_;
  bool needs_scrubbing_ = true;
  Time receipts_pruned_;
};

// These work on any connection.
Result<std::optional<std::string>> find_content(Database& database, std::string_view digest);
Result<std::optional<std::string>> find_receipt(Database& database, std::uint32_t uid, std::uint64_t key);

}  // namespace sluice
