// squeue's letters and names for the fields of jobs, or of steps.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "commands/console.h"
#include "commands/listing/job_query.h"
#include "commands/output/layout.h"
#include "model/job_fields.h"

namespace sluice {

class QueueColumns {
 public:
  explicit QueueColumns(bool of_steps);

  [[nodiscard]] Result<Layout> by_letters(std::string_view text) const;
  [[nodiscard]] Result<Layout> by_names(std::string_view text) const;
  const JobField& operator[](const Column& column) const { return *fields_[column.field]; }

  // "P,t,-p". An item may also be a name, or several letters.
  Result<> sort(JobQuery& query, std::string_view list) const;

  void print_letters(Console& console) const;
  void print_names(Console& console) const;

 private:
  [[nodiscard]] std::optional<std::size_t> find(char letter) const;
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;

  std::vector<const JobField*> fields_;
};

}  // namespace sluice
