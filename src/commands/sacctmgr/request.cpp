#include "commands/sacctmgr/request.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace sluice {
namespace {

using Call = pb::ManageAccounts;
using Selection = Call::Selection;
using Names = google::protobuf::RepeatedPtrField<std::string>;

template <class Meaning>
struct Word {
  Spelling spelling;
  Meaning meaning;
};

template <class Table>
const Table::value_type* look_up(const Table& table, std::string_view typed) {
  const auto found = std::ranges::find_if(table, [&](const auto& row) { return row.spelling.matches(typed); });
  return found == table.end() ? nullptr : &*found;
}

// An empty meaning marks a word of Slurm's that is refused.
constexpr auto kVerbs = std::to_array<Word<std::optional<Call::Verb>>>({
    {{"add", 3}, Call::ADD},
    {{"create", 3}, Call::ADD},
    {{"show", 3}, Call::SHOW},
    {{"list", 3}, Call::SHOW},
    {{"modify", 1}, Call::MODIFY},
    {{"update", 1}, Call::MODIFY},
    {{"delete", 3}, Call::DELETE},
    {{"remove", 3}, Call::DELETE},
    {{"archive", 3}},
    {{"clear", 3}},
    {{"dump", 3}},
    {{"load", 2}},
    {{"ping", 4}},
    {{"reconfigure", 4}},
    {{"rollup", 2}},
    {{"shutdown", 4}},
});

constexpr auto kEntities = std::to_array<Word<std::optional<Call::Entity>>>({
    {{"accounts", 2}, Call::ACCOUNT},
    {{"acct", 4}, Call::ACCOUNT},
    {{"associations", 2}, Call::ASSOCIATION},
    {{"clusters", 2}, Call::CLUSTER},
    {{"qos", 1}, Call::QOS},
    {{"users", 1}, Call::USER},
    {{"configuration", 3}},
    {{"coordinators", 3}},
    {{"events", 1}},
    {{"federation", 1}},
    {{"instances", 1}},
    {{"jobs", 1}},
    {{"problems", 1}},
    {{"reservations", 4}},
    {{"resource", 4}},
    {{"runawayjobs", 2}},
    {{"stats", 1}},
    {{"transactions", 3}},
    {{"txn", 3}},
    {{"tres", 3}},
    {{"wckeys", 1}},
});

constexpr auto kLevels = std::to_array<Word<pb::User::Level>>({
    {{"None", 1}, pb::User::NONE},
    {{"Operator", 1}, pb::User::OPERATOR},
    {{"Administrator", 1}, pb::User::ADMINISTRATOR},
    {{"SuperUser", 1}, pb::User::ADMINISTRATOR},
});

// Words of a listing that take no value.
constexpr auto kSwitches = std::to_array<Word<void (*)(AccountsRequest&)>>({
    {{"OnlyDefaults", 5}, [](AccountsRequest& request) { request.call.mutable_where()->set_only_defaults(true); }},
    {{"Tree", 4}, [](AccountsRequest& request) { request.as_tree = true; }},
    {{"WithAssociations", 5}, [](AccountsRequest& request) { request.call.set_with_associations(true); }},
    {{"WithCoordinators", 5}, [](AccountsRequest& request) { request.with_coordinators = true; }},
    {{"WithDeleted", 5}, nullptr},
    {{"WithFed", 5}, nullptr},
    {{"WithRawQOSLevel", 5}, [](AccountsRequest& request) { request.call.set_as_stored(true); }},
    {{"WithSubAccounts", 5},
     [](AccountsRequest& request) { request.call.mutable_where()->set_with_subaccounts(true); }},
    {{"WOLimits", 3}, [](AccountsRequest& request) { request.without_limits = true; }},
    {{"WOPInfo", 4}, [](AccountsRequest& request) { request.call.set_as_stored(true); }},
    {{"WOPLimits", 4}, [](AccountsRequest& request) { request.call.set_as_stored(true); }},
});

// KEY=VALUE, KEY+=VALUE or KEY-=VALUE.
struct Term {
  std::string_view key;
  char sign = 0;
  std::string_view value;
};

std::string_view unquote(std::string_view text) {
  const bool is_quoted =
      text.size() >= 2 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

Term parse_term(std::string_view word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos) return {.key = "Names", .value = unquote(word)};
  Term term{.key = word.substr(0, equals), .value = unquote(word.substr(equals + 1))};
  if (term.key.ends_with('+') || term.key.ends_with('-')) {
    term.sign = term.key.back();
    term.key.remove_suffix(1);
  }
  return term;
}

// Conditions.

// An empty list becomes one empty name, so that `delete user name=$UNSET` selects nobody and not everybody.
template <Names* (Selection::*kList)(), bool kKeepsCase = false>
Result<> select_names(Selection& where, std::string_view list) {
  Names& names = *(where.*kList)();
  const std::vector<std::string_view> items = split(list);
  if (items.empty()) names.Add();
  for (const std::string_view item : items) {
    const std::string_view name = unquote(trim(item));
    *names.Add() = kKeepsCase ? std::string{name} : to_lower(name);
  }
  return {};
}

constexpr auto select_accounts = select_names<&Selection::mutable_accounts>;
constexpr auto select_clusters = select_names<&Selection::mutable_clusters>;
constexpr auto select_users = select_names<&Selection::mutable_users, true>;
constexpr auto select_qos = select_names<&Selection::mutable_qos>;

Result<> select_ids(Selection& where, std::string_view list) {
  if (split(list).empty()) return fail("Invalid value for ID ({})", list);
  for (const std::string_view item : split(list)) {
    const auto id = parse_number<std::uint32_t>(item);
    if (!id) return fail("Invalid value for ID ({})", item);
    where.add_ids(*id);
  }
  return {};
}

template <class Message>
Result<> set_level(Message& message, std::string_view name) {
  const auto* const level = look_up(kLevels, name);
  if (level == nullptr) return fail("Invalid value for AdminLevel ({}): use None, Operator or Administrator", name);
  message.set_level(level->meaning);
  return {};
}

// Values.

template <std::string* (Call::Values::*kField)()>
Result<> assign_text(Call::Values& values, const Term& term) {
  *(values.*kField)() = to_lower(term.value);
  return {};
}

Result<> assign_level(Call::Values& values, const Term& term) { return set_level(values, term.value); }

Result<> assign_shares(Call::Values& values, const Term& term) {
  pb::Grant& grant = *values.mutable_grant();
  if (equals_ignoring_case(term.value, "parent")) {
    grant.set_uses_parent_shares(true);
    return {};
  }
  const auto shares = term.value == "-1" ? 1 : parse_number<std::int32_t>(term.value).value_or(-1);
  if (shares < 0) return fail("Invalid value for FairShare ({})", term.value);
  grant.set_shares(static_cast<std::uint32_t>(shares));
  return {};
}

Result<> assign_default_qos(Call::Values& values, const Term& term) {
  values.mutable_grant()->set_default_qos(term.value == "-1" ? "" : to_lower(term.value));
  return {};
}

Result<> assign_qos(Call::Values& values, const Term& term) {
  pb::QosRule& rule = *values.mutable_grant()->mutable_qos();
  const std::vector<std::string_view> items = split(term.value);
  if (items.empty() && term.sign == 0) rule.set_from_nothing(true);
  for (std::string_view name : items) {
    name = trim(name);
    char sign = term.sign;
    if (name.starts_with('+') || name.starts_with('-')) {
      sign = name.front();
      name.remove_prefix(1);
    }
    if (sign == 0) rule.set_from_nothing(true);
    *(sign == '-' ? rule.add_removed() : rule.add_added()) = to_lower(name);
  }
  return {};
}

// Sets of entities. Accounts are listed by any condition on their associations, but changed only by their own.
constexpr unsigned bit(Call::Entity entity) { return 1U << entity; }
constexpr unsigned kAccount = bit(Call::ACCOUNT);
constexpr unsigned kUser = bit(Call::USER);
constexpr unsigned kQos = bit(Call::QOS);
constexpr unsigned kCluster = bit(Call::CLUSTER);
constexpr unsigned kAssociation = bit(Call::ASSOCIATION);
constexpr unsigned kLinked = kUser | kAssociation;
constexpr unsigned kGranted = kAccount | kUser | kCluster;

struct Key {
  Spelling spelling;
  unsigned selects = 0;
  Result<> (*select)(Selection& where, std::string_view value) = nullptr;
  unsigned assigns = 0;
  Result<> (*assign)(Call::Values& values, const Term& term) = nullptr;
};

constexpr auto kKeys = std::to_array<Key>({
    {{"Names", 1}, kAccount, select_accounts},
    {{"Names", 1}, kUser, select_users},
    {{"Names", 1}, kQos, select_qos},
    {{"Names", 1}, kCluster, select_clusters},
    {{"Names", 1}, kAssociation, select_ids},
    {{"Accounts", 2}, kAccount | kLinked, select_accounts},
    {{"Acct", 4}, kAccount | kLinked, select_accounts},
    {{"AdminLevel", 2}, kUser, set_level<Selection>, kUser, assign_level},
    {{"Clusters", 1}, kAccount | kLinked | kCluster, select_clusters},
    {{"DefaultAccount", 8},
     kUser,
     select_names<&Selection::mutable_default_accounts>,
     kUser,
     assign_text<&Call::Values::mutable_default_account>},
    {{"DefaultQOS", 8}, kLinked, select_names<&Selection::mutable_default_qos>, kGranted, assign_default_qos},
    {{"Descriptions", 1},
     kAccount | kQos,
     select_names<&Selection::mutable_descriptions>,
     kAccount | kQos,
     assign_text<&Call::Values::mutable_description>},
    {{"FairShare", 1}, 0, nullptr, kGranted, assign_shares},
    {{"Shares", 1}, 0, nullptr, kGranted, assign_shares},
    {{"IDs", 1}, kLinked | kQos, select_ids},
    {{"Organizations", 1},
     kAccount,
     select_names<&Selection::mutable_organizations>,
     kAccount,
     assign_text<&Call::Values::mutable_organization>},
    {{"Parents", 4},
     kAccount | kLinked,
     select_names<&Selection::mutable_parents>,
     kAccount,
     assign_text<&Call::Values::mutable_parent>},
    {{"Partitions", 3}, kLinked, select_names<&Selection::mutable_partitions, true>},
    {{"QosLevel", 1}, kLinked | kQos, select_qos, kGranted, assign_qos},
    {{"Users", 1}, kLinked, select_users},
});

// The starts of the keys that stand for limits and other policy which Sluice does not carry out.
constexpr auto kRefusedKeys = std::to_array<std::string_view>(
    {"Grp", "Max", "Min", "Prio", "Pre", "Grace", "Usage", "Limit", "RawUsage", "Flags", "NewName", "WCKey", "DefaultW",
     "Comment", "Coord", "Feature", "Fed", "Class", "RPC"});

Result<> apply_term(Call& call, std::string_view word, bool is_value) {
  const Term term = parse_term(word);
  const unsigned entity = bit(call.entity());
  const bool lists_accounts = call.verb() == Call::SHOW && call.entity() == Call::ACCOUNT;
  const unsigned selectable = lists_accounts ? kAccount | kAssociation : entity;
  const bool is_new = call.verb() == Call::ADD;
  for (const Key& key : kKeys) {
    if (!key.spelling.matches(term.key)) continue;
    if ((is_value || is_new) && (key.assigns & entity) != 0) {
      if (term.sign != 0 && key.assign != assign_qos) break;
      return key.assign(*call.mutable_set(), term);
    }
    // A new entity is described by names and values, and by no other condition.
    const bool is_name = key.assign == nullptr && key.select != select_ids;
    if (!is_value && term.sign == 0 && (key.selects & selectable) != 0 && (is_name || !is_new)) {
      return key.select(*call.mutable_where(), term.value);
    }
  }
  if (std::ranges::any_of(kRefusedKeys, [&](auto start) { return starts_with_ignoring_case(term.key, start); })) {
    return fail("{} is not supported by Sluice", term.key);
  }
  if (is_value || is_new) return fail("Unknown option: {}\nUse keyword 'where' to modify condition", word);
  return fail("Unknown condition: {}\nUse keyword 'set' to modify value", word);
}

Result<> apply_terms(AccountsRequest& request, Words words) {
  const Call::Verb verb = request.call.verb();
  bool is_value = false;
  for (const std::string& word : words) {
    const Term term = parse_term(word);
    const auto* const flag = verb == Call::SHOW ? look_up(kSwitches, word) : nullptr;
    if (equals_ignoring_case(word, "where")) {
      is_value = false;
    } else if (equals_ignoring_case(word, "set")) {
      is_value = verb == Call::MODIFY;
    } else if (flag != nullptr) {
      if (flag->meaning == nullptr) return fail("{} is not supported by Sluice", flag->spelling.full);
      flag->meaning(request);
    } else if (verb == Call::SHOW && Spelling{"Format", 1}.matches(term.key)) {
      request.format += format("{},", term.value);
    } else {
      TRY(apply_term(request.call, word, is_value));
    }
  }
  return {};
}

Result<> check_complete(const Call& call) {
  const Selection& where = call.where();
  if (call.verb() == Call::MODIFY && !call.has_set()) return fail("You didn't give me anything to set");
  if (call.verb() == Call::DELETE && !call.has_where()) return fail("No conditions given to remove, not executing.");
  if (call.verb() != Call::ADD) return {};
  if (call.entity() == Call::ACCOUNT && where.accounts().empty()) return fail("Need name of account to add.");
  if (call.entity() == Call::USER && where.users().empty()) return fail("Need name of user to add.");
  if (call.entity() == Call::QOS && where.qos().empty()) return fail("Need name of qos to add.");
  if (call.entity() != Call::CLUSTER) return {};
  if (where.clusters().empty()) return fail("Need name of cluster to add.");
  return call.has_set() ? fail("The cluster exists already: change it with `sacctmgr modify cluster`.") : Result<>{};
}

}  // namespace

