// --mail-type: which events are worth a mail, and its subject and variables, which mail programs parse.
#pragma once

#include "core/state.h"

namespace sluice {

// MailProg is privileged, and mailers take files, pipes and options for recipients. Only plain addresses get mail.
bool is_safe_recipient(std::string_view addresses);

// Each does nothing unless the job has asked.
void mail_event(State& state, const Job& job, pb::MailEvent event);
void mail_ending(State& state, const Job& job);

// For a running job: sends the TIME_LIMIT_50, 80 and 90 mails that are due, and gives the time of the next.
Time mail_time_warnings(State& state, const Job& job);

}  // namespace sluice
