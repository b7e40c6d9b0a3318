#include "daemon/users.h"

#include <grp.h>
#include <pwd.h>

namespace sluice {

// NOLINTBEGIN(concurrency-mt-unsafe): only a daemon's loop looks users up.

void Users::expire() {
  const auto now = std::chrono::steady_clock::now();
  if (now < expiry_) return;
  expiry_ = now + std::chrono::seconds{10};
  users_.clear();
  groups_.clear();
}

const User& Users::user(std::uint32_t uid) {
  expire();
  if (const auto known = users_.find(uid); known != users_.end()) return known->second;
  const passwd* entry = ::getpwuid(uid);
  if (entry == nullptr) return unknown_ = {.name = std::to_string(uid)};

  User found{.name = entry->pw_name, .home = entry->pw_dir};
  if (*entry->pw_shell != '\0') found.shell = entry->pw_shell;
  const gid_t primary = entry->pw_gid;
  int count = 32;
  do {
    found.groups.resize(static_cast<std::size_t>(count));
  } while (::getgrouplist(found.name.c_str(), primary, found.groups.data(), &count) < 0);
  found.groups.resize(static_cast<std::size_t>(count));
  return users_[uid] = std::move(found);
}

std::string Users::group_name(std::uint32_t gid) {
  expire();
  if (const auto known = groups_.find(gid); known != groups_.end()) return known->second;
  const group* entry = ::getgrgid(gid);
  return entry == nullptr ? std::to_string(gid) : groups_[gid] = entry->gr_name;
}

std::optional<std::uint32_t> Users::uid_named(const std::string& name) {
  const passwd* entry = ::getpwnam(name.c_str());
  return entry == nullptr ? std::nullopt : std::optional{entry->pw_uid};
}

// NOLINTEND(concurrency-mt-unsafe)

}  // namespace sluice
