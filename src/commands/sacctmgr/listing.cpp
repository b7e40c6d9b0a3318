#include "commands/sacctmgr/listing.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace sluice {
namespace {

using Call = pb::ManageAccounts;

// A line of a table. The parts that its entity lacks are null.
struct Row {
  const pb::AccountsReply* reply = nullptr;
  const pb::Account* account = nullptr;
  const pb::User* user = nullptr;
  const pb::Qos* qos = nullptr;
  const Link* link = nullptr;
  bool indented = false;
};

using Read = std::string (*)(const Row& row);

template <auto kPart, auto kMember>
std::string text_of(const Row& row) {
  return row.*kPart != nullptr ? (row.*kPart->*kMember)() : "";
}

template <std::string (*kRead)(const Link&)>
std::string of_link(const Row& row) {
  return row.link != nullptr ? kRead(*row.link) : "";
}

std::string partition(const Link& link) { return link.association().partition(); }
std::string parent_id(const Link& link) { return std::to_string(link.parent_id()); }
std::string share(const Link& link) { return share_text(link.association().grant()); }
std::string default_qos(const Link& link) { return link.association().grant().default_qos(); }

std::string account(const Row& row) {
  if (row.link == nullptr) return text_of<&Row::account, &pb::Account::name>(row);
  return std::string(row.indented ? row.link->depth() : 0, ' ') + row.link->association().account();
}

std::string user(const Row& row) {
  return row.link != nullptr ? row.link->association().user() : text_of<&Row::user, &pb::User::name>(row);
}

std::string cluster(const Row& row) { return row.link != nullptr ? row.reply->cluster() : ""; }
std::string level(const Row& row) { return std::string{row.user != nullptr ? level_name(row.user->level()) : ""}; }

std::string description(const Row& row) {
  return row.qos != nullptr ? row.qos->description() : text_of<&Row::account, &pb::Account::description>(row);
}

std::string name(const Row& row) {
  if (row.qos != nullptr) return row.qos->name();
  if (row.user != nullptr) return row.user->name();
  return row.account != nullptr ? row.account->name() : "";
}

std::string id(const Row& row) {
  if (row.qos != nullptr) return std::to_string(row.qos->id());
  return row.link != nullptr ? std::to_string(row.link->association().id()) : "";
}

std::string qos(const Row& row) {
  return row.link != nullptr ? qos_text(row.link->association().grant().qos())
                             : text_of<&Row::qos, &pb::Qos::name>(row);
}

struct Field {
  Spelling spelling;
  TableColumn column;
  Read read = nullptr;     // Null for limits and other policy, which cannot be set.
  std::string_view unset;  // What a QOS shows for those.
};

// The first that matches is meant.
constexpr auto kFields = std::to_array<Field>({
    {{"Account", 3}, {"Account", 10}, account},
    {{"Acct", 4}, {"Account", 10}, account},
    {{"AdminLevel", 2}, {"Admin", 9}, level},
    {{"Clusters", 2}, {"Cluster", 10}, cluster},
    {{"Coordinators", 2}, {"Coord Accounts", 20}},
    {{"Comment", 3}, {"Comment", 20}},
    {{"ControlHost", 8}, {"ControlHost", 15}, text_of<&Row::reply, &pb::AccountsReply::controller_host>},
    {{"ControlPort", 8}, {"ControlPort", 12}},
    {{"DefaultAccount", 8}, {"Def Acct", 10}, text_of<&Row::user, &pb::User::default_account>},
    {{"DefaultQOS", 8}, {"Def QOS", 9}, of_link<default_qos>},
    {{"DefaultWCKey", 8}, {"Def WCKey", 10}},
    {{"Description", 3}, {"Descr", 20}, description},
    {{"FairShare", 2}, {"Share", 9}, of_link<share>},
    {{"Shares", 1}, {"Share", 9}, of_link<share>},
    {{"Federation", 3}, {"Federation", 10}},
    {{"Flags", 2}, {"Flags", 20}},
    {{"GraceTime", 3}, {"GraceTime", 10}, nullptr, "00:00:00"},
    {{"GrpCPUs", 6}, {"GrpCPUs", 8}},
    {{"GrpCPUMins", 7}, {"GrpCPUMins", 11}},
    {{"GrpCPURunMins", 7}, {"GrpCPURunMins", 13}},
    {{"GrpJobs", 4}, {"GrpJobs", 7}},
    {{"GrpJobsAccrue", 8}, {"GrpJobsAccrue", 13}},
    {{"GrpMemory", 4}, {"GrpMem", 7}},
    {{"GrpNodes", 4}, {"GrpNodes", 8}},
    {{"GrpSubmitJobs", 4}, {"GrpSubmit", 9}},
    {{"GrpTRES", 7}, {"GrpTRES", 13}},
    {{"GrpTRESMins", 8}, {"GrpTRESMins", 13}},
    {{"GrpTRESRunMins", 8}, {"GrpTRESRunMins", 13}},
    {{"GrpWall", 4}, {"GrpWall", 11}},
    {{"ID", 2}, {"ID", 6}, id},
    {{"LimitFactor", 3}, {"LimitFactor", 11}},
    {{"MaxCPUsPerJob", 6}, {"MaxCPUs", 8}},
    {{"MaxCPUMinsPerJob", 7}, {"MaxCPUMins", 11}},
    {{"MaxCPUsPerUser", 11}, {"MaxCPUsPU", 9}},
    {{"MaxCPUsPU", 9}, {"MaxCPUsPU", 9}},
    {{"MaxJobs", 4}, {"MaxJobs", 7}},
    {{"MaxJobsAccrue", 8}, {"MaxJobsAccrue", 13}},
    {{"MaxJobsPerUser", 8}, {"MaxJobsPU", 9}},
    {{"MaxJobsPU", 9}, {"MaxJobsPU", 9}},
    {{"MaxJobsPerAccount", 11}, {"MaxJobsPA", 9}},
    {{"MaxJobsPA", 9}, {"MaxJobsPA", 9}},
    {{"MaxNodesPerJob", 4}, {"MaxNodes", 8}},
    {{"MaxNodesPerUser", 12}, {"MaxNodesPU", 10}},
    {{"MaxNodesPU", 10}, {"MaxNodesPU", 10}},
    {{"MaxSubmitJobs", 4}, {"MaxSubmit", 9}},
    {{"MaxSubmitJobsPerUser", 14}, {"MaxSubmitPU", 11}},
    {{"MaxSubmitJobsPU", 15}, {"MaxSubmitPU", 11}},
    {{"MaxSubmitPU", 11}, {"MaxSubmitPU", 11}},
    {{"MaxSubmitJobsPerAccount", 17}, {"MaxSubmitPA", 11}},
    {{"MaxSubmitJobsPA", 15}, {"MaxSubmitPA", 11}},
    {{"MaxSubmitPA", 11}, {"MaxSubmitPA", 11}},
    {{"MaxTRESPerJob", 7}, {"MaxTRES", 13}},
    {{"MaxTRESMinsPerJob", 8}, {"MaxTRESMins", 13}},
    {{"MaxTRESPerNode", 11}, {"MaxTRESPerNode", 14}},
    {{"MaxTRESPerUser", 11}, {"MaxTRESPU", 13}},
    {{"MaxTRESPU", 9}, {"MaxTRESPU", 13}},
    {{"MaxTRESPerAccount", 11}, {"MaxTRESPA", 13}},
    {{"MaxTRESPA", 9}, {"MaxTRESPA", 13}},
    {{"MaxWallDurationPerJob", 4}, {"MaxWall", 11}},
    {{"MinCPUsPerJob", 7}, {"MinCPUs", 8}},
    {{"MinPrioThreshold", 4}, {"MinPrioThres", 12}},
    {{"MinTRESPerJob", 7}, {"MinTRES", 13}},
    {{"Name", 2}, {"Name", 10}, name},
    {{"Organization", 1}, {"Org", 20}, text_of<&Row::account, &pb::Account::organization>},
    {{"ParentID", 7}, {"ParentID", 8}, of_link<parent_id>},
    {{"ParentName", 7}, {"ParentName", 10}, text_of<&Row::link, &Link::parent>},
    {{"Partition", 4}, {"Partition", 10}, of_link<partition>},
    {{"Preempt", 7}, {"Preempt", 10}},
    {{"PreemptExemptTime", 8}, {"PreemptExemptTime", 19}},
    {{"PreemptMode", 8}, {"PreemptMode", 11}, nullptr, "cluster"},
    {{"Priority", 3}, {"Priority", 10}, nullptr, "0"},
    {{"QOSLevel", 3}, {"QOS", 20}, qos},
    {{"RPC", 1}, {"RPC", 5}},
    {{"UsageFactor", 6}, {"UsageFactor", 11}, nullptr, "1.000000"},
    {{"UsageThreshold", 6}, {"UsageThres", 10}},
    {{"User", 1}, {"User", 10}, user},
});

std::string usual_format(const AccountsRequest& request) {
  const auto only_if = [](bool wanted, std::string_view fields) { return wanted ? fields : ""; };
  const bool linked = request.call.with_associations();
  const bool limits = !request.without_limits;
  const std::string_view coordinators = only_if(request.with_coordinators, "Coordinators");
  switch (request.call.entity()) {
    case Call::ACCOUNT:
      return format("Account,Description,Organization,{},{},{}", only_if(linked, "Cluster,ParentName,User"),
                    only_if(linked && limits,
                            "Share,Priority,GrpJobs,GrpNodes,GrpCPUs,GrpMemory,GrpSubmit,GrpWall,GrpCPUMins,MaxJobs,"
                            "MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS"),
                    coordinators);
    case Call::USER:
      return format("User,DefaultAccount,AdminLevel,{},{},{}", only_if(linked, "Cluster,Account,Partition"),
                    only_if(linked && limits,
                            "Share,Priority,MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS"),
                    coordinators);
    case Call::QOS:
      return "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags%40,UsageThres,UsageFactor,GrpTRES,"
             "GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,MaxTRESMins,MaxWall,"
             "MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxJobsPA,MaxSubmitPA,MinTRES";
    case Call::CLUSTER:
      return format(
          "Cluster,ControlHost,ControlPort,RPC,{}",
          only_if(limits, "Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,MaxTRES,MaxSubmit,MaxWall,QOS,DefaultQOS"));
    case Call::ASSOCIATION: break;
  }
  return format("Cluster,Account,User,Partition,{}",
                only_if(limits,
                        "Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,MaxJobs,MaxTRES,"
                        "MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins"));
}

std::vector<Row> rows_of(const AccountsRequest& request, const pb::AccountsReply& reply) {
  std::vector<Row> rows;
  const Call::Entity entity = request.call.entity();
  if (entity == Call::ASSOCIATION || entity == Call::CLUSTER) {
    for (const Link& link : reply.links())
      rows.push_back({.reply = &reply, .link = &link, .indented = request.as_tree});
    return rows;
  }
  LinksByName links = group_links(request.call, reply);
  const auto add = [&](Row row, std::string_view owner) {
    if (links[owner].empty()) rows.push_back(row);
    for (const Link* link : links[owner]) rows.emplace_back(row).link = link;
  };
  for (const pb::Account& one : reply.accounts()) add({.reply = &reply, .account = &one}, one.name());
  for (const pb::User& one : reply.users()) add({.reply = &reply, .user = &one}, one.name());
  for (const pb::Qos& one : reply.qos()) rows.push_back({.reply = &reply, .qos = &one});
  return rows;
}

}  // namespace

