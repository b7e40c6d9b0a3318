// The tables that sacct and sstat make of jobs' fields.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "commands/listing/job_query.h"
#include "commands/listing/value_text.h"
#include "commands/output/table.h"
#include "model/job_fields.h"

namespace sluice {

// The fields that a command offers, under the names and widths of their HistoryColumns.
class FieldMenu {
 public:
  explicit FieldMenu(std::vector<const JobField*> fields);

  void print(Console& console) const;

  struct Item {
    const JobField* field;
    int width;
  };
  // "JobID,name%30" or "all". A name may be shortened, and then means the first field that starts so.
  [[nodiscard]] Result<std::vector<Item>> choose(std::string_view list) const;

 private:
  std::vector<const JobField*> fields_;  // By name.
};

class FieldTable {
 public:
  // Asks the query for the fields.
  FieldTable(JobQuery& query, std::vector<FieldMenu::Item> items, ValueStyle values);

  void begin(Console& console, const TableStyle& style);
  void add_row(Cells cells);

 private:
  std::vector<FieldMenu::Item> items_;
  std::vector<std::size_t> places_;  // Of each among a row's cells.
  std::size_t is_step_;
  ValueText text_;
  std::optional<Table> table_;
};

}  // namespace sluice
