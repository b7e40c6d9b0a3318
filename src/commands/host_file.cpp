#include "commands/host_file.h"

#include <algorithm>

#include "base/files.h"
#include "base/host_list.h"
#include "base/limits.h"
#include "base/text.h"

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

}  // namespace

Result<std::string> host_list_or_file(std::string_view text) {
  if (!text.contains('/')) return std::string{text};
  TRY_ASSIGN(const std::string content, read_file(std::string{text}, kMaxMessageBytes));
  std::vector<std::string_view> names;
  for (const std::string_view line : split(content, "\r\n")) {
    for (const std::string_view name : split(split_once(line, '#').before, ", \t")) {
      names.push_back(split_once(name, '*').before);
    }
  }
  if (names.empty()) return fail("{} names no hosts", text);
  return join(names);
}

Result<> settle_host_lists(pb::Request& request) {
  if (request.has_required_nodes()) TRY(settle_host_list(*request.mutable_required_nodes()));
  if (request.has_excluded_nodes()) TRY(settle_host_list(*request.mutable_excluded_nodes()));
  return {};
}

}  // namespace sluice
