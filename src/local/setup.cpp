#include "local/setup.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/files.h"
#include "base/limits.h"
#include "base/process.h"
#include "base/text.h"
#include "daemon/presence.h"
#include "model/gres_text.h"

namespace sluice {
namespace {

constexpr std::size_t kLargestConfig = 64 * kMebibyte;
constexpr std::string_view kEnvHeading = "# Points the Slurm commands at this Sluice cluster. Load it with:  . ";

// Syncing is slow and a full disk refuses it, so a file that is right is left alone.
Result<> write_if_changed(const std::string& path, std::string_view content, mode_t mode) {
  if (const Result<std::string> old = read_file(path, kLargestConfig); old && *old == content) return {};
  return replace_file(path, content, mode);
}

// Whoever could replace a part of the folder could have their own code run as any user. What is absent passes.
Result<> check_ours(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0 || status.st_uid == ::geteuid()) return {};
  return fail("{} belongs to another user (uid {})", path, status.st_uid);
}

Result<> write_env(const ClusterFolder& folder) {
  TRY_ASSIGN(const std::string prefix, installation_prefix());
  const std::string path = folder.file("env");
  TRY(check_ours(path));
  if (::access(path.c_str(), F_OK) == 0 && !read_file(path, kMebibyte).value_or("").starts_with(kEnvHeading)) {
    return fail("{} is not Sluice's, and would be overwritten; give the cluster a folder of its own", path);
  }
  return write_if_changed(path,
                          format("{}FOLDER/env\nexport {}={}\nexport PATH={}:\"$PATH\"\n", kEnvHeading, kFolderVariable,
                                 shell_quote(folder.path()), shell_quote(path_from(prefix, "bin"))),
                          0644);
}

bool is_loopback(std::string_view host) {
  return host.starts_with("localhost") || host.starts_with("127.") || host == "::1";
}

// A file with bare node names and no controller is a layout made for trying out; no site could run it.
bool describes_other_machines(const Config& config) {
  const std::string own_name = short_host_name();
  const auto is_other = [&](std::string_view host) {
    return !is_loopback(host) && !equals_ignoring_case(host.substr(0, host.find('.')), own_name);
  };
  const bool names_controller = !std::ranges::all_of(config.controller_hosts, is_loopback);
  return std::ranges::any_of(config.controller_hosts, is_other) ||
         std::ranges::any_of(config.nodes, [&](const pb::NodeSpec& node) {
           const bool has_address = node.host_name() != node.name() || node.address() != node.name();
           return (names_controller || has_address) && is_other(node.host_name()) && is_other(node.address());
         });
}

void hold_back_site_programs(LocalConfig& local) {
  for (const auto& [key, program] : kProgramsThatRun) (local.config.*program).clear();
  if (local.config.site_programs.empty()) return;
  local.notices.emplace_back(
      "The file describes other machines, so these programs of the site's are not run (see --run-site-programs):");
  for (const pb::Setting& program : local.config.site_programs)
    local.notices.push_back(format("  {}={}", program.key(), program.value()));
}

// Each finding is told once, however many lines have it. Those about missing features share one line, so that the
// ones that must be read stand out.
void tell_findings(const std::vector<Finding>& findings, LocalConfig& local) {
  std::map<std::string_view, int> counts;
  for (const Finding& finding : findings) ++counts[finding.message];
  std::vector<std::string_view> unsupported;
  for (const Finding& finding : findings) {
    const int count = std::exchange(counts[finding.message], 0);
    if (count == 0) continue;
    const bool is_unsupported = finding.kind == Finding::Kind::kUnsupported;
    if (is_unsupported && std::ranges::find(unsupported, finding.key) == unsupported.end())
      unsupported.push_back(finding.key);
    const std::string others = count > 1 ? format(" (and on {} more lines)", count - 1) : "";
    auto& lines = is_unsupported || finding.kind == Finding::Kind::kNoEffect ? local.details : local.notices;
    lines.push_back(format("{}:{}: {}{}", finding.file, finding.line, finding.message, others));
  }
  if (!unsupported.empty())
    local.notices.push_back(format("Not supported, and so without effect (-v says why): {}", join(unsupported, ", ")));
}

void list_setting(Config& config, const std::string& key, const std::string& value) {
  auto setting = std::ranges::find(config.listing, key, &pb::Setting::key);
  if (setting == config.listing.end()) setting = config.listing.emplace(setting);
  setting->set_key(key);
  setting->set_value(value);
}

}  // namespace

Result<ClusterFolder> folder_from(const std::vector<std::string>& operands) {
  if (operands.size() > 1) return fail("'{}' is one word too many", operands[1]);
  std::string path =
      operands.empty() ? std::string{environment_variable(kFolderVariable).value_or("")} : operands.front();
  if (operands.empty() && path.empty()) path = ClusterFolder::own().path();
  std::error_code error;
  path = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error).string();
  if (error || path.empty())
    return fail("'{}' cannot be the cluster's folder: {}", operands.empty() ? "" : operands.front(), error.message());
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return ClusterFolder{std::move(path)};
}

