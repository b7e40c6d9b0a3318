// The variables that tell each part of a heterogeneous job about all of its components.
#pragma once

#include <span>
#include <string_view>

#include "model/job.h"
#include "model/variables.h"
#include "schedule/inventory.h"

namespace sluice {

// The components have started, and are in order. A plain job is its only one, and is told that it has no others.
void add_het_variables(std::span<const JobPtr> components, const Inventory& inventory, Variables& variables);

}  // namespace sluice
