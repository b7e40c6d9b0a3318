#include "model/variables.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "base/format.h"
#include "base/text.h"

namespace sluice {

std::vector<std::string> merge_variables(std::initializer_list<std::string_view> changes) {
  std::vector<std::string_view> entries;
  for (const std::string_view change : changes)
    std::ranges::copy(split(change, {"\0", 1}), std::back_inserter(entries));
  std::vector<std::string> variables;
  std::unordered_set<std::string_view> settled{entries.size()};
  for (const std::string_view entry : std::views::reverse(entries)) {
    const std::string_view name = entry.substr(0, entry.find('='));
    if (settled.insert(name).second && name.size() < entry.size()) variables.emplace_back(entry);
  }
  std::ranges::reverse(variables);
  return variables;
}

std::string pack_variables(std::span<const std::string> variables) {
  std::string packed;
  for (const std::string& variable : variables) packed.append(variable).append(1, '\0');
  return packed;
}

void describe_node(Variables& variables, const pb::Share& share) {
  for (const auto* name : {"SLURMD_NODENAME", "SLURM_TOPOLOGY_ADDR"}) variables.set(name, share.node());
  variables.set("SLURM_TOPOLOGY_ADDR_PATTERN", "node");
  variables.set("SLURM_CPUS_ON_NODE", share.cpus());
}

void remove_mpi_variables(Variables& variables) {
  for (const auto* name :
       {"PMI_FD", "PMI_RANK", "PMI_SIZE", "PMI_JOBID", "PMIX_NAMESPACE", "PMIX_RANK", "PMIX_HOSTNAME",
        "PMIX_SERVER_URI2", "PMIX_SERVER_URI21", "PMIX_SERVER_URI3", "PMIX_SERVER_URI4", "PMIX_SERVER_URI41",
        "PMIX_SECURITY_MODE", "PMIX_BFROP_BUFFER_TYPE", "PMIX_GDS_MODULE"})
    variables.remove(name);
}

std::string fold_counts(std::span<const std::uint32_t> counts) {
  std::string text;
  for (std::size_t first = 0, end = 0; first < counts.size(); first = end) {
    while (end < counts.size() && counts[end] == counts[first]) ++end;
    text += format("{}{}", first > 0 ? "," : "", counts[first]);
    if (end - first > 1) text += format("(x{})", end - first);
  }
  return text;
}

}  // namespace sluice
