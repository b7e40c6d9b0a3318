#include <set>

#include "commands/output/json.h"
#include "commands/sacctmgr/listing.h"

namespace sluice {
namespace {

using Call = pb::ManageAccounts;

class AccountsJson {
 public:
  AccountsJson(JsonDocument& json, const Call& call, const pb::AccountsReply& reply)
      : json_{&json}, reply_{&reply}, links_{group_links(call, reply)} {
    for (const pb::User& user : reply.users()) defaults_.emplace(user.name(), user.default_account());
  }

  template <class Entities, class Entity>
  void list(std::string_view key, const Entities& entities, void (AccountsJson::*write)(const Entity&)) {
    json_->key(key).array([&] {
      for (const Entity& entity : entities) json_->object([&] { (this->*write)(entity); });
    });
  }

  void account(const pb::Account& account) {
    links_of(account.name());
    json_->key("description").text(account.description());
    json_->key("name").text(account.name());
    json_->key("organization").text(account.organization());
    empty_lists({"coordinators", "flags"});
  }

  void user(const pb::User& user) {
    json_->key("administrator_level").array([&] { json_->text(level_name(user.level())); });
    links_of(user.name());
    json_->key("default").object([&] {
      json_->key("account").text(user.default_account());
      json_->key("wckey").text("");
    });
    json_->key("name").text(user.name());
    empty_lists({"coordinators", "flags", "wckeys"});
  }

  void association(const Link& link) {
    constexpr std::int64_t kParentShares = 0x7fffffff;  // Slurm's number for FairShare=parent.
    const pb::Association& association = link.association();
    const pb::Grant& grant = association.grant();
    identity(association);
    json_->key("default").object([&] { json_->key("qos").text(grant.default_qos()); });
    json_->key("is_default").boolean(defaults_.contains({association.user(), association.account()}));
    json_->key("parent_account").text(link.parent());
    json_->key("priority").optional_number(std::nullopt);
    json_->key("qos").texts(grant.qos().added());
    json_->key("shares_raw").number(grant.uses_parent_shares() ? kParentShares : grant.shares());
    empty_lists({"flags"});
  }

  void qos(const pb::Qos& qos) {
    json_->key("description").text(qos.description());
    json_->key("id").number(qos.id());
    json_->key("name").text(qos.name());
    json_->key("priority").optional_number(0);
    empty_lists({"flags"});
  }

  void cluster(const Link& root) {
    json_->key("associations").object([&] { json_->key("root").object([&] { identity(root.association()); }); });
    json_->key("controller").object([&] { json_->key("host").text(reply_->controller_host()); });
    json_->key("name").text(reply_->cluster());
    empty_lists({"flags"});
  }

 private:
  void identity(const pb::Association& association) {
    json_->key("account").text(association.account());
    json_->key("cluster").text(reply_->cluster());
    json_->key("id").number(association.id());
    json_->key("partition").text(association.partition());
    json_->key("user").text(association.user());
  }

  void links_of(std::string_view name) {
    json_->key("associations").array([&] {
      for (const Link* link : links_[name]) json_->object([&] { identity(link->association()); });
    });
  }

  void empty_lists(std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) json_->key(key).array([] {});
  }

  JsonDocument* json_;
  const pb::AccountsReply* reply_;
  LinksByName links_;
  std::set<std::pair<std::string_view, std::string_view>> defaults_;  // Users, with their default accounts.
};

}  // namespace

void print_accounts_json(Console& console, const Call& call, const pb::AccountsReply& reply, Words words) {
  JsonDocument json{console};
  AccountsJson writer{json, call, reply};
  switch (call.entity()) {
    case Call::ACCOUNT: writer.list("accounts", reply.accounts(), &AccountsJson::account); break;
    case Call::USER: writer.list("users", reply.users(), &AccountsJson::user); break;
    case Call::ASSOCIATION: writer.list("associations", reply.links(), &AccountsJson::association); break;
    case Call::QOS: writer.list("qos", reply.qos(), &AccountsJson::qos); break;
    case Call::CLUSTER: writer.list("clusters", reply.links(), &AccountsJson::cluster); break;
  }
  json.finish(reply.cluster(), words);
}

}  // namespace sluice
