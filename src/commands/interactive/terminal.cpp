#include "commands/interactive/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

namespace sluice {

std::optional<pb::WindowSize> window_size() {
  winsize window{};
  if (::ioctl(STDIN_FILENO, TIOCGWINSZ, &window) != 0) return std::nullopt;
  pb::WindowSize size;
  size.set_rows(window.ws_row);
  size.set_columns(window.ws_col);
  return size;
}

bool is_in_background() {
  const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != ::getpgrp();
}

RawTerminal::RawTerminal() {
  ::tcgetattr(STDIN_FILENO, &original_);
  termios raw = original_;
  ::cfmakeraw(&raw);
  ::tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

RawTerminal::~RawTerminal() { ::tcsetattr(STDIN_FILENO, TCSADRAIN, &original_); }

}  // namespace sluice
