// One program, which acts by the name that it is called by.
#include <algorithm>
#include <array>

#include "commands/commands.h"

namespace {

struct Command {
  std::string_view name;
  int (*run)(sluice::Console& console, sluice::Words words);
};

constexpr auto kCommands = std::to_array<Command>({
    {"sacct", sluice::run_sacct},
    {"sacctmgr", sluice::run_sacctmgr},
    {"salloc", sluice::run_salloc},
    {"sattach", sluice::run_sattach},
    {"sbatch", sluice::run_sbatch},
    {"sbcast", sluice::run_sbcast},
    {"scancel", sluice::run_scancel},
    {"scontrol", sluice::run_scontrol},
    {"sdiag", sluice::run_sdiag},
    {"sinfo", sluice::run_sinfo},
    {"squeue", sluice::run_squeue},
    {"sshare", sluice::run_sshare},
    {"srun", sluice::run_srun},
    {"sstat", sluice::run_sstat},
});

}  // namespace

int main(int argc, char** argv) {
  const std::string_view path = argc > 0 ? argv[0] : "";
  const auto* const known = std::ranges::find(kCommands, path.substr(path.rfind('/') + 1), &Command::name);
  const Command command = known != kCommands.end() ? *known : Command{"sluice", sluice::run_sluice};

  const std::vector<std::string> words{argv + std::min(argc, 1), argv + argc};
  sluice::Console console{command.name};
  const int status = command.run(console, words);
  console.flush();
  return status;
}
