// sluice-agent CLUSTER_FOLDER NODE VERBOSITY, as `sluice up` and `sluice agent` start it. It is a program of its own
// because a trial of a site's layout starts hundreds, and they need none of the controller's libraries.
#include <cstdlib>
#include <vector>

#include "base/text.h"
#include "daemon/log.h"
#include "node/agent.h"

int main(int argc, char** argv) {
  using namespace sluice;
  const std::vector<std::string> words{argv, argv + argc};
  const Result<> result = words.size() == 4
                              ? run_agent(ClusterFolder{words[1]}, words[2], parse_number<int>(words[3]).value_or(0))
                              : fail("start an agent with `sluice agent`");
  if (!result) log_error("agent{}: {}", words.size() == 4 ? " of " + words[2] : "", result.error().message);
  // Exit handlers could wait for a GPU's driver, in which the meter's thread may be stuck.
  std::_Exit(result ? 0 : 1);
}
