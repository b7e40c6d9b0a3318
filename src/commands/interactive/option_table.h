#pragma once

#include "commands/interactive/options.h"

namespace sluice {

// One of a command's own options, or one of the job option table's.
struct InteractiveOption {
  OptionSpec spec;
  Result<> (*read)(Component& component, OptionValue value) = nullptr;
  const JobOption* of_job = nullptr;

  Result<> apply(Component& component, std::string_view text) const;
};

std::vector<InteractiveOption> interactive_options(Interactive command);

}  // namespace sluice
