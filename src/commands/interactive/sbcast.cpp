// sbcast: copies a file to the nodes of a job.
#include <array>

#include "base/files.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/host_file.h"
#include "commands/interactive/allocation.h"
#include "commands/interactive/broadcast.h"
#include "commands/interactive/options.h"
#include "commands/interactive/step_root.h"
#include "commands/listing/setters.h"
#include "model/job_filter.h"

namespace sluice {
namespace {

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS] SOURCE DESTINATION",
    .about = "Copies a file to every node of a job. A DESTINATION that ends in / is a folder.",
    .examples = "  sbcast input.dat /tmp/input.dat\n",
};

Result<> take_job(Broadcast& what, std::string_view text) {
  const std::optional<pb::JobRef> job = parse_job_ref(text);
  if (!job) return fail("Invalid job id {}", text);
  what.job = *job;
  return {};
}

Result<> take_nodes(Broadcast& what, std::string_view text) {
  TRY_ASSIGN(what.nodes, host_list_or_file(text));
  return {};
}

Result<> take_fan_out(Broadcast& what, std::string_view text) {
  what.fan_out = text == "off" ? UINT32_MAX : parse_number<std::uint32_t>(text);
  if (what.fan_out.value_or(0) == 0) return fail("Invalid --treewidth specification: '{}' is not a count", text);
  return {};
}

// They tune how Slurm moves the bytes, and the copy is the same without them.
Result<> tuning(Broadcast& /*what*/, std::string_view /*value*/) { return {}; }

using enum Argument;
constexpr auto kOptions = std::to_array<Option<Broadcast>>({
    {{"force", 'f', kNone, "", "replace a file that is there", "SBCAST_FORCE"}, set_to<&Broadcast::force>},
    {{"preserve", 'p', kNone, "", "keep the source's times, as well as its mode", "SBCAST_PRESERVE"},
     set_to<&Broadcast::preserve>},
    {{"jobid", 'j', kRequired, "JOB[.STEP]", "the nodes of this job, or of this step"}, take_job},
    {{"nodelist", 'w', kRequired, "NODES", "only these of the job's nodes"}, take_nodes},
    {{"treewidth", 'F', kRequired, "N", "how many nodes each node passes it on to", "SBCAST_FANOUT"}, take_fan_out},
    {{"fanout", 0, kRequired}, take_fan_out},
    {{"compress", 'C', kOptional}, tuning},
    {{"size", 's', kRequired}, tuning},
    {{"timeout", 't', kRequired}, tuning},
    {{"verbose", 'v'}, tuning},
    {{"exclude", 0, kRequired}},
    {{"no-allocation", 'Z'}},
    {{"send-libs", 0, kOptional}},
});

Result<> complete(Broadcast& what, Words operands) {
  if (operands.size() != 2) return fail("Need two file names, have {} names", operands.size());
  if (!what.job.has_id()) {
    const std::optional<std::uint32_t> job = surrounding_job();
    if (!job) return fail("Need a job id to run this command.  Run from within a Slurm job or use the --jobid option.");
    what.job.set_id(*job);
  }
  if (what.job.has_step() && what.nodes.empty()) {
    TRY_ASSIGN(const pb::Step step, find_running_step(what.job));
    what.nodes = step.node_list();
  }
  what.job.clear_step();
  TRY_ASSIGN(const std::string folder, current_folder());
  what.source = operands[0];
  what.destination = path_from(folder, operands[1]);
  if (what.destination.ends_with('/')) what.destination += what.source.substr(what.source.rfind('/') + 1);
  return queue_step_signals();
}

}  // namespace

int run_sbcast(Console& console, Words words) {
  if (!words.empty() && words.front() == kReceiveWord) {
    const Result<> received = receive_broadcast(words);
    return received
               ? 0
               : console.error(received.error(), format("{}: ", environment_variable("SLURMD_NODENAME").value_or("")));
  }
  Broadcast what;
  const auto operands = read_command_line(console, kSynopsis, kOptions, words, what);
  if (!operands) return operands.error();
  if (const Result<> completed = complete(what, *operands); !completed) return console.error(completed.error());
  return broadcast(console, what);
}

}  // namespace sluice
