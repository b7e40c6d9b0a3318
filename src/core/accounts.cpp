#include "core/accounts.h"

#include <algorithm>

#include "base/text.h"
#include "core/accounts_edit.h"
#include "core/accounts_select.h"
#include "model/messages.h"

namespace sluice {
namespace {

void add_root_association(AccountBook& book, std::string_view user) {
  pb::LastIds ids = book.last_ids();
  ids.set_association(ids.association() + 1);
  pb::Association link;
  link.set_id(ids.association());
  link.set_account(std::string{kRootName});
  if (user.empty()) {
    link.mutable_grant()->mutable_qos()->set_from_nothing(true);
    link.mutable_grant()->mutable_qos()->add_added(std::string{kNormalQos});
  } else {
    link.set_user(std::string{user});
  }
  book.put(std::move(ids));
  book.put(std::move(link));
}

void add_founder(AccountBook& book, std::string_view name) {
  pb::User user;
  user.set_name(std::string{name});
  user.set_default_account(std::string{kRootName});
  user.set_level(pb::User::ADMINISTRATOR);
  book.put(std::move(user));
  add_root_association(book, name);
}

// What every cluster starts with. It is the same each time, so only changes to it are stored.
void found(AccountBook& book, std::string_view owner) {
  pb::Qos normal;
  normal.set_name(std::string{kNormalQos});
  normal.set_id(1);
  normal.set_description("Normal QOS default");
  pb::LastIds ids;
  ids.set_qos(normal.id());
  pb::Account root;
  root.set_name(std::string{kRootName});
  root.set_description("default root account");
  root.set_organization(root.name());
  book.put(std::move(normal));
  book.put(std::move(ids));
  book.put(std::move(root));
  add_root_association(book, {});
  add_founder(book, kRootName);
  if (owner != kRootName) add_founder(book, owner);
}

// The association for the first of the partitions, provided that there is one for each of them.
const pb::Association* association_for(const AccountBook& book, const pb::Owner& owner, std::string_view partitions) {
  if (owner.user().empty()) return nullptr;
  const pb::Association* const general = book.association(owner.account(), owner.user());
  const pb::Association* first = nullptr;
  for (const std::string_view partition : split(partitions)) {
    const pb::Association* const special = book.association(owner.account(), owner.user(), partition);
    if (special == nullptr && general == nullptr) return nullptr;
    if (first == nullptr) first = special != nullptr ? special : general;
  }
  return first != nullptr ? first : general;
}

std::string default_qos(const pb::Grant& grant) {
  if (grant.has_default_qos()) return grant.default_qos();
  return grant.qos().added_size() == 1 ? grant.qos().added(0) : std::string{kNormalQos};
}

std::string explain_no_association(const AccountBook& book, const pb::Owner& owner) {
  std::vector<std::string> choices;
  for (const pb::Association* link : book.associations_of(owner.user())) {
    choices.push_back(link->has_partition() ? format("{} (in {})", link->account(), link->partition())
                                            : link->account());
  }
  if (!choices.empty()) return format("{} may charge: {}", owner.user(), join(choices, ", "));
  return format("{0} has no account; an operator can give one with: sacctmgr add user {0} account=NAME", owner.user());
}

}  // namespace

bool is_change(const pb::ManageAccounts& call) { return call.verb() != pb::ManageAccounts::SHOW; }

Accounts::Accounts(const Config& config, std::string cluster_owner, std::vector<pb::AccountingRecord> stored)
    : config_{&config}, cluster_owner_{std::move(cluster_owner)} {
  found(book_, cluster_owner_);
  for (pb::AccountingRecord& record : stored) book_.put(std::move(record));
  AccountingChanges known_already;
  book_.keep(known_already);
}

AdminLevel Accounts::admin_level(std::string_view user) const {
  if (user.empty()) return AdminLevel::kNone;
  if (user == kRootName || user == cluster_owner_ || user == config_->administrator) return AdminLevel::kAdministrator;
  const pb::User* const known = book_.user(user);
  return known != nullptr ? to_admin_level(known->level()) : AdminLevel::kNone;
}

Result<> Accounts::admit(pb::Owner& owner, std::string_view partition) const {
  if (!owner.account().empty()) {
    owner.set_account(to_lower(owner.account()));
  } else if (const pb::User* const user = book_.user(owner.user())) {
    owner.set_account(user->default_account());
  }
  const pb::Association* const link = association_for(book_, owner, partition);
  if (link == nullptr && (config_->enforce_associations || config_->enforce_qos)) {
    return refuse(message::kBadAccount, explain_no_association(book_, owner));
  }

  const pb::Grant grant = link != nullptr ? book_.grant_in_force(*link) : pb::Grant{};
  owner.set_qos(owner.qos().empty() ? default_qos(grant) : to_lower(owner.qos()));
  if (config_->enforce_qos && !std::ranges::binary_search(grant.qos().added(), owner.qos())) {
    return refuse(message::kBadQos, format("in account {}, {} may use: {}", owner.account(), owner.user(),
                                           join(grant.qos().added(), ", ")));
  }
  return {};
}

bool Accounts::is_within(std::string_view account, std::string_view ancestor) const {
  return book_.is_within(to_lower(account), to_lower(ancestor));
}

Result<pb::AccountsReply> Accounts::manage(const pb::ManageAccounts& call, AdminLevel caller, const InUse& in_use,
                                           AccountingChanges& changes) {
  pb::AccountsReply reply;
  reply.set_cluster(config_->cluster_name);
  if (!config_->controller_hosts.empty()) reply.set_controller_host(config_->controller_hosts.front());

  const auto& clusters = call.where().clusters();
  const auto is_this = [&](const std::string& name) { return equals_ignoring_case(name, reply.cluster()); };
  if (const auto other = std::ranges::find_if_not(clusters, is_this);
      other != clusters.end() && call.verb() == pb::ManageAccounts::ADD) {
    return refuse(format("This cluster '{}' doesn't exist.", *other), format("this one is called {}", reply.cluster()));
  }
  if (!clusters.empty() && std::ranges::none_of(clusters, is_this)) return reply;
  if (!is_change(call)) {
    show_accounting(book_, call, reply);
    return reply;
  }

  const Result<> edited = edit_accounting({book_, call, caller, cluster_owner_, in_use, reply});
  const bool did_something = reply.accounts_size() + reply.users_size() + reply.qos_size() + reply.links_size() > 0;
  if (edited && did_something && !call.rehearse()) {
    book_.keep(changes);
  } else {
    book_.undo();
  }
  TRY(edited);
  return reply;
}

}  // namespace sluice
