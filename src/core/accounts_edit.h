// Adding, modifying and deleting accounting records.
#pragma once

#include "core/accounts.h"

namespace sluice {

constexpr AdminLevel to_admin_level(pb::User::Level level) {
  static_assert(static_cast<AdminLevel>(pb::User::ADMINISTRATOR) == AdminLevel::kAdministrator);
  return static_cast<AdminLevel>(level);
}

struct AccountsEdit {
  AccountBook& book;
  const pb::ManageAccounts& call;
  AdminLevel caller;
  std::string_view cluster_owner;
  const Accounts::InUse& in_use;
  pb::AccountsReply& touched;
};

// After a failure the book is half edited, and must be undone.
Result<> edit_accounting(const AccountsEdit& edit);

}  // namespace sluice
