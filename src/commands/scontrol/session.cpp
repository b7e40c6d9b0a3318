#include "commands/scontrol/session.h"

namespace sluice {

int Session::complain(std::string_view text) const {
  if (!quiet) console->complain(text);
  return 1;
}

int Session::complain(const Error& error, std::string_view lead_in, std::string_view ending) const {
  if (quiet) return 1;
  if (!error.preface.empty()) console->error(error.preface);
  if (!error.hint.empty()) console->hint(error.hint);
  return complain(format("{}{}{}", lead_in, error.message, ending));
}

int Session::refuse_unsupported(std::string_view what) const {
  return console->error(format("{} is not supported by Sluice", what));
}

}  // namespace sluice
