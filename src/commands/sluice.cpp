// `sluice` manages clusters, which takes libraries that the other commands must not pay for. So it hands over.
#include <unistd.h>

#include "base/process.h"
#include "commands/commands.h"

namespace sluice {

int run_sluice(Console& console, Words words) {
  const Result<std::string> prefix = installation_prefix();
  if (!prefix) return console.error(prefix.error());
  std::vector<std::string> arguments{helper_program(*prefix, "sluiced")};
  arguments.insert(arguments.end(), words.begin(), words.end());
  ::execv(arguments.front().c_str(), to_argv(arguments).data());
  return console.error(fail_errno(arguments.front()).error());
}

}  // namespace sluice
