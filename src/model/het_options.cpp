#include "model/het_options.h"

#include <algorithm>
#include <array>

namespace sluice {

Result<> check_component_count(std::size_t count) {
  constexpr std::size_t kMost = 128;
  if (count > kMost) return fail("a heterogeneous job may have at most {} components", kMost);
  return {};
}

bool carries_over(std::string_view option) {
  static constexpr auto kOptions = std::to_array<std::string_view>({"account",
                                                                    "acctg-freq",
                                                                    "begin",
                                                                    "chdir",
                                                                    "cluster",
                                                                    "clusters",
                                                                    "comment",
                                                                    "deadline",
                                                                    "dependency",
                                                                    "distribution",
                                                                    "epilog",
                                                                    "error",
                                                                    "exclude",
                                                                    "export",
                                                                    "export-file",
                                                                    "get-user-env",
                                                                    "hold",
                                                                    "ignore-pbs",
                                                                    "immediate",
                                                                    "input",
                                                                    "job-name",
                                                                    "kill-on-bad-exit",
                                                                    "kill-on-invalid-dep",
                                                                    "label",
                                                                    "mem",
                                                                    "nice",
                                                                    "no-kill",
                                                                    "no-requeue",
                                                                    "open-mode",
                                                                    "output",
                                                                    "parsable",
                                                                    "priority",
                                                                    "profile",
                                                                    "prolog",
                                                                    "propagate",
                                                                    "pty",
                                                                    "qos",
                                                                    "quiet",
                                                                    "quit-on-interrupt",
                                                                    "requeue",
                                                                    "reservation",
                                                                    "signal",
                                                                    "task-epilog",
                                                                    "task-prolog",
                                                                    "test-only",
                                                                    "time",
                                                                    "time-min",
                                                                    "unbuffered",
                                                                    "verbose",
                                                                    "wait",
                                                                    "wait-all-nodes",
                                                                    "wckey",
                                                                    "wrap"});
  return std::ranges::count(kOptions, option) > 0;
}

std::string het_variable(std::string_view name, std::size_t offset) { return format("{}_HET_GROUP_{}", name, offset); }

}  // namespace sluice
