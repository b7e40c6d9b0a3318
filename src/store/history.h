// Reads past and present jobs for sacct. It keeps no transaction open between pages, so a slow reader holds up nothing.
#pragma once

#include <cstdint>
#include <vector>

#include "model/job.h"
#include "model/listing.pb.h"
#include "model/step.pb.h"
#include "store/database.h"

namespace sluice {

class HistoryCursor {
 public:
  // Narrows by whichever index suits the query. The database must outlive the cursor.
  static Result<HistoryCursor> open(Database& database, const pb::ListJobs& query);

  // In order of id and run. Null at the end.
  Result<JobPtr> next();

  // The first page of a run's steps with numbers in that range, rising.
  Result<std::vector<pb::Step>> steps(const Job& job, std::uint32_t first, std::uint32_t last);

 private:
  explicit HistoryCursor(Database& database) : database_{&database} {}
  Result<> read_page();

  Database* database_;
  std::vector<std::int64_t> keys_;
  std::size_t next_key_ = 0;
  std::vector<JobPtr> page_;  // Backwards.
};

}  // namespace sluice
