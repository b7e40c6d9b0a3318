// The commands. Each takes the words after its name and returns its exit status.
#pragma once

#include "commands/command_line.h"
#include "commands/console.h"

namespace sluice {

int run_sacct(Console& console, Words words);
int run_sacctmgr(Console& console, Words words);
int run_salloc(Console& console, Words words);
int run_sattach(Console& console, Words words);
int run_sbatch(Console& console, Words words);
int run_sbcast(Console& console, Words words);
int run_scancel(Console& console, Words words);
int run_scontrol(Console& console, Words words);
int run_sdiag(Console& console, Words words);
int run_shell(Console& console, Words words);
int run_sinfo(Console& console, Words words);
int run_squeue(Console& console, Words words);
int run_sshare(Console& console, Words words);
int run_srun(Console& console, Words words);
int run_sstat(Console& console, Words words);
int run_sluice(Console& console, Words words);

}  // namespace sluice
