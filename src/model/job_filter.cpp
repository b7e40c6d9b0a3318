#include "model/job_filter.h"

#include <algorithm>

#include "base/host_list.h"
#include "base/limits.h"
#include "base/text.h"

namespace sluice {
namespace {

// An empty list of wishes takes every job.
template <class Wishes, class Test>
bool any_wish(const Wishes& wishes, Test test) {
  return wishes.empty() || std::ranges::any_of(wishes, test);
}

template <class Wishes>
bool is_named(const Wishes& wishes, std::string_view name) {
  return std::ranges::any_of(wishes, [&](std::string_view wish) { return equals_ignoring_case(wish, name); });
}

bool has_partition(const Job& job, std::string_view wish) {
  const std::string& list = job.partition();
  return list == wish || (list.contains(',') && std::ranges::count(split(list), wish) > 0);
}

bool has_license(const Job& job, std::string_view wish) {
  return std::ranges::any_of(split(job.request->licenses(), ",;|"), [&](std::string_view license) {
    return license.substr(0, license.find_first_of(":*")) == wish;
  });
}

bool has_group(const Job& job, std::string_view wish) {
  return wish == job.owner->group() || parse_number<std::uint32_t>(wish) == job.owner->gid();
}

bool is_step_name(std::string_view text) {
  return text == "batch" || text == "extern" || text == "interactive" || parse_number<std::uint32_t>(text);
}

}  // namespace

std::optional<pb::JobRef> parse_job_ref(std::string_view text) {
  pb::JobRef ref;
  if (const std::size_t dot = text.find('.'); dot != std::string_view::npos) {
    if (!is_step_name(text.substr(dot + 1))) return std::nullopt;
    ref.set_step(std::string{text.substr(dot + 1)});
    text = text.substr(0, dot);
  }
  if (const auto [id, offset] = split_once(text, '+'); id.size() < text.size()) {
    const auto number = parse_number<std::uint32_t>(offset);
    if (!number || id.contains('_')) return std::nullopt;
    ref.set_het_offset(*number);
    text = id;
  }
  const std::size_t underscore = text.find('_');
  const auto id = parse_number<std::uint32_t>(text.substr(0, underscore));
  if (!id || *id == 0) return std::nullopt;
  ref.set_id(*id);
  if (underscore == std::string_view::npos) return ref;

  std::string tasks{text.substr(underscore + 1)};
  if (tasks == "*") return ref;
  // People paste what squeue prints, throttle and all: 12_[4-9%2].
  if (const std::size_t percent = tasks.find('%'); percent != std::string::npos && tasks.ends_with(']')) {
    tasks.erase(percent, tasks.size() - 1 - percent);
  }
  const auto indices = IndexSet::parse(tasks, kMaxArraySize);
  if (!indices || indices->empty()) return std::nullopt;
  *ref.mutable_indices() = pack(*indices);
  return ref;
}

Result<JobMatcher> JobMatcher::compile(const pb::JobFilter& filter) {
  JobMatcher matcher;
  matcher.filter_ = &filter;
  TRY_ASSIGN(matcher.sorted_nodes_, expand_hosts(filter.nodes()));
  std::ranges::sort(matcher.sorted_nodes_);
  return matcher;
}

bool JobMatcher::matches(const Job& job) const {
  const pb::JobFilter& filter = *filter_;
  const auto is_its_name = [&](std::string_view wish) {
    return filter.names_in_any_case() ? equals_ignoring_case(wish, job.name()) : wish == job.name();
  };
  const auto is_on_a_node = [&](const pb::Share& share) {
    return std::ranges::binary_search(sorted_nodes_, share.node());
  };
  return any_wish(filter.names(), is_its_name) &&
         any_wish(filter.uids(), [&](std::uint32_t uid) { return uid == job.owner->uid(); }) &&
         any_wish(filter.groups(), [&](std::string_view wish) { return has_group(job, wish); }) &&
         (filter.accounts().empty() || is_named(filter.accounts(), job.owner->account())) &&
         (filter.qos().empty() || is_named(filter.qos(), job.owner->qos())) &&
         any_wish(filter.partitions(), [&](std::string_view wish) { return has_partition(job, wish); }) &&
         any_wish(filter.licenses(), [&](std::string_view wish) { return has_license(job, wish); }) &&
         (sorted_nodes_.empty() || std::ranges::any_of(job.record.run().shares(), is_on_a_node)) &&
         (filter.wckeys().empty() || is_named(filter.wckeys(), job.details().wckey()));
}

}  // namespace sluice
