#include "commands/host_file.h"

#include <algorithm>

#include "base/host_list.h"
#include "base/limits.h"
#include "base/text.h"
#include "commands/input.h"
#include "commands/job_list.h"

namespace sluice {
namespace {

// A malformed list is left for the controller, whose refusal is in Slurm's words.
Result<> settle_host_list(std::string& list) {
  TRY_ASSIGN(list, host_list_or_file(list));
  Result<std::vector<std::string>> names = expand_hosts(list);
  if (!names) return {};
  std::ranges::sort(*names, host_less);
  names->erase(std::ranges::unique(*names).begin(), names->end());
  list = fold_hosts(*names);
  return {};
}

Result<std::vector<std::string>> read_entries(const std::string& path) {
  TRY_ASSIGN(const std::string content, read_text_file(path, kMaxMessageBytes));
  std::vector<std::string> entries;
  for (const std::string_view line : split(content, "\r\n")) {
    for (const std::string_view word : split(split_once(line, '#').before, " \t")) {
      for (const std::string_view entry : split_job_list(word)) entries.emplace_back(entry);
    }
  }
  if (entries.empty()) return fail("{} names no hosts", path);
  return entries;
}

}  // namespace

Result<std::string> host_list_or_file(std::string_view text) {
  if (!text.contains('/')) return std::string{text};
  TRY_ASSIGN(std::vector<std::string> entries, read_entries(std::string{text}));
  for (std::string& entry : entries) entry.resize(std::min(entry.find('*'), entry.size()));
  return join(entries);
}

Result<std::vector<std::string>> hosts_in_order(std::string_view text) {
  if (!text.contains('/')) return expand_hosts(text);
  TRY_ASSIGN(const std::vector<std::string> entries, read_entries(std::string{text}));
  std::vector<std::string> hosts;
  for (const std::string& entry : entries) {
    const auto [list, count_text] = split_once(entry, '*');
    const auto count = entry.contains('*') ? parse_number<std::uint32_t>(count_text) : 1;
    if (count.value_or(0) == 0) return fail("{}: '{}' is not HOST or HOST*COUNT", text, entry);
    TRY_ASSIGN(const std::vector<std::string> names, expand_hosts(list));
    if (hosts.size() + names.size() * *count > kMaxHosts) return fail("{} has more than {} entries", text, kMaxHosts);
    for (const std::string& name : names) hosts.insert(hosts.end(), *count, name);
  }
  return hosts;
}

Result<> settle_host_lists(pb::Request& request) {
  if (request.has_required_nodes()) TRY(settle_host_list(*request.mutable_required_nodes()));
  if (request.has_excluded_nodes()) TRY(settle_host_list(*request.mutable_excluded_nodes()));
  return {};
}

}  // namespace sluice
