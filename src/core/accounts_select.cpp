#include "core/accounts_select.h"

#include <algorithm>
#include <set>

namespace sluice {
namespace {

using Call = pb::ManageAccounts;
template <class Entity>
using List = AccountBook::List<Entity>;

// One condition's values. With none, everything passes.
template <class Value = std::string_view>
class Choice {
 public:
  template <class Values>
  explicit Choice(const Values& values) : values_(values.begin(), values.end()) {}

  [[nodiscard]] bool is_open() const { return values_.empty(); }
  [[nodiscard]] bool admits(Value value) const { return is_open() || values_.contains(value); }
  [[nodiscard]] const std::set<Value>& values() const { return values_; }

 private:
  std::set<Value> values_;
};

// The conditions, made quick to test.
struct Sieve {
  const Selection& where;
  Choice<> accounts{where.accounts()};
  Choice<> users{where.users()};
  Choice<> partitions{where.partitions()};
  Choice<> qos{where.qos()};
  Choice<> parents{where.parents()};
  Choice<> default_accounts{where.default_accounts()};
  Choice<> default_qos{where.default_qos()};
  Choice<> descriptions{where.descriptions()};
  Choice<> organizations{where.organizations()};
  Choice<std::uint32_t> ids{where.ids()};

  [[nodiscard]] bool passes(const pb::Account& account) const {
    return parents.admits(account.parent()) && descriptions.admits(account.description()) &&
           organizations.admits(account.organization());
  }
  [[nodiscard]] bool passes(const pb::User& user) const {
    return default_accounts.admits(user.default_account()) && (!where.has_level() || where.level() == user.level());
  }
  [[nodiscard]] bool passes(const pb::Qos& one) const {
    return descriptions.admits(one.description()) && ids.admits(one.id());
  }
  [[nodiscard]] bool passes(const pb::Grant& grant) const {
    const auto is_named = [&](const std::string& name) { return qos.admits(name); };
    return default_qos.admits(grant.default_qos()) &&
           (qos.is_open() || std::ranges::any_of(grant.qos().added(), is_named));
  }
};

template <class Entity>
List<Entity> select(const AccountBook& book, const Sieve& sieve, const Choice<>& names,
                    const Entity* (AccountBook::*find)(std::string_view) const,
                    List<Entity> (AccountBook::*all)() const) {
  List<Entity> found = names.is_open() ? (book.*all)() : List<Entity>{};
  for (const std::string_view name : names.values()) found.push_back((book.*find)(name));
  std::erase_if(found, [&](const Entity* entity) { return entity == nullptr || !sieve.passes(*entity); });
  return found;
}

std::set<std::string_view> named_accounts(const AccountBook& book, const Sieve& sieve) {
  std::set<std::string_view> names = sieve.accounts.values();
  if (!sieve.where.with_subaccounts()) return names;
  for (std::vector<std::string_view> open(names.begin(), names.end()); !open.empty();) {
    const List<pb::Account> children = book.children(open.back());
    open.pop_back();
    for (const pb::Account* child : children) {
      if (names.insert(child->name()).second) open.push_back(child->name());
    }
  }
  return names;
}

List<pb::Association> candidates(const AccountBook& book, const Choice<>& accounts, const Choice<>& users) {
  if (accounts.is_open() && users.is_open()) return book.all_associations();
  List<pb::Association> found;
  for (const std::string_view name : (users.is_open() ? accounts : users).values()) {
    const auto more = users.is_open() ? book.associations_in(name) : book.associations_of(name);
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

// Depth first: an account, its users, then the accounts below it.
void add_in_tree_order(const AccountBook& book, const List<pb::Association>& links, bool as_stored,
                       pb::AccountsReply& reply) {
  std::map<std::vector<std::string_view>, const pb::Association*> by_path;
  for (const pb::Association* link : links) {
    std::vector<std::string_view> path;
    for (const pb::Association* above : book.lineage(*link)) {
      if (above->user().empty()) path.push_back(above->account());
    }
    std::ranges::reverse(path);
    path.insert(path.end(), {"", link->user(), link->partition()});
    by_path.emplace(std::move(path), link);
  }
  for (const auto& [path, link] : by_path) {
    const List<pb::Association> line = book.lineage(*link);
    pb::AccountsReply::Link& shown = *reply.add_links();
    *shown.mutable_association() = *link;
    if (!as_stored) *shown.mutable_association()->mutable_grant() = book.grant_in_force(*link);
    shown.set_depth(static_cast<std::uint32_t>(line.size() - 1));
    if (line.size() == 1) continue;
    shown.set_parent_id(line[1]->id());
    if (link->user().empty()) shown.set_parent(line[1]->account());
  }
}

// The accounts or the users of the associations, each once.
template <class Entity>
List<Entity> holders(const AccountBook& book, const List<pb::Association>& links,
                     const std::string& (pb::Association::*name_of)() const,
                     const Entity* (AccountBook::*find)(std::string_view) const) {
  std::set<std::string_view> names;
  for (const pb::Association* link : links) names.insert((link->*name_of)());
  names.erase("");
  List<Entity> found;
  for (const std::string_view name : names) found.push_back((book.*find)(name));
  return found;
}

template <class Entity>
void add_all(const List<Entity>& entities, google::protobuf::RepeatedPtrField<Entity>& out) {
  for (const Entity* entity : entities) *out.Add() = *entity;
}

}  // namespace

List<pb::Account> select_accounts(const AccountBook& book, const Selection& where) {
  const Sieve sieve{where};
  return select(book, sieve, Choice<>{named_accounts(book, sieve)}, &AccountBook::account, &AccountBook::all_accounts);
}

List<pb::User> select_users(const AccountBook& book, const Selection& where) {
  const Sieve sieve{where};
  return select(book, sieve, sieve.users, &AccountBook::user, &AccountBook::all_users);
}

List<pb::Qos> select_qos(const AccountBook& book, const Selection& where) {
  const Sieve sieve{where};
  return select(book, sieve, sieve.qos, &AccountBook::qos, &AccountBook::all_qos);
}

List<pb::Association> select_associations(const AccountBook& book, const Selection& where) {
  const Sieve sieve{where};
  const Choice<> accounts{named_accounts(book, sieve)};
  const bool asks_about_users = where.has_level() || where.only_defaults() || !sieve.default_accounts.is_open();
  const bool asks_about_grants = !sieve.qos.is_open() || !sieve.default_qos.is_open();
  const auto user_passes = [&](const pb::Association& link) {
    const pb::User* const user = book.user(link.user());
    return user != nullptr && sieve.passes(*user) &&
           (!where.only_defaults() || user->default_account() == link.account());
  };

  List<pb::Association> found = candidates(book, accounts, sieve.users);
  std::erase_if(found, [&](const pb::Association* link) {
    return !(accounts.admits(link->account()) && sieve.partitions.admits(link->partition()) &&
             sieve.ids.admits(link->id()) && sieve.passes(*book.account(link->account())) &&
             (!asks_about_users || user_passes(*link)) &&
             (!asks_about_grants || sieve.passes(book.grant_in_force(*link))));
  });
  return found;
}

List<pb::User> users_of(const AccountBook& book, const List<pb::Association>& links) {
  return holders(book, links, &pb::Association::user, &AccountBook::user);
}

bool narrows_associations(const Selection& where) {
  return !(where.accounts().empty() && where.partitions().empty() && where.qos().empty() && where.parents().empty() &&
           where.default_qos().empty() && where.ids().empty() && !where.only_defaults());
}

void show_accounting(const AccountBook& book, const Call& call, pb::AccountsReply& reply) {
  const Selection& where = call.where();
  const Call::Entity entity = call.entity();
  if (entity == Call::QOS) return add_all(select_qos(book, where), *reply.mutable_qos());
  if (entity == Call::CLUSTER) return add_in_tree_order(book, {book.association(kRootName)}, call.as_stored(), reply);

  const List<pb::Association> links = select_associations(book, where);
  if (call.with_associations() || entity == Call::ASSOCIATION) add_in_tree_order(book, links, call.as_stored(), reply);
  if (entity == Call::ACCOUNT) {
    add_all(holders(book, links, &pb::Association::account, &AccountBook::account), *reply.mutable_accounts());
  } else {
    // A listing of associations needs their users too, to say which are defaults.
    const bool by_links = entity == Call::ASSOCIATION || narrows_associations(where);
    add_all(by_links ? users_of(book, links) : select_users(book, where), *reply.mutable_users());
  }
}

}  // namespace sluice
