#include "commands/sacctmgr/report.h"

#include "base/display.h"
#include "commands/sacctmgr/request.h"

namespace sluice {
namespace {

using Call = pb::ManageAccounts;
using Lines = std::vector<std::string>;

std::string section(std::string_view heading, const Lines& lines) {
  if (lines.empty()) return {};
  std::string text = format(" {}\n", heading);
  for (const std::string& line : lines) text += format("  {}\n", printable(line));
  return text;
}

template <class Entities>
Lines names(const Entities& entities) {
  Lines lines;
  for (const auto& entity : entities) lines.push_back(entity.name());
  return lines;
}

Lines associations(const pb::AccountsReply& touched) {
  Lines lines;
  for (const pb::AccountsReply::Link& link : touched.links()) {
    const pb::Association& association = link.association();
    std::string& line = lines.emplace_back(format("C = {:<10} A = ", touched.cluster()));
    if (association.has_user()) {
      line += format("{:<20} U = {:<9}", association.account(), association.user());
    } else {
      line += link.parent().empty() ? association.account() : format("{} of {}", association.account(), link.parent());
    }
    if (association.has_partition()) line += format(" P = {}", association.partition());
  }
  return lines;
}

Lines settings(const Call::Values& set) {
  Lines lines;
  const auto add_if = [&](bool is_set, std::string_view label, std::string_view value) {
    if (is_set) lines.push_back(format("{:<15} = {}", label, value));
  };
  const pb::Grant& grant = set.grant();
  add_if(set.has_description(), "Description", set.description());
  add_if(set.has_organization(), "Organization", set.organization());
  add_if(set.has_default_account(), "Default Account", set.default_account());
  add_if(set.has_level(), "Admin Level", level_name(set.level()));
  add_if(grant.has_shares() || grant.uses_parent_shares(), "Fairshare", share_text(grant));
  add_if(set.has_parent(), "Parent", set.parent());
  add_if(grant.has_qos(), "QOS", qos_text(grant.qos()));
  add_if(grant.has_default_qos(), "DefQOS", grant.default_qos());
  return lines;
}

std::string describe_addition(const Call& call, const pb::AccountsReply& touched) {
  const std::string added =
      section("Adding Account(s)", names(touched.accounts())) + section("Adding User(s)", names(touched.users())) +
      section("Adding QOS(s)", names(touched.qos())) + section("Associations =", associations(touched));
  return added.empty() ? added : added + section("Settings", settings(call.set()));
}

std::string describe_modification(const Call& call, const pb::AccountsReply& touched) {
  const std::string_view kind = call.entity() == Call::USER ? "user" : "account";
  return section("Modified accounts...", names(touched.accounts())) +
         section("Modified users...", names(touched.users())) + section("Modified qos...", names(touched.qos())) +
         section(format("Modified {} associations...", kind), associations(touched));
}

std::string describe_deletion(const pb::AccountsReply& touched) {
  return section("Deleting accounts...", names(touched.accounts())) +
         section("Deleting user associations...", associations(touched)) +
         section(touched.links().empty() ? "Deleting users..." : "Deleting users (No Associations)...",
                 names(touched.users())) +
         section("Deleting QOS(s)...", names(touched.qos()));
}

}  // namespace

std::string describe_change(const Call& call, const pb::AccountsReply& touched) {
  if (call.verb() == Call::ADD) return describe_addition(call, touched);
  return call.verb() == Call::MODIFY ? describe_modification(call, touched) : describe_deletion(touched);
}

}  // namespace sluice
