#include "core/accounts_book.h"

#include <algorithm>
#include <utility>

namespace sluice {
namespace {

using Record = pb::AccountingRecord;
using Names = google::protobuf::RepeatedPtrField<std::string>;

// Every part ends with a tab, which sorts before any name's letters. So keys sort by name, and the key of the first
// few parts is a prefix of exactly the keys that share them.
std::string key(std::initializer_list<std::string_view> parts) {
  std::string joined;
  for (const std::string_view part : parts) joined.append(part).push_back('\t');
  return joined;
}

std::string key_of(const pb::Account& account) { return key({"account", account.name()}); }
std::string key_of(const pb::User& user) { return key({"user", user.name()}); }
std::string key_of(const pb::Qos& qos) { return key({"qos", qos.name()}); }
std::string key_of(const pb::Association& link) {
  return key({"association", link.account(), link.user(), link.partition()});
}

std::string key_of(const Record& record) {
  switch (record.entity_case()) {
    case Record::kLastIds: return key({"ids"});
    case Record::kAccount: return key_of(record.account());
    case Record::kUser: return key_of(record.user());
    case Record::kAssociation: return key_of(record.association());
    case Record::kQos: return key_of(record.qos());
    case Record::ENTITY_NOT_SET: break;
  }
  return {};
}

std::optional<std::string> index_key_of(const Record& record) {
  if (record.has_account()) return key({"child", record.account().parent(), record.account().name()});
  if (!record.has_association()) return std::nullopt;
  const pb::Association& link = record.association();
  return key({"member", link.user(), link.account(), link.partition()});
}

template <class Entity>
Record record_of(Entity entity, Entity* (Record::*part)()) {
  Record record;
  *(record.*part)() = std::move(entity);
  return record;
}

void drop(Names& names, const std::string& name) {
  names.erase(std::remove(names.begin(), names.end(), name), names.end());
}

void include(Names& names, const std::string& name) {
  if (std::find(names.begin(), names.end(), name) == names.end()) *names.Add() = name;
}

}  // namespace

void amend(pb::QosRule& rule, const pb::QosRule& change) {
  if (change.from_nothing()) {
    rule.Clear();
    rule.set_from_nothing(true);
  }
  for (const std::string& name : change.removed()) {
    drop(*rule.mutable_added(), name);
    if (!rule.from_nothing()) include(*rule.mutable_removed(), name);
  }
  for (const std::string& name : change.added()) {
    drop(*rule.mutable_removed(), name);
    include(*rule.mutable_added(), name);
  }
}

template <class Entity>
const Entity* AccountBook::find(const std::string& key, Part<Entity> part) const {
  const auto found = records_.find(key);
  return found == records_.end() ? nullptr : &(found->second.*part)();
}

template <class Entity>
AccountBook::List<Entity> AccountBook::scan(const std::string& prefix, Part<Entity> part) const {
  List<Entity> found;
  for (auto at = records_.lower_bound(prefix); at != records_.end() && at->first.starts_with(prefix); ++at) {
    found.push_back(&(at->second.*part)());
  }
  return found;
}

template <class Entity>
AccountBook::List<Entity> AccountBook::scan_index(const std::string& prefix, Part<Entity> part) const {
  List<Entity> found;
  for (auto at = index_.lower_bound(prefix); at != index_.end() && at->first.starts_with(prefix); ++at) {
    found.push_back(&(at->second->*part)());
  }
  return found;
}

const pb::Account* AccountBook::account(std::string_view name) const {
  return find(key({"account", name}), &Record::account);
}

const pb::User* AccountBook::user(std::string_view name) const { return find(key({"user", name}), &Record::user); }
const pb::Qos* AccountBook::qos(std::string_view name) const { return find(key({"qos", name}), &Record::qos); }

const pb::Association* AccountBook::association(std::string_view account, std::string_view user,
                                                std::string_view partition) const {
  return find(key({"association", account, user, partition}), &Record::association);
}

pb::LastIds AccountBook::last_ids() const {
  const pb::LastIds* const ids = find(key({"ids"}), &Record::last_ids);
  return ids != nullptr ? *ids : pb::LastIds{};
}

AccountBook::List<pb::Account> AccountBook::all_accounts() const { return scan(key({"account"}), &Record::account); }
AccountBook::List<pb::User> AccountBook::all_users() const { return scan(key({"user"}), &Record::user); }
AccountBook::List<pb::Qos> AccountBook::all_qos() const { return scan(key({"qos"}), &Record::qos); }

AccountBook::List<pb::Association> AccountBook::all_associations() const {
  return scan(key({"association"}), &Record::association);
}

AccountBook::List<pb::Association> AccountBook::associations_in(std::string_view account) const {
  return scan(key({"association", account}), &Record::association);
}

AccountBook::List<pb::Association> AccountBook::associations_of(std::string_view user) const {
  return scan_index(key({"member", user}), &Record::association);
}

AccountBook::List<pb::Account> AccountBook::children(std::string_view account) const {
  return scan_index(key({"child", account}), &Record::account);
}

bool AccountBook::is_within(std::string_view name, std::string_view ancestor) const {
  while (name != ancestor) {
    const pb::Account* const known = account(name);
    if (known == nullptr || !known->has_parent()) return false;
    name = known->parent();
  }
  return true;
}

AccountBook::List<pb::Association> AccountBook::lineage(const pb::Association& link) const {
  List<pb::Association> line;
  if (!link.user().empty()) line.push_back(&link);
  for (const pb::Account* above = account(link.account()); above != nullptr; above = account(above->parent())) {
    line.push_back(association(above->name()));
  }
  return line;
}

pb::Grant AccountBook::grant_in_force(const pb::Association& link) const {
  pb::Grant grant = link.grant();
  pb::QosRule& list = *grant.mutable_qos();
  list.Clear();
  list.set_from_nothing(true);
  const List<pb::Association> line = lineage(link);
  std::for_each(line.rbegin(), line.rend(), [&](const pb::Association* above) {
    amend(list, above->grant().qos());
    if (above->grant().has_default_qos()) grant.set_default_qos(above->grant().default_qos());
  });
  std::sort(list.mutable_added()->begin(), list.mutable_added()->end());
  return grant;
}

void AccountBook::put(Record record) {
  const std::string place = key_of(record);
  edit(place, std::move(record));
}

void AccountBook::put(pb::LastIds ids) { put(record_of(std::move(ids), &Record::mutable_last_ids)); }
void AccountBook::put(pb::Account account) { put(record_of(std::move(account), &Record::mutable_account)); }
void AccountBook::put(pb::User user) { put(record_of(std::move(user), &Record::mutable_user)); }
void AccountBook::put(pb::Association link) { put(record_of(std::move(link), &Record::mutable_association)); }
void AccountBook::put(pb::Qos qos) { put(record_of(std::move(qos), &Record::mutable_qos)); }
void AccountBook::erase(const pb::Account& account) { edit(key_of(account), std::nullopt); }
void AccountBook::erase(const pb::User& user) { edit(key_of(user), std::nullopt); }
void AccountBook::erase(const pb::Association& link) { edit(key_of(link), std::nullopt); }
void AccountBook::erase(const pb::Qos& qos) { edit(key_of(qos), std::nullopt); }

void AccountBook::keep(AccountingChanges& changes) {
  for (const auto& [place, before] : std::exchange(before_edits_, {})) {
    const auto now = records_.find(place);
    changes[place] = now == records_.end() ? std::nullopt : std::optional{now->second};
  }
}

void AccountBook::undo() {
  for (auto& [place, before] : std::exchange(before_edits_, {})) exchange(place, std::move(before));
}

void AccountBook::edit(const std::string& key, std::optional<Record> record) {
  before_edits_.try_emplace(key, exchange(key, std::move(record)));
}

std::optional<Record> AccountBook::exchange(const std::string& key, std::optional<Record> record) {
  std::optional<Record> before;
  if (auto node = records_.extract(key)) {
    before = std::move(node.mapped());
    if (const auto entry = index_key_of(*before)) index_.erase(*entry);
  }
  if (record) {
    const Record& placed = records_[key] = std::move(*record);
    if (const auto entry = index_key_of(placed)) index_[*entry] = &placed;
  }
  return before;
}

}  // namespace sluice
