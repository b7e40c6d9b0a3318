// `sluice down`: stops a cluster, and keeps its queue and history for the next `sluice up`.
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/display.h"
#include "base/files.h"
#include "local/daemons.h"
#include "local/verbs.h"
#include "node/slot.h"
#include "wire/client.h"

namespace sluice {
namespace {

// Jobs outlive their daemons.
bool has_supervisors(const ClusterFolder& folder) {
  const std::string spool = folder.file("spool");
  return std::ranges::any_of(
      list_folder(spool), [&](const std::string& node) { return !Slot::numbers_in(path_from(spool, node)).empty(); });
}

Result<> stop_jobs(Console& console, const ClusterFolder& folder) {
  // Only a whole cluster can stop its jobs and record that it has.
  if (const auto local = load_local_config(folder, recall_setup(folder).value_or(Setup{}), Gpus::kIgnore)) {
    const std::vector<Daemon> daemons = running_daemons(folder);
    if (!has_controller(daemons) || !nodes_without_agent(local->config, daemons).empty())
      TRY(bring_up(folder, local->config, 0));
  }
  pb::Call call;
  call.mutable_stop_jobs();
  TRY_ASSIGN(const pb::Reply reply, call_controller(std::move(call), folder));
  const auto tell = [&](std::uint32_t count, std::string_view fate) {
    if (count > 0) console.print(format("Stopped {} running job{}: {}.\n", count, count == 1 ? "" : "s", fate));
  };
  tell(reply.jobs_stopped().requeued(), "requeued, to run again after `sluice up`");
  tell(reply.jobs_stopped().cancelled(), "cancelled, since requeueing is not allowed");
  return {};
}

Result<> down(Console& console, const ClusterFolder& folder, bool keeps_jobs) {
  TRY(check_owned_cluster(folder));
  const std::vector<Daemon> daemons = running_daemons(folder);
  if (!keeps_jobs && (!daemons.empty() || has_supervisors(folder))) {
    const Result<> stopped = stop_jobs(console, folder);
    if (!stopped)
      console.complain(format("{}: any running jobs go on: {}", console.program(), stopped.error().message));
  }
  const std::vector<Daemon> left = running_daemons(folder);
  stop_daemons(left);
  // With no socket, commands know not to wait for a restart.
  ::unlink(folder.command_socket().c_str());
  ::unlink(folder.agent_socket().c_str());
  console.print(printable(format("The cluster in {} {}.", folder.path(),
                                 daemons.empty() && left.empty() ? "was not running" : "is down")) +
                '\n');
  return {};
}

}  // namespace

int run_down(Console& console, Words words) {
  constexpr Synopsis kSynopsis{
      .usage = "[DIR] [OPTIONS]",
      .about = "Stops the cluster in DIR. Running jobs are stopped and requeued; the queue and history stay."};
  constexpr std::array kOptions{
      Option<bool>{{.name = "keep-jobs", .help = "leave running jobs alone; `sluice up` takes them over again"},
                   [](bool& keeps_jobs, std::string_view /*value*/) -> Result<> {
                     keeps_jobs = true;
                     return {};
                   }}};
  bool keeps_jobs = false;
  const auto operands = read_command_line(console, kSynopsis, kOptions, words, keeps_jobs);
  if (!operands) return operands.error();
  const Result<ClusterFolder> folder = folder_from(*operands);
  const Result<> result = folder ? down(console, *folder, keeps_jobs) : Failure{folder.error()};
  return result ? 0 : console.error(result.error());
}

}  // namespace sluice
