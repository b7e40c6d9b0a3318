#include "commands/squeue/columns.h"

#include <algorithm>

#include "base/text.h"
#include "commands/listing/name_list.h"

namespace sluice {
namespace {

template <class Test>
std::optional<std::size_t> place_of(const std::vector<const JobField*>& fields, Test test) {
  const auto found = std::ranges::find_if(fields, test, &JobField::squeue);
  if (found == fields.end()) return std::nullopt;
  return static_cast<std::size_t>(found - fields.begin());
}

}  // namespace

QueueColumns::QueueColumns(bool of_steps) : fields_{all_job_fields()} {
  std::erase_if(fields_, [&](const JobField* field) {
    return field->squeue.name.empty() || !covers(field->squeue.scope, of_steps);
  });
}

Result<Layout> QueueColumns::by_letters(std::string_view text) const {
  return parse_letter_layout(text, [this](char letter) { return find(letter); });
}

Result<Layout> QueueColumns::by_names(std::string_view text) const {
  return parse_name_layout(text, [this](std::string_view name) { return find(name); });
}

Result<> QueueColumns::sort(JobQuery& query, std::string_view list) const {
  for (std::string_view item : split(list, ", ")) {
    while (!item.empty()) {
      const bool descending = item.starts_with('-');
      if (item.size() > 1 && (descending || item.starts_with('+'))) item.remove_prefix(1);
      const std::optional<std::size_t> named = find(item);
      const std::optional<std::size_t> place = named ? named : find(item.front());
      if (!place) return fail("Invalid sort specification: {}", item.front());
      query.sort_by(fields_[*place]->name, descending);
      item.remove_prefix(named ? item.size() : 1);
    }
  }
  return {};
}

void QueueColumns::print_letters(Console& console) const {
  const std::string letters = all_letters([this](char letter) { return find(letter); });
  for (const std::string_view letter : split(letters, "|")) {
    console.print(format("{}  {}\n", letter, fields_[find(letter.back()).value_or(0)]->squeue.name));
  }
}

void QueueColumns::print_names(Console& console) const {
  std::vector<std::string_view> names;
  for (const JobField* field : fields_) names.push_back(field->squeue.name);
  sluice::print_names(console, std::move(names));
}

std::optional<std::size_t> QueueColumns::find(char letter) const {
  return place_of(fields_, [&](const QueueColumn& column) { return column.letter == letter; });
}

std::optional<std::size_t> QueueColumns::find(std::string_view name) const {
  return place_of(fields_, [&](const QueueColumn& column) { return equals_ignoring_case(column.name, name); });
}

}  // namespace sluice
