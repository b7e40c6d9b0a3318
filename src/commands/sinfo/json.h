// sinfo --json.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "commands/command_line.h"
#include "commands/sinfo/columns.h"

namespace sluice::sinfo {

// The columns that the document holds, to group nodes by.
std::vector<const Source*> json_columns();

void print_json(Console& console, std::span<const Group> groups, std::string_view cluster, Words words);

}  // namespace sluice::sinfo
