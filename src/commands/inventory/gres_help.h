#pragma once

#include "commands/console.h"

namespace sluice::inventory {

// --gres=help. Returns the exit status.
int list_gres(Console& console);

}  // namespace sluice::inventory
