// scontrol's listings. An empty name means all. Each returns the exit status.
#pragma once

#include <string_view>

#include "commands/console.h"

namespace sluice {

struct ShowStyle {
  bool one_line = false;
  int detail = 0;  // How many times -d was given.
  bool json = false;
  bool all = false;     // Hidden partitions too.
  bool future = false;  // Nodes in state FUTURE too.
};

int show_jobs(Console& console, const ShowStyle& style, std::string_view name);
int show_steps(Console& console, const ShowStyle& style, std::string_view name);
int show_nodes(Console& console, const ShowStyle& style, std::string_view name);
int show_partitions(Console& console, const ShowStyle& style, std::string_view name);
int show_config(Console& console, const ShowStyle& style, std::string_view name);
int show_licenses(Console& console, const ShowStyle& style, std::string_view name);

}  // namespace sluice
