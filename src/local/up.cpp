// `sluice up`: starts whatever of a cluster is not running, and waits for its nodes.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/display.h"
#include "base/files.h"
#include "base/text.h"
#include "local/daemons.h"
#include "local/verbs.h"
#include "wire/client.h"

namespace sluice {

const Option<StartOptions> kConfOption{{"conf", 'f', Argument::kRequired, "FILE", "use this slurm.conf, from now on"},
                                       [](StartOptions& options, std::string_view path) -> Result<> {
                                         std::error_code error;
                                         options.config_path = std::filesystem::absolute(path, error).string();
                                         if (error) return fail("--conf '{}': {}", path, error.message());
                                         return {};
                                       }};

const Option<StartOptions> kSiteProgramsOption{
    {.name = "run-site-programs", .help = "run the programs that the file names, even if it describes other machines"},
    [](StartOptions& options, std::string_view /*value*/) -> Result<> {
      options.runs_site_programs = true;
      return {};
    }};

const Option<StartOptions> kVerboseOption{{.name = "verbose", .letter = 'v', .help = "log more; may be repeated"},
                                          [](StartOptions& options, std::string_view /*value*/) -> Result<> {
                                            ++options.verbosity;
                                            return {};
                                          }};

Result<Setup> choose_setup(const ClusterFolder& folder, const StartOptions& options) {
  TRY(prepare_folder(folder));
  Setup setup = recall_setup(folder).value_or(Setup{});
  // Leave to run one file's programs does not pass to another.
  if (options.config_path && *options.config_path != setup.config_path) setup = {*options.config_path};
  if (options.config_path) setup.config_owner = owner_of(setup.config_path).value_or(setup.config_owner);
  setup.runs_site_programs = setup.runs_site_programs || options.runs_site_programs;
  if (setup.config_path.empty()) {
    TRY_ASSIGN(setup.config_path, default_config(folder));
  }
  return setup;
}

namespace {

// More would exhaust the processes or memory of most machines.
constexpr std::size_t kMostLocalAgents = 4096;

// The folders above root's cluster are not ours to change, and may be as they are on purpose.
void warn_about_parents(Console& console, const ClusterFolder& folder) {
  for (std::string path = folder.path(); ::geteuid() == 0 && path != "/"; path = parent_folder(path)) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) continue;
    if ((status.st_mode & S_IXOTH) == 0)
      console.complain(format("Other users cannot enter {}, so they cannot use this cluster.", path));
    if (status.st_uid != 0 || ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0 && (status.st_mode & S_ISVTX) == 0)) {
      console.complain(format("Whoever can write to {} can take over this cluster, which runs as root.", path));
    }
  }
}

// A configuration that the running controller refuses is not remembered.
Result<> apply_setup(const ClusterFolder& folder, const Setup& setup, const LocalConfig& local, bool was_named) {
  const std::optional<Setup> before = recall_setup(folder);
  const bool has_changed = was_named || before != setup || kept_copy(folder).value_or("") != local.text;
  TRY(remember_setup(folder, setup));
  if (!has_changed || !has_controller(running_daemons(folder))) return {};

  pb::Call call;
  call.mutable_reconfigure();
  const Result<pb::Reply> reply = call_controller(std::move(call), folder);
  if (reply) return {};
  if (before) TRY(remember_setup(folder, *before));
  return Failure{reply.error()};
}

Result<> up(Console& console, const ClusterFolder& folder, const StartOptions& options) {
  TRY_ASSIGN(const Setup setup, choose_setup(folder, options));
  // Two at once would start each daemon twice.
  TRY_ASSIGN(const Descriptor turn, open_file(folder.file("state"), O_RDONLY | O_DIRECTORY));
  ::flock(turn.get(), LOCK_EX);

  TRY_ASSIGN(const LocalConfig local, load_local_config(folder, setup));
  const auto nodes = static_cast<std::size_t>(std::ranges::count(local.config.nodes, false, &pb::NodeSpec::future));
  if (nodes > kMostLocalAgents)
    return fail("{} has {} nodes, and one machine can stand in for at most {}", setup.config_path, nodes,
                kMostLocalAgents);
  for (const std::string& notice : local.notices) console.complain(notice);
  if (options.verbosity > 0) {
    for (const std::string& detail : local.details) console.complain(detail);
  }
  warn_about_parents(console, folder);
  TRY(apply_setup(folder, setup, local, options.config_path.has_value()));

  TRY_ASSIGN(const std::size_t started, bring_up(folder, local.config, options.verbosity));
  console.print(
      printable(format("Cluster {} is {}up, with {} node{}. To use it:  . {}", local.config.cluster_name,
                       started == 0 ? "already " : "", nodes, nodes == 1 ? "" : "s", shell_quote(folder.file("env")))) +
      '\n');
  return {};
}

}  // namespace

int run_up(Console& console, Words words) {
  constexpr Synopsis kSynopsis{
      .usage = "[DIR] [OPTIONS]",
      .about =
          "Starts a cluster on this machine, with its state and logs in DIR. Run again, it starts only what is "
          "missing.",
      .examples =
          "  sluice up                                  one node, with this machine's hardware\n"
          "  sluice up /tmp/trial --conf slurm.conf     a site's layout, tried out here\n"};
  StartOptions options;
  const auto operands = read_command_line(console, kSynopsis,
                                          std::array{kConfOption, kSiteProgramsOption, kVerboseOption}, words, options);
  if (!operands) return operands.error();
  const Result<ClusterFolder> folder = folder_from(*operands);
  const Result<> result = folder ? up(console, *folder, options) : Failure{folder.error()};
  return result ? 0 : console.error(result.error());
}

}  // namespace sluice
