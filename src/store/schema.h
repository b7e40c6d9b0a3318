// The store's format. docs/architecture.md describes it.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/effects.h"
#include "store/database.h"

namespace sluice {

// Makes a new store, or brings an older one up to date. Refuses a newer one, and a file that is not a store.
Result<> prepare_schema(Database& database);

// The key of a row of `runs`. Keys sort as RunKeys do, and a job's id is the high half.
std::int64_t row_key(const RunKey& key);
inline constexpr int kRunNumberBits = 16;
inline constexpr int kIdShift = 32;

Result<pb::Step> decode_step(std::int64_t run, std::string_view bytes);
Result<Job> decode_job(std::int64_t key, std::string_view bytes);

}  // namespace sluice