LinksByName group_links(const Call& call, const pb::AccountsReply& reply) {
  LinksByName groups;
  for (const Link& link : reply.links()) {
    groups[call.entity() == Call::USER ? link.association().user() : link.association().account()].push_back(&link);
  }
  return groups;
}

Result<> print_accounts_table(Console& console, const TableStyle& style, const AccountsRequest& request,
                              const pb::AccountsReply& reply) {
  const std::string list = split(request.format).empty() ? usual_format(request) : request.format;
  std::vector<const Field*> fields;
  std::vector<TableColumn> columns;
  for (const std::string_view item : split(list)) {
    TRY_ASSIGN(const FieldRequest wanted, parse_field_request(item));
    const auto* const field =
        std::ranges::find_if(kFields, [&](const Field& known) { return known.spelling.matches(wanted.name); });
    if (field == kFields.end()) return fail("Unknown field '{}'", wanted.name);
    constexpr int kTreeWidth = -20;
    const bool is_indented = request.as_tree && field->read == account;
    fields.push_back(field);
    columns.push_back({field->column.title, wanted.width.value_or(is_indented ? kTreeWidth : field->column.width)});
  }

  Table table{console, style, std::move(columns)};
  for (const Row& row : rows_of(request, reply)) {
    for (const Field* field : fields) {
      table.add(field->read != nullptr ? field->read(row) : std::string{row.qos != nullptr ? field->unset : ""});
    }
  }
  return {};
}

}  // namespace sluice
