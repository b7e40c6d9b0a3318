// The two wire formats of MPICH's process manager interface.
//
// PMI-1 has lines: "cmd=get kvsname=job key=k\n". PMI-2, after a first line of that kind, has a length in six
// characters and then "cmd=kvs-get;key=k;", in which ";;" stands for ";".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace sluice {

enum class PmiVersion : bool { kOne, kTwo };

struct PmiMessage {
  std::vector<std::pair<std::string, std::string>> fields;

  // Empty if it has no such field.
  [[nodiscard]] std::string_view operator[](std::string_view name) const;
};

// Takes the first message off the input, if all of it is there.
Result<std::optional<PmiMessage>> take_pmi_message(std::string& input, PmiVersion version);
std::string format_pmi_message(const PmiMessage& message, PmiVersion version);

// The value of PMI_process_mapping, by which MPICH learns which ranks share a node: (vector,(NODE,NODES,RANKS),...).
std::string process_mapping(const std::vector<std::uint32_t>& node_of_rank);

}  // namespace sluice
