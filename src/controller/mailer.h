// Runs MailProg, a few at a time and never waiting for it.
#pragma once

#include <sys/types.h>

#include <deque>
#include <map>
#include <string>

#include "base/process.h"
#include "core/effects.h"
#include "daemon/event_loop.h"

namespace sluice {

class Mailer {
 public:
  // `variables` go to every run of the program, beside the mail's own.
  Mailer(EventLoop& loop, std::vector<std::string> variables);

  // With no program, nothing is sent.
  void send(const std::string& program, const Mail& mail);

 private:
  void start_waiting();
  void collect();

  std::vector<std::string> variables_;
  std::deque<Program> waiting_;
  std::map<pid_t, std::chrono::steady_clock::time_point> running_;  // With the time by which each must end.
  Timer watchdog_;
};

}  // namespace sluice
