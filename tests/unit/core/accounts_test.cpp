#include "core/accounts.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "model/messages.h"

namespace sluice {
namespace {

using Call = pb::ManageAccounts;

Call request(Call::Verb verb, Call::Entity entity, const std::string& account = {}, const std::string& user = {}) {
  Call call;
  call.set_verb(verb);
  call.set_entity(entity);
  if (!account.empty()) call.mutable_where()->add_accounts(account);
  if (!user.empty()) call.mutable_where()->add_users(user);
  return call;
}

class AccountsTest : public testing::Test {
 protected:
  Result<pb::AccountsReply> manage(const Call& call, AdminLevel caller = AdminLevel::kAdministrator) {
    return accounts.manage(call, caller, [&](auto account, auto) { return account == busy_account; }, store);
  }

  // "account/qos", or the refusal.
  std::string admit(const std::string& user, const std::string& account = {}, std::string_view partitions = "batch") {
    pb::Owner owner;
    owner.set_user(user);
    owner.set_account(account);
    const Result<> admitted = accounts.admit(owner, partitions);
    return admitted ? owner.account() + '/' + owner.qos() : admitted.error().message;
  }

  Accounts reloaded() {
    std::vector<pb::AccountingRecord> records;
    for (const auto& [key, record] : store) {
      if (record) records.push_back(*record);
    }
    return Accounts{config, "owner", records};
  }

  Config config;
  Accounts accounts{config, "owner", {}};
  AccountingChanges store;
  std::string busy_account = "none";
};

pb::AccountsReply everything(Accounts& accounts) {
  pb::AccountsReply all;
  AccountingChanges none;
  for (const Call::Entity entity : {Call::ASSOCIATION, Call::ACCOUNT, Call::USER, Call::QOS}) {
    all.MergeFrom(accounts.manage(request(Call::SHOW, entity), AdminLevel::kNone, {}, none).value());
  }
  return all;
}

TEST_F(AccountsTest, StrangersSubmitUnlessAssociationsAreEnforced) {
  EXPECT_EQ(admit("ada"), "/normal");
  EXPECT_EQ(admit("ada", "Anything"), "anything/normal");
  config.enforce_associations = true;
  EXPECT_EQ(admit("ada"), message::kBadAccount);
  EXPECT_EQ(admit("", "root"), message::kBadAccount);
  EXPECT_EQ(admit("owner"), "root/normal");
}

TEST_F(AccountsTest, AnAssociationForOnePartitionAdmitsToNoOther) {
  config.enforce_associations = true;
  Call add = request(Call::ADD, Call::USER, "root", "ada");
  add.mutable_where()->add_partitions("batch");
  ASSERT_TRUE(manage(add));
  EXPECT_EQ(admit("ada", "", "batch"), "root/normal");
  EXPECT_EQ(admit("ada", "", "gpu"), message::kBadAccount);
  EXPECT_EQ(admit("ada", "", "batch,gpu"), message::kBadAccount);
}

TEST_F(AccountsTest, AnOperatorMakesOperatorsButNoAdministrators) {
  Call add = request(Call::ADD, Call::USER, "root", "ada");
  add.mutable_set()->set_level(pb::User::ADMINISTRATOR);
  EXPECT_FALSE(manage(add, AdminLevel::kOperator));
  EXPECT_EQ(accounts.admin_level("ada"), AdminLevel::kNone);
  add.mutable_set()->set_level(pb::User::OPERATOR);
  EXPECT_FALSE(manage(add, AdminLevel::kNone));
  EXPECT_TRUE(manage(add, AdminLevel::kOperator));
  EXPECT_EQ(accounts.admin_level("ada"), AdminLevel::kOperator);
}

Call random_change(std::mt19937& random) {
  const auto pick = [&](auto... choices) { return std::array{choices...}.at(random() % sizeof...(choices)); };
  const auto sometimes = [&] { return random() % 4 == 0; };
  const auto account = [&] { return pick("root", "a", "b", "c", "d"); };
  const auto qos = [&] { return pick("normal", "high", "low"); };
  const Call::Entity entity = pick(Call::ACCOUNT, Call::ACCOUNT, Call::USER, Call::USER, Call::QOS);
  Call call = request(pick(Call::ADD, Call::ADD, Call::MODIFY, Call::DELETE), entity, sometimes() ? "" : account(),
                      entity == Call::USER ? pick("root", "owner", "ada", "bo") : "");
  if (entity == Call::QOS) call.mutable_where()->add_qos(qos());
  if (sometimes()) call.mutable_where()->add_accounts(account());
  if (sometimes()) call.mutable_where()->add_partitions("batch");
  if (sometimes()) call.mutable_set()->set_parent(account());
  if (sometimes()) call.mutable_set()->set_default_account(account());
  if (sometimes()) call.mutable_set()->mutable_grant()->mutable_qos()->add_added(qos());
  if (sometimes()) call.mutable_set()->mutable_grant()->mutable_qos()->add_removed(qos());
  if (sometimes()) call.mutable_set()->mutable_grant()->set_default_qos(pick("", qos()));
  call.set_rehearse(sometimes());
  return call;
}

TEST_F(AccountsTest, RandomChangesAreAllOrNothingAndSurviveAReload) {
  std::mt19937 random{1};
  int accepted = 0;
  for (int step = 0; step < 1000; ++step) {
    SCOPED_TRACE(step);
    busy_account = step % 10 == 0 ? "a" : "none";
    const std::string before = everything(accounts).SerializeAsString();
    const Call call = random_change(random);
    const bool took_effect = manage(call).has_value() && !call.rehearse();
    accepted += took_effect ? 1 : 0;

    const pb::AccountsReply after = everything(accounts);
    Accounts restarted = reloaded();
    ASSERT_TRUE(took_effect || after.SerializeAsString() == before);
    ASSERT_EQ(everything(restarted).SerializeAsString(), after.SerializeAsString());
    for (const auto& link : after.links()) ASSERT_TRUE(accounts.is_within(link.association().account(), "root"));
  }
  EXPECT_GT(accepted, 150);
}

}  // namespace
}  // namespace sluice
