#include "node/measure/waits.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/files.h"
#include "base/text.h"
#include "model/usage.h"
#include "node/kernel_files.h"

namespace sluice {
namespace {

constexpr std::size_t kMostWaiters = 16;
constexpr std::size_t kMostDescriptors = 128;
constexpr std::size_t kMostRememberedSockets = 4096;

bool is_remote(std::string_view type) {
  constexpr auto kKinds = std::to_array<std::string_view>(
      {"9p", "afs", "beegfs", "ceph", "cifs", "fuse", "gpfs", "lustre", "nfs", "panfs", "smb", "virtiofs", "wekafs"});
  return std::ranges::any_of(kKinds, [&](std::string_view kind) { return type.starts_with(kind); });
}

bool is_data_file(std::string_view target) {
  return target.starts_with('/') && !target.starts_with("/dev/") && !target.starts_with("/proc/") &&
         !target.starts_with("/sys/");
}

std::vector<std::string> first_descriptors(const std::string& process_folder) {
  std::vector<std::string> numbers;
  DIR* const folder = ::opendir(path_from(process_folder, "fd").c_str());
  if (folder == nullptr) return numbers;
  for (const dirent* entry = nullptr; numbers.size() < kMostDescriptors && (entry = ::readdir(folder)) != nullptr;) {
    if (is_digit(entry->d_name[0])) numbers.emplace_back(entry->d_name);
  }
  ::closedir(folder);
  return numbers;
}

// Every task has a socket for PMI, which is no reason to read the tables of connections.
bool is_tcp(const std::string& descriptor_path) {
  std::array<char, 32> protocol{};
  return ::getxattr(descriptor_path.c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1) < 0 ||
         std::string_view{protocol.data()}.contains("TCP");
}

std::uint32_t from_hex(std::string_view digits) {
  std::uint32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, 16);
  return number;
}

// ADDRESS:PORT in hexadecimal, the address as one or four words in the machine's byte order.
std::string show_endpoint(std::string_view field) {
  constexpr std::size_t kWordDigits = 8;
  const auto [digits, port] = split_once(field, ':');
  std::array<std::uint32_t, 4> words{};
  const std::size_t count = std::min(digits.size() / kWordDigits, words.size());
  for (std::size_t i = 0; i < count; ++i) words.at(i) = from_hex(digits.substr(i * kWordDigits, kWordDigits));
  const bool is_mapped = words[0] == 0 && words[1] == 0 && words[2] == htonl(0xffff);
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (count == 1 || is_mapped) {
    return format("{}:{}", ::inet_ntop(AF_INET, &words.at(count - 1), text.data(), text.size()), from_hex(port));
  }
  return format("[{}]:{}", ::inet_ntop(AF_INET6, words.data(), text.data(), text.size()), from_hex(port));
}

}  // namespace

std::map<std::uint64_t, std::string> parse_services(std::string_view tables) {
  enum Column : std::uint8_t { kLocal = 1, kRemote = 2, kState = 3, kInode = 9 };
  constexpr std::string_view kListening = "0A";
  const auto local_port = [](const auto& row) { return split_once(row[kLocal], ':').after; };
  std::vector<std::vector<std::string_view>> connections;
  std::set<std::string_view> listening_ports;
  for (const std::string_view line : split(tables, "\n")) {
    std::vector<std::string_view> row = split(line, " ");
    if (row.size() <= kInode) continue;
    if (row[kState] == kListening) listening_ports.insert(local_port(row));
    connections.push_back(std::move(row));
  }
  std::map<std::uint64_t, std::string> services;
  for (const auto& row : connections) {
    const std::uint64_t inode = parse_number<std::uint64_t>(row[kInode]).value_or(0);
    if (inode != 0 && !listening_ports.contains(local_port(row))) services[inode] = show_endpoint(row[kRemote]);
  }
  return services;
}

void WaitFinder::add_sample(std::span<const Waiter> waiters, std::chrono::milliseconds duration, pb::Usage& usage) {
  mounts_.clear();
  has_read_services_ = false;
  if (services_.size() > kMostRememberedSockets) services_.clear();

  const std::size_t examined = std::min(waiters.size(), kMostWaiters);
  pb::Usage sample;
  for (std::size_t count = 0; count < examined; ++count) {
    for (const auto& [kind, name] : open_places(waiters[next_waiter_++ % waiters.size()])) {
      pb::Wait& wait = *sample.add_waits();
      wait.set_kind(kind);
      wait.set_name(name);
      wait.set_milliseconds(static_cast<std::uint64_t>(duration.count()) * waiters.size() / examined);
    }
  }
  add_waits(usage, sample);
}

WaitFinder::Names WaitFinder::open_places(const Waiter& waiter) {
  constexpr std::string_view kSocket = "socket:[";
  const std::string folder = format("/proc/{}", waiter.pid);
  Names names;
  for (const std::string& number : first_descriptors(folder)) {
    const std::string target = read_link(format("{}/fd/{}", folder, number)).value_or("");
    if (target.starts_with(kSocket)) {
      if (!is_tcp(format("{}/fd/{}", folder, number))) continue;
      const std::string& service = service_of(folder, number_after(target, kSocket).value_or(0));
      if (!service.empty()) names.emplace(pb::Wait::SERVICE, service);
    } else if (waiter.mounts != Waiter::Mounts::kNone && is_data_file(target)) {
      const Place& mount =
          mount_of(folder, number_after(read_setting(folder, "fdinfo/" + number), "mnt_id:").value_or(0));
      if (!mount.name.empty() && (mount.is_remote || waiter.mounts == Waiter::Mounts::kAll))
        names.emplace(pb::Wait::MOUNT, mount.name);
    }
  }
  return names;
}

const WaitFinder::Place& WaitFinder::mount_of(const std::string& process_folder, std::uint64_t id) {
  if (!mounts_.contains(id)) {
    for (Mount& mount : parse_mounts(read_setting(process_folder, "mountinfo")))
      mounts_[mount.id] = {std::move(mount.point), is_remote(mount.type)};
  }
  return mounts_[id];
}

const std::string& WaitFinder::service_of(const std::string& process_folder, std::uint64_t inode) {
  // The kernel walks all of the machine's connections to make these tables, so they are read only for a new socket.
  if (!services_.contains(inode) && !std::exchange(has_read_services_, true)) {
    const std::string tables =
        read_setting(process_folder, "net/tcp") + '\n' + read_setting(process_folder, "net/tcp6");
    for (auto& [known, service] : parse_services(tables)) services_[known] = std::move(service);
  }
  return services_[inode];
}

}  // namespace sluice
