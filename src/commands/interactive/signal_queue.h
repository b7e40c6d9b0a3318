// Signals as events. One also interrupts a call that blocks, such as a write to a full pipe.
#pragma once

#include <initializer_list>
#include <optional>

#include "base/poller.h"
#include "base/result.h"

namespace sluice {

// Catches these from now on. SIGHUP stays ignored if it is, as under nohup.
Result<> queue_signals(std::initializer_list<int> signals);
// So that a signal ends the poller's wait.
void watch_signals(Poller& poller);
std::optional<int> take_signal();

}  // namespace sluice