Result<> prepare_folder(const ClusterFolder& folder) {
  ::umask(022);
  const std::string& path = folder.path();
  TRY(make_folders(path));
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return fail_errno(path);
  if (!S_ISDIR(status.st_mode)) return fail("{} is not a folder", path);

  TRY(check_ours(path));
  mode_t mode = status.st_mode & ALLPERMS;
  if ((mode & (S_IWGRP | S_IWOTH)) != 0) mode |= S_ISVTX;
  // A private folder that was made for the cluster, as by mktemp -d, is opened to the users that root's cluster serves.
  const auto is_harmless = [](std::string_view name) { return name == "lost+found" || name.ends_with(".conf"); };
  if (::geteuid() == 0 && std::ranges::all_of(list_folder(path), is_harmless)) mode |= S_IXGRP | S_IXOTH;
  if (mode != (status.st_mode & ALLPERMS) && ::chmod(path.c_str(), mode) != 0) return fail_errno(path);

  TRY(write_env(folder));
  for (const auto& [name, access] : {std::pair{"state", 0700U}, {"log", 0700U}, {"run", 0711U}, {"spool", 0711U}}) {
    TRY(make_folders(folder.file(name), access));
    TRY(check_ours(folder.file(name)));
  }
  return {};
}

Result<> check_owned_cluster(const ClusterFolder& folder) {
  if (::access(folder.file("state").c_str(), R_OK) == 0) return {};
  if (errno == EACCES) return fail("the cluster in {} is another user's; `sinfo` shows how it is", folder.path());
  return fail("there is no cluster in {}; `sluice up` starts one", folder.path());
}

// The file has a line for the flag, one for the owner, and then the path, which may hold anything.
std::optional<Setup> recall_setup(const ClusterFolder& folder) {
  const Result<std::string> text = read_file(folder.file("state/setup"), kMebibyte);
  if (!text) return std::nullopt;
  const auto [flag, rest] = split_once(*text, '\n');
  const auto [owner, path] = split_once(rest, '\n');
  return Setup{std::string{path}, parse_number<std::uint32_t>(owner).value_or(0), flag == "true"};
}

std::optional<std::uint32_t> owner_of(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 ? std::optional{status.st_uid} : std::nullopt;
}

Result<> remember_setup(const ClusterFolder& folder, const Setup& setup) {
  return write_if_changed(folder.file("state/setup"),
                          format("{}\n{}\n{}", setup.runs_site_programs, setup.config_owner, setup.config_path), 0600);
}

Result<std::string> default_config(const ClusterFolder& folder) {
  std::string path = folder.file("slurm.conf");
  TRY(check_ours(path));
  if (::access(path.c_str(), F_OK) == 0) return path;
  TRY_ASSIGN(const pb::NodeSpec node, detect_hardware(Gpus::kDetect));
  std::vector<std::string> gpus;
  for (const pb::Gres& kind : node.resources()) gpus.push_back(gres_text(kind));
  TRY(replace_file(path,
                   format("# Made by `sluice up` for this machine. After a change, run `sluice up` again.\n"
                          "ClusterName=sluice\n"
                          "SelectTypeParameters=CR_CPU_Memory\n"
                          "AccountingStorageTRES=gres/gpu\n"
                          "SlurmdTimeout=0\n"
                          "ReturnToService=2\n"
                          "DefMemPerCPU={}\n"
                          "NodeName={} CPUs={} Sockets={} CoresPerSocket={} ThreadsPerCore={} RealMemory={}{}\n"
                          "PartitionName=batch Nodes=ALL Default=YES MaxTime=INFINITE State=UP\n",
                          std::max<std::uint64_t>(node.memory() / node.cpus(), 1), node.name(), node.cpus(),
                          node.sockets(), node.cores_per_socket(), node.threads_per_core(), node.memory(),
                          gpus.empty() ? "" : " Gres=" + join(gpus)),
                   0644));
  return path;
}

Result<> keep_copy(const ClusterFolder& folder, const std::string& text) {
  return write_if_changed(folder.file("state/slurm.conf"), text, 0600);
}

Result<std::string> kept_copy(const ClusterFolder& folder) {
  return read_file(folder.file("state/slurm.conf"), kLargestConfig);
}

Result<LocalConfig> load_local_config(const ClusterFolder& folder, const Setup& setup, Gpus gpus) {
  LocalConfig local;
  // Once a file in a shared folder has gone, anyone can put another in its place.
  if (const auto owner = owner_of(setup.config_path); owner && *owner != setup.config_owner && *owner != ::geteuid()) {
    return fail("{} now belongs to another user (uid {}); if that is right, name it again with --conf",
                setup.config_path, *owner);
  }
  Result<std::string> text = read_file(setup.config_path, kLargestConfig);
  if (!text && errno == ENOENT && recall_setup(folder).value_or(Setup{}).config_path == setup.config_path &&
      kept_copy(folder)) {
    local.notices.push_back(format("{} has gone, so the copy that was kept of it is used.", setup.config_path));
    text = kept_copy(folder);
  }
  TRY_ASSIGN(local.text, std::move(text));
  TRY_ASSIGN(const pb::NodeSpec hardware, detect_hardware(gpus));
  TRY_ASSIGN(LoadedConfig loaded, parse_config(local.text, setup.config_path, hardware));
  local.config = std::move(loaded.config);
  tell_findings(loaded.findings, local);
  if (!setup.runs_site_programs && describes_other_machines(local.config)) hold_back_site_programs(local);
  for (const auto& [key, program] : kProgramsThatRun) {
    if ((local.config.*program).empty()) list_setting(local.config, std::string{key}, "(null)");
  }
  list_setting(local.config, "SLURM_CONF", setup.config_path);
  return local;
}

}  // namespace sluice
