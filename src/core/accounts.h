// Accounts, users and associations: who may charge what, and who administers.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "core/accounts_book.h"
#include "model/accounts.pb.h"
#include "model/config.h"
#include "model/job.pb.h"

namespace sluice {

enum class AdminLevel : std::uint8_t { kNone, kOperator, kAdministrator };

// True if a request may change anything, and so needs an operator.
bool is_change(const pb::ManageAccounts& call);

class Accounts {
 public:
  // The root account, root's association and the normal QOS exist whatever is stored. So does an association with the
  // root account for the cluster's owner, the user who started it. The configuration must outlive this.
  Accounts(const Config& config, std::string cluster_owner, std::vector<pb::AccountingRecord> stored);

  [[nodiscard]] AdminLevel admin_level(std::string_view user) const;

  // Fills in the default account and QOS, and refuses what AccountingStorageEnforce forbids.
  Result<> admit(pb::Owner& owner, std::string_view partition) const;

  // Whether the account is the other one or lies below it, as AllowAccounts and DenyAccounts mean.
  [[nodiscard]] bool is_within(std::string_view account, std::string_view ancestor) const;

  // Whether an unfinished job of the user (or, with an empty name, of anyone) is charged to the account.
  using InUse = std::function<bool(std::string_view account, std::string_view user)>;

  // Does all of a request or none of it.
  Result<pb::AccountsReply> manage(const pb::ManageAccounts& call, AdminLevel caller, const InUse& in_use,
                                   AccountingChanges& changes);

 private:
  const Config* config_;
  std::string cluster_owner_;
  AccountBook book_;
};

}  // namespace sluice
