// sacctmgr's language: VERB ENTITY [NAMES] [where CONDITION...] [set VALUE...].
#pragma once

#include <string>
#include <string_view>

#include "commands/command_line.h"
#include "model/accounts.pb.h"

namespace sluice {

// A word that may be shortened, in any letter case, to its first few letters.
struct Spelling {
  std::string_view full;
  std::size_t shortest = 0;

  [[nodiscard]] bool matches(std::string_view typed) const;
};

struct AccountsRequest {
  pb::ManageAccounts call;
  std::string format;  // Empty for the entity's usual columns.
  bool as_tree = false;
  bool with_coordinators = false;
  bool without_limits = false;
};

// The words start with the verb.
Result<AccountsRequest> parse_accounts_request(Words words);

std::string_view level_name(pb::User::Level level);
std::string share_text(const pb::Grant& grant);
std::string qos_text(const pb::QosRule& rule);  // "a,b", or "+a,-b" for a change to another list.

}  // namespace sluice
