// The accounting records in memory, with their indices. Edits take effect at once, and are then kept or undone
// together.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/accounts.pb.h"

namespace sluice {

inline constexpr std::string_view kRootName = "root";  // Of an account, and of a user.
inline constexpr std::string_view kNormalQos = "normal";

// Records to store, by a key that is unique among accounting records. An empty one is to be deleted.
using AccountingChanges = std::map<std::string, std::optional<pb::AccountingRecord>>;

// Look-ups take logarithmic time, give null for what is absent, and list by name. A pointer lasts until its own record
// is edited. Names hold no control characters.
class AccountBook {
 public:
  template <class Entity>
  using List = std::vector<const Entity*>;

  AccountBook() = default;
  AccountBook(AccountBook&&) = default;  // No copies: the index points into the records.
  AccountBook& operator=(AccountBook&&) = default;

  [[nodiscard]] const pb::Account* account(std::string_view name) const;
  [[nodiscard]] const pb::User* user(std::string_view name) const;
  [[nodiscard]] const pb::Qos* qos(std::string_view name) const;
  [[nodiscard]] const pb::Association* association(std::string_view account, std::string_view user = {},
                                                   std::string_view partition = {}) const;
  [[nodiscard]] pb::LastIds last_ids() const;

  [[nodiscard]] List<pb::Account> all_accounts() const;
  [[nodiscard]] List<pb::User> all_users() const;
  [[nodiscard]] List<pb::Qos> all_qos() const;
  [[nodiscard]] List<pb::Association> all_associations() const;
  [[nodiscard]] List<pb::Association> associations_in(std::string_view account) const;  // Its own comes first.
  [[nodiscard]] List<pb::Association> associations_of(std::string_view user) const;
  [[nodiscard]] List<pb::Account> children(std::string_view account) const;

  [[nodiscard]] bool is_within(std::string_view name, std::string_view ancestor) const;
  // The association, then those that it inherits from, ending with the root account's.
  [[nodiscard]] List<pb::Association> lineage(const pb::Association& link) const;
  // With all that it inherits: the QOS list is in `added`, sorted.
  [[nodiscard]] pb::Grant grant_in_force(const pb::Association& link) const;

  void put(pb::AccountingRecord record);
  void put(pb::LastIds ids);
  void put(pb::Account account);
  void put(pb::User user);
  void put(pb::Association link);
  void put(pb::Qos qos);
  void erase(const pb::Account& account);
  void erase(const pb::User& user);
  void erase(const pb::Association& link);
  void erase(const pb::Qos& qos);

  // Each of these settles all edits since the last of them.
  void keep(AccountingChanges& changes);
  void undo();

 private:
  using Record = pb::AccountingRecord;
  template <class Entity>
  using Part = const Entity& (Record::*)() const;

  template <class Entity>
  const Entity* find(const std::string& key, Part<Entity> part) const;
  template <class Entity>
  List<Entity> scan(const std::string& prefix, Part<Entity> part) const;
  template <class Entity>
  List<Entity> scan_index(const std::string& prefix, Part<Entity> part) const;

  void edit(const std::string& key, std::optional<Record> record);
  std::optional<Record> exchange(const std::string& key, std::optional<Record> record);

  std::map<std::string, Record> records_;
  std::map<std::string, const Record*> index_;  // Accounts by parent, and associations by user.
  AccountingChanges before_edits_;
};

// Makes the rule give what it gave before with the change applied.
void amend(pb::QosRule& rule, const pb::QosRule& change);

}  // namespace sluice
