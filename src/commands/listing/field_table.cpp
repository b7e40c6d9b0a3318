#include "commands/listing/field_table.h"

#include <algorithm>

#include "base/text.h"
#include "commands/listing/name_list.h"

namespace sluice {
namespace {

bool is_never_cut(const Value& value) {
  return value.kind == Value::Kind::kNumber || value.kind == Value::Kind::kDuration;
}

}  // namespace

FieldMenu::FieldMenu(std::vector<const JobField*> fields) : fields_{std::move(fields)} {
  std::erase_if(fields_, [](const JobField* field) { return field->sacct.name.empty(); });
  std::ranges::sort(fields_, name_less, [](const JobField* field) { return field->sacct.name; });
}

void FieldMenu::print(Console& console) const {
  std::vector<std::string_view> names;
  for (const JobField* field : fields_) names.push_back(field->sacct.name);
  print_names(console, std::move(names));
}

Result<std::vector<FieldMenu::Item>> FieldMenu::choose(std::string_view list) const {
  std::vector<Item> items;
  for (const std::string_view word : split(list)) {
    TRY_ASSIGN(const FieldRequest request, parse_field_request(word));
    const auto select = [&](const JobField* field) {
      items.push_back({field, request.width.value_or(field->sacct.width)});
    };
    if (equals_ignoring_case(request.name, "all")) {
      std::ranges::for_each(fields_, select);
      continue;
    }
    const auto found = std::ranges::find_if(
        fields_, [&](const JobField* field) { return starts_with_ignoring_case(field->sacct.name, request.name); });
    if (request.name.empty() || found == fields_.end()) {
      return refuse(format("Invalid field requested: \"{}\"", request.name), "--helpformat lists the fields");
    }
    select(*found);
  }
  return items;
}

FieldTable::FieldTable(JobQuery& query, std::vector<FieldMenu::Item> items, ValueStyle values)
    : items_{std::move(items)}, is_step_{query.want("IsStep")}, text_{values} {
  for (const FieldMenu::Item& item : items_) places_.push_back(query.want(item.field->name));
}

void FieldTable::begin(Console& console, const TableStyle& style) {
  std::vector<TableColumn> columns;
  for (const auto& [field, width] : items_) columns.push_back({field->sacct.name, width});
  table_.emplace(console, style, std::move(columns));
}

void FieldTable::add_row(Cells cells) {
  Table& table = table_.value();
  for (auto place = places_.begin(); const auto& [field, width] : items_) {
    const Value& value = cells[*place++];
    if (!covers(field->sacct.scope, cells[is_step_].number != 0)) {
      table.add("");
    } else if (is_never_cut(value)) {
      table.add_whole(text_(value));
    } else {
      table.add(text_(value, field->sacct.absent));
    }
  }
}

}  // namespace sluice
