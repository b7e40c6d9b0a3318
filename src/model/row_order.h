// Sorts the rows of a listing. Each job is read once: what is compared is an array of whole numbers.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/result.h"
#include "model/job_fields.h"
#include "model/job_view.h"

namespace sluice {

class RowOrder {
 public:
  static Result<RowOrder> compile(const pb::ListJobs& query, std::size_t expected_rows);

  // Notes the keys of the row that the view is on.
  void add(JobView& view);

  // The rows' numbers, counted in the order that they were added. As in Slurm, ties put the newest job first.
  std::vector<std::uint32_t> sorted();

 private:
  // One key of every row.
  class Key {
   public:
    Key(JobField::Reader read, bool descending, std::size_t expected_rows);
    void add(JobView& view);
    const std::vector<std::int64_t>& finish();

   private:
    std::int64_t number_for(std::string_view text);

    JobField::Reader read_;
    bool descending_;
    bool has_hosts_ = false;
    std::vector<std::int64_t> numbers_;
    // Texts are numbered as they first appear, and ranked at the end.
    std::deque<std::string> texts_;
    std::unordered_map<std::string_view, std::size_t> places_;
    std::size_t latest_ = 0;
  };

  std::deque<Key> keys_;
  std::uint32_t rows_ = 0;
};

}  // namespace sluice
