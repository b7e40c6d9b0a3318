#include "core/accounts_edit.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/display.h"
#include "base/text.h"
#include "core/accounts_select.h"
#include "model/messages.h"

namespace sluice {
namespace {

using Call = pb::ManageAccounts;
using Links = AccountBook::List<pb::Association>;

constexpr std::size_t kMaxNameBytes = 255;
constexpr std::size_t kMaxTextBytes = 1024;
constexpr std::size_t kMaxAssociationsAtOnce = 100'000;

std::string describe(const pb::Association& link) {
  return link.user().empty() ? format("\n A = {}", link.account())
                             : format("\n A = {:<10} U = {}", link.account(), link.user());
}

void note(const AccountsEdit& edit, const pb::Association& link) {
  pb::AccountsReply::Link& noted = *edit.touched.add_links();
  *noted.mutable_association() = link;
  if (link.user().empty()) noted.set_parent(edit.book.account(link.account())->parent());
}

// Checks.

Result<> check_name(std::string_view name) {
  if (name.empty() || name.size() > kMaxNameBytes || name.contains(',') || printable(name) != name) {
    return fail("'{}' is not a name: it needs 1 to {} bytes of text, with no comma.", name.substr(0, kMaxNameBytes),
                kMaxNameBytes);
  }
  return {};
}

Result<> check_account(const AccountBook& book, std::string_view name) {
  if (book.account(name) != nullptr) return {};
  return fail("This account '{}' doesn't exist.\n       Contact your admin to add this account.", name);
}

Result<> check_qos(const AccountBook& book, std::string_view name) {
  if (book.qos(name) != nullptr) return {};
  std::vector<std::string_view> names;
  for (const pb::Qos* qos : book.all_qos()) names.push_back(qos->name());
  return fail("You gave a bad qos '{}'. Valid QOS's are {}", name, join(names));
}

Result<> check_values(const AccountsEdit& edit) {
  const Call::Values& set = edit.call.set();
  if (std::max(set.description().size(), set.organization().size()) > kMaxTextBytes) {
    return fail("A description or an organization may have at most {} bytes.", kMaxTextBytes);
  }
  if (set.has_parent() && edit.book.account(set.parent()) == nullptr) {
    return fail("Parent account '{}' doesn't exist.\n       Contact your admin to add this account.", set.parent());
  }
  if (set.has_default_account()) TRY(check_account(edit.book, set.default_account()));
  if (!set.grant().default_qos().empty()) TRY(check_qos(edit.book, set.grant().default_qos()));
  for (const std::string& name : set.grant().qos().added()) TRY(check_qos(edit.book, name));
  for (const std::string& name : set.grant().qos().removed()) TRY(check_qos(edit.book, name));
  return {};
}

Result<> check_outranks(const AccountsEdit& edit, pb::User::Level level) {
  if (to_admin_level(level) <= edit.caller) return {};
  return refuse(message::kAccessDenied, "only an administrator can make or unmake an administrator");
}

Result<> check_default_qos(const AccountBook& book, const Links& links) {
  std::string faults;
  for (const pb::Association* link : links) {
    const pb::Grant grant = book.grant_in_force(*link);
    if (grant.has_default_qos() && !std::ranges::binary_search(grant.qos().added(), grant.default_qos())) {
      faults += format("{} DefQOS = {}", describe(*link), grant.default_qos());
    }
  }
  if (faults.empty()) return {};
  return fail("These associations don't have access to their default qos.{}", faults);
}

bool has_association(const AccountBook& book, std::string_view user, std::string_view account) {
  return std::ranges::any_of(book.associations_of(user), [&](const auto* link) { return link->account() == account; });
}

// Changes to single records.

void amend(pb::Grant& grant, const pb::Grant& change) {
  if (change.has_shares()) grant.set_shares(change.shares());
  if (change.has_uses_parent_shares()) grant.set_uses_parent_shares(true);
  if (change.has_default_qos()) grant.set_default_qos(change.default_qos());
  if (grant.default_qos().empty()) grant.clear_default_qos();
  if (change.has_qos()) sluice::amend(*grant.mutable_qos(), change.qos());
  if (change.qos().from_nothing() && change.qos().added().empty()) grant.clear_qos();  // QOS='' inherits again.
}

Result<> add_association(const AccountsEdit& edit, const std::string& account, const std::string& user = {},
                         const std::string& partition = {}) {
  if (edit.book.association(account, user, partition) != nullptr) return {};
  pb::LastIds ids = edit.book.last_ids();
  ids.set_association(ids.association() + 1);
  pb::Association link;
  link.set_id(ids.association());
  link.set_account(account);
  if (!user.empty()) link.set_user(user);
  if (!partition.empty()) link.set_partition(partition);
  amend(*link.mutable_grant(), edit.call.set().grant());
  note(edit, link);
  edit.book.put(ids);
  edit.book.put(link);
  return check_default_qos(edit.book, {&link});
}

void regrant(const AccountsEdit& edit, pb::Association link) {
  amend(*link.mutable_grant(), edit.call.set().grant());
  note(edit, link);
  edit.book.put(std::move(link));
}

// An account that is moved below one of its own descendants first leaves its place to that one.
Result<> move_account(AccountBook& book, pb::Account& account, const std::string& parent) {
  if (!account.has_parent()) return fail("The root account can have no parent.");
  if (account.name() == parent) return fail("The account '{}' cannot be its own parent.", parent);
  if (book.is_within(parent, account.name())) {
    pb::Account heir = *book.account(parent);
    heir.set_parent(account.parent());
    book.put(std::move(heir));
  }
  account.set_parent(parent);
  return {};
}

// Removes associations, and gives the users who are left with none.
Result<std::vector<pb::User>> remove_associations(const AccountsEdit& edit, const Links& links) {
  std::set<std::string> users;
  std::string busy;
  for (const pb::Association* link : links) {
    if (link->account() == kRootName && link->partition().empty() &&
        (link->user() == kRootName || link->user() == edit.cluster_owner)) {
      return fail("You are not allowed to remove {} from the root account.", link->user());
    }
    if (edit.in_use(link->account(), link->user())) busy += describe(*link);
    if (!link->user().empty()) users.insert(link->user());
    edit.book.erase(*link);
  }
  if (!busy.empty()) return fail("Error with request: Job(s) active, cancel job(s) before remove{}", busy);

  std::vector<pb::User> unattached;
  std::string stranded;
  for (const std::string& name : users) {
    const pb::User& user = *edit.book.user(name);
    if (edit.book.associations_of(name).empty()) {
      unattached.push_back(user);
    } else if (!has_association(edit.book, name, user.default_account())) {
      stranded += format("\n A = {:<10} U = {}", user.default_account(), name);
    }
  }
  if (stranded.empty()) return unattached;
  return fail(
      "Error with request: You can not remove the default account of a user{}\nChange these users' default accounts "
      "first.",
      stranded);
}

// Accounts.

Result<> add_accounts(const AccountsEdit& edit) {
  const Call::Values& set = edit.call.set();
  const std::string parent = set.has_parent() ? set.parent() : std::string{kRootName};
  for (const std::string& name : edit.call.where().accounts()) {
    TRY(check_name(name));
    if (edit.book.account(name) != nullptr) continue;
    pb::Account& account = *edit.touched.add_accounts();
    account.set_name(name);
    account.set_parent(parent);
    account.set_description(set.has_description() ? set.description() : name);
    account.set_organization(parent == kRootName ? name : parent);
    if (set.has_organization()) account.set_organization(set.organization());
    edit.book.put(account);
    TRY(add_association(edit, name));
  }
  return {};
}

Result<> modify_accounts(const AccountsEdit& edit) {
  const Call::Values& set = edit.call.set();
  Selection below;
  below.set_with_subaccounts(true);
  for (const pb::Account* account : select_accounts(edit.book, edit.call.where())) below.add_accounts(account->name());
  for (const std::string& name : below.accounts()) {
    pb::Account account = *edit.book.account(name);
    if (set.has_parent()) TRY(move_account(edit.book, account, set.parent()));
    if (set.has_description()) account.set_description(set.description());
    if (set.has_organization()) account.set_organization(set.organization());
    if (set.has_description() || set.has_organization()) *edit.touched.add_accounts() = account;
    edit.book.put(std::move(account));
    if (set.has_parent() || set.has_grant()) regrant(edit, *edit.book.association(name));
  }
  return edit.touched.links().empty() ? Result<>{}
                                      : check_default_qos(edit.book, select_associations(edit.book, below));
}

Result<> delete_accounts(const AccountsEdit& edit) {
  Links links;
  for (const pb::Account* account : select_accounts(edit.book, edit.call.where())) {
    if (account->name() == kRootName) return fail("You are not allowed to remove the root account.");
    std::ranges::copy(edit.book.associations_in(account->name()), std::back_inserter(links));
    *edit.touched.add_accounts() = *account;
    edit.book.erase(*account);
  }
  for (const pb::Account& account : edit.touched.accounts()) {
    if (const auto children = edit.book.children(account.name()); !children.empty()) {
      return fail("The account '{}' is the parent of '{}': move or delete that one too.", account.name(),
                  children.front()->name());
    }
  }
  TRY_ASSIGN(std::vector<pb::User> unattached, remove_associations(edit, links));
  for (pb::User& user : unattached) {
    user.clear_default_account();
    edit.book.put(std::move(user));
  }
  return {};
}

// Users.

Result<> add_users(const AccountsEdit& edit) {
  const Call::Values& set = edit.call.set();
  const Selection& where = edit.call.where();
  std::vector<std::string> accounts(where.accounts().begin(), where.accounts().end());
  std::vector<std::string> partitions(where.partitions().begin(), where.partitions().end());
  if (set.has_default_account()) accounts.insert(accounts.begin(), set.default_account());
  if (accounts.empty()) return fail("Need name of account to add user to.");
  for (const std::string& account : accounts) TRY(check_account(edit.book, account));
  std::erase(partitions, "");
  for (const std::string& partition : partitions) TRY(check_name(partition));
  if (partitions.empty()) partitions.emplace_back();
  if (static_cast<std::size_t>(where.users_size()) > kMaxAssociationsAtOnce / (accounts.size() * partitions.size())) {
    return fail("At most {} associations can be added at once.", kMaxAssociationsAtOnce);
  }

  for (const std::string& name : where.users()) {
    TRY(check_name(name));
    const pb::User* const known = edit.book.user(name);
    pb::User user = known != nullptr ? *known : pb::User{};
    user.set_name(name);
    if (set.has_default_account() || !user.has_default_account()) user.set_default_account(accounts.front());
    if (set.has_level()) {
      TRY(check_outranks(edit, std::max(set.level(), user.level())));
      user.set_level(set.level());
    }
    if (known == nullptr) *edit.touched.add_users() = user;
    edit.book.put(std::move(user));
    for (const std::string& account : accounts) {
      for (const std::string& partition : partitions) TRY(add_association(edit, account, name, partition));
    }
  }
  return {};
}

Links select_users_associations(const AccountsEdit& edit) {
  Links links = select_associations(edit.book, edit.call.where());
  std::erase_if(links, [](const pb::Association* link) { return link->user().empty(); });
  return links;
}

Result<> modify_user(const AccountsEdit& edit, pb::User user) {
  const Call::Values& set = edit.call.set();
  if (set.has_level()) {
    TRY(check_outranks(edit, std::max(set.level(), user.level())));
    user.set_level(set.level());
  }
  if (set.has_default_account()) {
    if (!has_association(edit.book, user.name(), set.default_account())) {
      return fail("Can't modify because these users aren't associated with new default account '{}'...\n U = {}",
                  set.default_account(), user.name());
    }
    user.set_default_account(set.default_account());
  }
  *edit.touched.add_users() = user;
  edit.book.put(std::move(user));
  return {};
}

Result<> modify_users(const AccountsEdit& edit) {
  const Call::Values& set = edit.call.set();
  const Links links = select_users_associations(edit);
  if (set.has_level() || set.has_default_account()) {
    const Selection& where = edit.call.where();
    const auto users = narrows_associations(where) ? users_of(edit.book, links) : select_users(edit.book, where);
    for (const pb::User* user : users) TRY(modify_user(edit, *user));
  }
  if (!set.has_grant()) return {};
  for (const pb::Association* link : links) regrant(edit, *link);
  Links changed;
  for (const auto& link : edit.touched.links()) changed.push_back(&link.association());
  return check_default_qos(edit.book, changed);
}

Result<> delete_users(const AccountsEdit& edit) {
  const Links links = select_users_associations(edit);
  const bool in_part = narrows_associations(edit.call.where());
  if (in_part) {
    for (const pb::Association* link : links) note(edit, *link);
  }
  TRY_ASSIGN(std::vector<pb::User> leaving, remove_associations(edit, links));
  if (!in_part) {
    leaving.clear();
    for (const pb::User* user : select_users(edit.book, edit.call.where())) leaving.push_back(*user);
  }
  for (const pb::User& user : leaving) {
    TRY(check_outranks(edit, user.level()));
    *edit.touched.add_users() = user;
    edit.book.erase(user);
  }
  return {};
}

// QOS.

Result<> add_qos(const AccountsEdit& edit) {
  for (const std::string& name : edit.call.where().qos()) {
    TRY(check_name(name));
    if (edit.book.qos(name) != nullptr) continue;
    pb::LastIds ids = edit.book.last_ids();
    ids.set_qos(ids.qos() + 1);
    pb::Qos& qos = *edit.touched.add_qos();
    qos.set_name(name);
    qos.set_id(ids.qos());
    qos.set_description(edit.call.set().has_description() ? edit.call.set().description() : name);
    edit.book.put(ids);
    edit.book.put(qos);
  }
  return {};
}

Result<> modify_qos(const AccountsEdit& edit) {
  for (const pb::Qos* known : select_qos(edit.book, edit.call.where())) {
    pb::Qos& qos = *edit.touched.add_qos() = *known;
    qos.set_description(edit.call.set().description());
    edit.book.put(qos);
  }
  return {};
}

Result<> delete_qos(const AccountsEdit& edit) {
  for (const pb::Qos* qos : select_qos(edit.book, edit.call.where())) {
    if (qos->name() == kNormalQos) return fail("You are not allowed to remove the normal QOS.");
    *edit.touched.add_qos() = *qos;
    edit.book.erase(*qos);
  }
  const auto is_gone = [&](const std::string& name) { return edit.book.qos(name) == nullptr; };
  std::string faults;
  for (const pb::Association* known : edit.book.all_associations()) {
    const pb::Grant& grant = known->grant();
    if (grant.has_default_qos() && is_gone(grant.default_qos())) faults += describe(*known);
    if (std::ranges::none_of(grant.qos().added(), is_gone) && std::ranges::none_of(grant.qos().removed(), is_gone))
      continue;
    pb::Association link = *known;
    pb::QosRule& rule = *link.mutable_grant()->mutable_qos();
    for (auto* names : {rule.mutable_added(), rule.mutable_removed()}) {
      names->erase(std::remove_if(names->begin(), names->end(), is_gone), names->end());
    }
    edit.book.put(std::move(link));
  }
  if (faults.empty()) return {};
  return fail("Associations listed below have these as their Default QOS.{}", faults);
}

// The cluster's settings are those of the root account.
Result<> modify_cluster(const AccountsEdit& edit) {
  regrant(edit, *edit.book.association(kRootName));
  return check_default_qos(edit.book, edit.book.all_associations());
}

struct Action {
  Call::Verb verb;
  Call::Entity entity;
  AdminLevel needs;
  Result<> (*run)(const AccountsEdit& edit);
};

constexpr auto kActions = std::to_array<Action>({
    {Call::ADD, Call::ACCOUNT, AdminLevel::kOperator, add_accounts},
    {Call::MODIFY, Call::ACCOUNT, AdminLevel::kOperator, modify_accounts},
    {Call::DELETE, Call::ACCOUNT, AdminLevel::kOperator, delete_accounts},
    {Call::ADD, Call::USER, AdminLevel::kOperator, add_users},
    {Call::MODIFY, Call::USER, AdminLevel::kOperator, modify_users},
    {Call::DELETE, Call::USER, AdminLevel::kOperator, delete_users},
    {Call::ADD, Call::QOS, AdminLevel::kAdministrator, add_qos},
    {Call::MODIFY, Call::QOS, AdminLevel::kAdministrator, modify_qos},
    {Call::DELETE, Call::QOS, AdminLevel::kAdministrator, delete_qos},
    {Call::MODIFY, Call::CLUSTER, AdminLevel::kAdministrator, modify_cluster},
});

}  // namespace

Result<> edit_accounting(const AccountsEdit& edit) {
  for (const Action& action : kActions) {
    if (action.verb != edit.call.verb() || action.entity != edit.call.entity()) continue;
    if (edit.caller < action.needs) return refuse(message::kAccessDenied);
    TRY(check_values(edit));
    return action.run(edit);
  }
  return refuse(message::kDisabled);
}

}  // namespace sluice
