// sluiced: the verbs of `sluice`, the controller among them.
#include <algorithm>
#include <array>

#include "commands/commands.h"
#include "local/verbs.h"

namespace sluice {
namespace {

struct Verb {
  std::string_view name;
  std::string_view help;
  int (*run)(Console& console, Words words);
};

constexpr auto kVerbs = std::to_array<Verb>({
    {"up", "start a cluster on this machine", run_up},
    {"down", "stop it", run_down},
    {"status", "show its daemons", run_status},
    {"shell", "open a shell on a node", run_shell},
    {"controller", "run its controller in the foreground", run_controller_here},
    {"agent", "run a node's agent in the foreground", run_agent_here},
});

int run_without_verb(Words words) {
  std::string about = "Sluice is a cluster workload manager that takes Slurm's commands.\n\nVerbs:";
  for (const Verb& verb : kVerbs) about += format("\n  {:<12} {}", verb.name, verb.help);
  const Synopsis synopsis{.usage = "VERB [OPTIONS]",
                          .about = about,
                          .examples = "  sluice up\n  sluice up --help\n",
                          .operands = Operands::kEndOptions};
  Console console{"sluice"};
  const std::array<std::string, 1> help{"--help"};
  const bool wants_help = words.empty() || words.front() == "help";
  const auto parsed = read_words(console, synopsis, {}, wants_help ? Words{help} : words);
  console.flush();
  if (!parsed) return parsed.error();
  return console.error(format("there is no verb '{}'; `sluice --help` lists them", words.front()));
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) {
  using namespace sluice;
  const std::vector<std::string> words{argv + std::min(argc, 1), argv + argc};
  const auto* verb = words.empty() ? kVerbs.end() : std::ranges::find(kVerbs, words.front(), &Verb::name);
  if (verb == kVerbs.end()) return run_without_verb(words);
  const std::string name = format("sluice {}", verb->name);
  Console console{name};
  const int status = verb->run(console, Words{words}.subspan(1));
  console.flush();
  return status;
}
