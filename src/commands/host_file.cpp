#include "commands/host_file.h"

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"

namespace sluice {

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

Result<> read_host_files(pb::Request& request) {
  if (request.has_required_nodes()) {
    TRY_ASSIGN(*request.mutable_required_nodes(), host_list_or_file(request.required_nodes()));
  }
  if (request.has_excluded_nodes()) {
    TRY_ASSIGN(*request.mutable_excluded_nodes(), host_list_or_file(request.excluded_nodes()));
  }
  return {};
}

}  // namespace sluice