bool Spelling::matches(std::string_view typed) const {
  return typed.size() >= shortest && starts_with_ignoring_case(full, typed);
}

Result<AccountsRequest> parse_accounts_request(Words words) {
  const auto* const verb = look_up(kVerbs, words[0]);
  if (verb == nullptr) return fail("invalid keyword: {}", words[0]);
  if (!verb->meaning) return fail("sacctmgr {} is not supported by Sluice", verb->spelling.full);

  const auto* const entity = words.size() > 1 ? look_up(kEntities, words[1]) : nullptr;
  if (entity == nullptr || (entity->meaning == Call::ASSOCIATION && verb->meaning != Call::SHOW)) {
    return fail(
        "No valid entity in {} command\nInput line must include \"Account\", {}\"Cluster\", \"QOS\", or \"User\"",
        verb->spelling.full, verb->meaning == Call::SHOW ? "\"Association\", " : "");
  }
  if (!entity->meaning || (entity->meaning == Call::CLUSTER && verb->meaning == Call::DELETE)) {
    return fail("sacctmgr {} {} is not supported by Sluice", verb->spelling.full, entity->spelling.full);
  }

  AccountsRequest request;
  request.call.set_verb(*verb->meaning);
  request.call.set_entity(*entity->meaning);
  TRY(apply_terms(request, words.subspan(2)));
  TRY(check_complete(request.call));
  return request;
}

std::string_view level_name(pb::User::Level level) { return kLevels.at(level).spelling.full; }

std::string share_text(const pb::Grant& grant) {
  return grant.uses_parent_shares() ? "parent" : std::to_string(grant.shares());
}

std::string qos_text(const pb::QosRule& rule) {
  std::vector<std::string> items;
  for (const std::string& name : rule.added()) items.push_back(rule.from_nothing() ? name : '+' + name);
  for (const std::string& name : rule.removed()) items.push_back('-' + name);
  return join(items);
}

}  // namespace sluice
