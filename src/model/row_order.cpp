#include "model/row_order.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/host_list.h"

namespace sluice {
namespace {

constexpr int kMaxKeys = 32;

// Texts come before all numbers, and absent values after them.
constexpr std::int64_t kFirstText = -(std::int64_t{1} << 62);
constexpr std::int64_t kAbsent = std::numeric_limits<std::int64_t>::max();

Value newest_first(JobView& view) {
  // The place counts the job's id above the task's index. This turns round the first and not the second.
  return {Value::Kind::kNumber, view.place() - (2 * JobView::kPlacesPerJob * view.family_id())};
}

// n01 for n[01-04],g1.
std::string first_host(std::string_view list) {
  const std::size_t bracket = list.find_first_of("[,");
  if (bracket == std::string_view::npos || list[bracket] == ',') return std::string{list.substr(0, bracket)};
  const std::string_view numbers = list.substr(bracket + 1);
  return std::string{list.substr(0, bracket)}.append(numbers.substr(0, numbers.find_first_of("-,]")));
}

struct Entry {
  std::int64_t key = 0;
  std::uint32_t row = 0;
};

// Sorts by the first column, then each run of ties by the rest. Most columns are even or in order, and cost one look.
void sort_by(std::span<Entry> entries, std::span<const std::int64_t* const> columns) {
  if (entries.size() < 2 || columns.empty()) return;
  for (Entry& entry : entries) entry.key = columns.front()[entry.row];
  if (!std::ranges::is_sorted(entries, {}, &Entry::key)) std::ranges::stable_sort(entries, {}, &Entry::key);
  while (!entries.empty()) {
    const auto differs = [&](const Entry& entry) { return entry.key != entries.front().key; };
    const auto ties = static_cast<std::size_t>(std::ranges::find_if(entries, differs) - entries.begin());
    sort_by(entries.first(ties), columns.subspan(1));
    entries = entries.subspan(ties);
  }
}

}  // namespace

RowOrder::Key::Key(JobField::Reader read, bool descending, std::size_t expected_rows)
    : read_{read}, descending_{descending} {
  numbers_.reserve(expected_rows);
}

void RowOrder::Key::add(JobView& view) {
  const Value value = read_(view);
  has_hosts_ |= value.kind == Value::Kind::kHosts;
  numbers_.push_back(value.is_text() ? number_for(value.text) : value.is_absent() ? kAbsent : value.number);
}

std::int64_t RowOrder::Key::number_for(std::string_view text) {
  if (texts_.empty() || texts_[latest_] != text) {
    const auto known = places_.find(text);
    latest_ = known != places_.end() ? known->second : texts_.size();
    if (known == places_.end()) places_.emplace(texts_.emplace_back(text), latest_);
  }
  return kFirstText + static_cast<std::int64_t>(latest_);
}

const std::vector<std::int64_t>& RowOrder::Key::finish() {
  places_.clear();
  if (has_hosts_) std::ranges::transform(texts_, texts_.begin(), first_host);
  const auto less = [&](std::size_t left, std::size_t right) {
    return has_hosts_ ? host_less(texts_[left], texts_[right]) : texts_[left] < texts_[right];
  };
  std::vector<std::size_t> by_rank(texts_.size());
  std::iota(by_rank.begin(), by_rank.end(), 0);
  std::ranges::sort(by_rank, less);
  std::vector<std::int64_t> ranks(texts_.size());
  for (std::int64_t rank = kFirstText; const std::size_t place : by_rank) ranks[place] = rank++;

  for (std::int64_t& number : numbers_) {
    if (number < kFirstText + std::ssize(ranks)) number = ranks[static_cast<std::size_t>(number - kFirstText)];
    if (descending_) number = -number;
  }
  return numbers_;
}

Result<RowOrder> RowOrder::compile(const pb::ListJobs& query, std::size_t expected_rows) {
  if (query.sort_size() > kMaxKeys) return fail("a listing can be sorted by at most {} fields", kMaxKeys);
  RowOrder order;
  for (const pb::ListJobs::SortKey& key : query.sort()) {
    TRY_ASSIGN(const JobField* field, job_field(key.field()));
    order.keys_.emplace_back(field->order != nullptr ? field->order : field->read, key.descending(), expected_rows);
  }
  order.keys_.emplace_back(newest_first, false, expected_rows);
  return order;
}

void RowOrder::add(JobView& view) {
  for (Key& key : keys_) key.add(view);
  ++rows_;
}

std::vector<std::uint32_t> RowOrder::sorted() {
  std::vector<const std::int64_t*> columns;
  for (Key& key : keys_) columns.push_back(key.finish().data());
  std::vector<Entry> entries(rows_);
  for (std::uint32_t row = 0; row < rows_; ++row) entries[row].row = row;
  sort_by(entries, columns);

  std::vector<std::uint32_t> rows(rows_);
  std::ranges::transform(entries, rows.begin(), &Entry::row);
  return rows;
}

}  // namespace sluice
