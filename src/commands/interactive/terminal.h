// The caller's terminal, while a task's stands in for it.
#pragma once

#include <termios.h>

#include <optional>

#include "wire/relay.pb.h"

namespace sluice {

// Empty if standard input is no terminal.
std::optional<pb::WindowSize> window_size();

// Whether reading standard input now would stop this process, as it does one in the background of its terminal.
bool is_in_background();

// For as long as it lives, every key is passed on as it is typed.
class RawTerminal {
 public:
  RawTerminal();
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();

 private:
  termios original_{};
};

}  // namespace sluice
