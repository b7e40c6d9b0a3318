// The system's user database, with recent answers remembered: behind it there may be a slow directory server.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace sluice {

struct User {
  std::string name;  // The number, if the database does not know the uid.
  std::string home = "/";
  std::string shell = "/bin/sh";
  std::vector<std::uint32_t> groups;
};

class Users {
 public:
  // Valid until the next call.
  const User& user(std::uint32_t uid);
  std::string group_name(std::uint32_t gid);

  static std::optional<std::uint32_t> uid_named(const std::string& name);

 private:
  void expire();

  std::map<std::uint32_t, User> users_;
  std::map<std::uint32_t, std::string> groups_;
  User unknown_;
  std::chrono::steady_clock::time_point expiry_;
};

}  // namespace sluice
