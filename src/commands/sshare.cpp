// sshare: the tree of accounts, with the shares that each has been given and the CPU time that it has been charged.
#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "base/text.h"
#include "base/time.h"
#include "commands/commands.h"
#include "commands/listing/job_query.h"
#include "commands/listing/name_list.h"
#include "commands/listing/setters.h"
#include "commands/output/table_options.h"
#include "wire/client.h"

namespace sluice {
namespace {

using enum Argument;

constexpr std::chrono::days kUsagePeriod{7};

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS]",
    .about =
        "Lists accounts and your own associations, with their shares and the CPU seconds of their last 7 days.\n"
        "Shares do not bear on priority, so FairShare is 0.",
    .examples = "  sshare -a -A physics -o Account,User,NormShares,RawUsage\n",
};

struct Settings {
  std::string accounts, fields;
  std::optional<std::string> users, clusters;
  TableStyle table;
  bool all_users = false;
  bool only_users = false;
  bool is_long = false;
  bool partitions = false;
  bool help_format = false;
  bool verbose = false;
};

constexpr auto kOptions = std::to_array<Option<Settings>>({
    {{"accounts", 'A', kRequired, "LIST", "only these accounts"}, set_text<&Settings::accounts>},
    {{"all", 'a', kNone, "", "every user's associations"}, set_to<&Settings::all_users>},
    {{"clusters", 'M', kRequired, "LIST", "name the cluster above the listing"}, set_text<&Settings::clusters>},
    {{"format", 'o', kRequired, "LIST", "the fields to show, each perhaps with %WIDTH"}, set_text<&Settings::fields>},
    {{"helpformat", 'e', kNone, "", "list the fields"}, set_to<&Settings::help_format>},
    {{"long", 'l', kNone, "", "show more fields"}, set_to<&Settings::is_long>},
    kNoHeaderOption<Settings>,
    kParsableOption<Settings>,
    kParsable2Option<Settings>,
    {{"partition", 'm', kNone, "", "show each association's partition"}, set_to<&Settings::partitions>},
    {{"users", 'u', kRequired, "LIST", "these users' associations"}, set_text<&Settings::users>},
    {{"Users", 'U', kNone, "", "leave out the accounts' own lines"}, set_to<&Settings::only_users>},
    {{"verbose", 'v', kNone, "", "say which period is counted"}, set_to<&Settings::verbose>},
    {{"json", 0, kOptional}},
    {{"yaml", 0, kOptional}},
});

// An association. Its amounts take in those below it.
struct Branch {
  const pb::Association* link = nullptr;
  std::string_view cluster;
  Branch* parent = nullptr;
  const Branch* root = nullptr;
  std::uint64_t shares_below = 0;
  std::int64_t used = 0;    // CPU seconds.
  std::int64_t booked = 0;  // Those that running jobs may yet use.
  std::size_t indent = 0;

  [[nodiscard]] bool is_user() const { return !link->user().empty(); }
};

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }
std::string fraction(double value) { return format("{:.6f}", value); }

double share_of_level(const Branch& branch) {
  if (branch.parent == nullptr) return 0;
  if (branch.link->grant().uses_parent_shares()) return share_of_level(*branch.parent);
  return ratio(branch.link->grant().shares(), static_cast<double>(branch.parent->shares_below));
}

double usage_in(const Branch& branch, const Branch* whole) {
  return whole == nullptr ? 1 : ratio(static_cast<double>(branch.used), static_cast<double>(whole->used));
}

std::string raw_shares(const Branch& branch) {
  if (branch.parent == nullptr) return {};
  return branch.link->grant().uses_parent_shares() ? "parent" : std::to_string(branch.link->grant().shares());
}

std::string level_factor(const Branch& branch) {
  if (branch.parent == nullptr) return {};
  return branch.used == 0 ? "inf" : fraction(share_of_level(branch) / usage_in(branch, branch.parent));
}

struct Field {
  TableColumn column;
  std::string (*read)(const Branch&);
};
using B = const Branch&;

constexpr auto kFields = std::to_array<Field>({
    {{"Account", -20}, [](B b) { return std::string(b.indent, ' ') + b.link->account(); }},
    {{"Cluster", 10}, [](B b) { return std::string{b.cluster}; }},
    {{"EffectvUsage", 13}, [](B b) { return fraction(usage_in(b, b.parent)); }},
    {{"FairShare", 10}, [](B b) { return b.is_user() ? fraction(0) : ""; }},
    {{"GrpTRESMins", 30}, [](B) { return std::string{}; }},
    {{"GrpTRESRaw", 30}, [](B b) { return format("cpu={}", b.used / 60); }},
    {{"ID", 6}, [](B b) { return std::to_string(b.link->id()); }},
    {{"LevelFS", 10}, level_factor},
    {{"NormShares", 11}, [](B b) { return fraction(share_of_level(b)); }},
    {{"NormUsage", 11}, [](B b) { return b.parent != nullptr ? fraction(usage_in(b, b.root)) : ""; }},
    {{"Partition", 12}, [](B b) { return b.link->partition(); }},
    {{"RawShares", 10}, raw_shares},
    {{"RawUsage", 11}, [](B b) { return std::to_string(b.used); }},
    {{"TRESRunMins", 30}, [](B b) { return format("cpu={}", b.booked / 60); }},
    {{"User", 10}, [](B b) { return b.link->user(); }},
});

Result<std::vector<Field>> choose_fields(const Settings& settings) {
  const std::string standard = format(
      "Account,User,{}RawShares,NormShares,RawUsage,{}", settings.partitions ? "Partition," : "",
      settings.is_long ? "NormUsage,EffectvUsage,FairShare,LevelFS,GrpTRESMins,TRESRunMins" : "EffectvUsage,FairShare");
  std::vector<Field> fields;
  for (const std::string_view word : split(settings.fields.empty() ? standard : settings.fields)) {
    TRY_ASSIGN(const FieldRequest request, parse_field_request(word));
    const auto* const found = std::ranges::find_if(
        kFields, [&](const Field& field) { return starts_with_ignoring_case(field.column.title, request.name); });
    if (request.name.empty() || found == kFields.end()) return fail("Invalid field requested: \"{}\"", request.name);
    fields.push_back({{found->column.title, request.width.value_or(found->column.width)}, found->read});
  }
  return fields;
}

// In the order of the links, which is that of the tree.
std::vector<Branch> grow_tree(const pb::AccountsReply& reply) {
  std::vector<Branch> tree(static_cast<std::size_t>(reply.links_size()));
  std::vector<Branch*> path;
  for (auto branch = tree.begin(); const pb::AccountsReply::Link& link : reply.links()) {
    path.resize(std::min<std::size_t>(link.depth(), path.size()));
    *branch = {&link.association(), reply.cluster(), path.empty() ? nullptr : path.back(), tree.data()};
    const pb::Grant& grant = link.association().grant();
    if (branch->parent != nullptr && !grant.uses_parent_shares()) branch->parent->shares_below += grant.shares();
    path.push_back(&*branch++);
  }
  return tree;
}

Result<> charge_jobs(std::vector<Branch>& tree) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Branch*> by_name;
  for (Branch& each : tree) by_name[{each.link->account(), each.link->user(), each.link->partition()}] = &each;
  const auto find = [&](std::string_view account, std::string_view user, std::string_view partition) -> Branch* {
    auto found = by_name.find({account, user, partition});
    if (found == by_name.end()) found = by_name.find({account, user, ""});
    if (found == by_name.end()) found = by_name.find({account, "", ""});
    return found != by_name.end() ? found->second : tree.data();
  };

  JobQuery query;
  const Time now = to_time(wall_clock());
  pb::HistoryQuery& period = *query.message().mutable_history();
  period.set_from(epoch_seconds(now - kUsagePeriod));
  period.set_to(epoch_seconds(now));
  period.set_every_run(true);
  period.set_truncate(true);
  const std::size_t account = query.want("Account");
  const std::size_t user = query.want("User");
  const std::size_t partition = query.want("Partition");
  const std::size_t cpus = query.want("AllocCPUS");
  const std::size_t elapsed = query.want("RunSeconds");
  const std::size_t left = query.want("TimeLeft");
  const std::size_t state = query.want("JobState");
  const auto charge = [&](Cells job) {
    const bool has_time_left = job[state].text == "RUNNING" && Seconds{job[left].number} < kUnlimited;
    Branch* branch = find(job[account].text, job[user].text, job[partition].text);
    for (; branch != nullptr; branch = branch->parent) {
      branch->used += job[cpus].number * job[elapsed].number;
      if (has_time_left) branch->booked += job[cpus].number * job[left].number;
    }
  };
  return query.fetch([](std::string_view) {}, charge);
}

bool is_shown(const Branch& branch, const Settings& settings, std::string_view caller) {
  const auto lists = [](std::string_view list, std::string_view name) {
    return std::ranges::any_of(split(list), [&](std::string_view each) { return equals_ignoring_case(each, name); });
  };
  if (!settings.accounts.empty() && !lists(settings.accounts, branch.link->account())) return false;
  if (!branch.is_user()) return !settings.only_users;
  return settings.all_users || lists(settings.users.value_or(std::string{caller}), branch.link->user());
}

Result<> list(Console& console, const Settings& settings) {
  TRY_ASSIGN(const std::vector<Field> fields, choose_fields(settings));
  if (settings.verbose) console.complain(format("sshare: counting the last {} days", kUsagePeriod.count()));
  if (settings.clusters) {
    TRY_ASSIGN(const std::string cluster, check_cluster_names(*settings.clusters));
    if (settings.table.headings) console.print(format("CLUSTER: {}\n", cluster));
  }
  pb::Call call;
  call.mutable_manage_accounts()->set_entity(pb::ManageAccounts::ASSOCIATION);
  TRY_ASSIGN(const pb::Reply reply, call_controller(call));
  std::vector<Branch> tree = grow_tree(reply.accounts());
  const auto needs_history = [](const Field& field) {
    const std::string_view name = field.column.title;
    return name.contains("Usage") || name.contains("TRES") || name == "LevelFS";
  };
  if (std::ranges::any_of(fields, needs_history)) TRY(charge_jobs(tree));

  std::vector<TableColumn> columns;
  for (const Field& field : fields) columns.push_back(field.column);
  Table table{console, settings.table, std::move(columns)};
  for (Branch& branch : tree) {
    const std::string& caller = reply.accounts().caller();
    if (const Branch* above = branch.parent)
      branch.indent = above->indent + (is_shown(*above, settings, caller) ? 1 : 0);
    if (!is_shown(branch, settings, caller)) continue;
    for (const Field& field : fields) table.add(field.read(branch));
  }
  return {};
}

}  // namespace

int run_sshare(Console& console, Words words) {
  Settings settings;
  const auto operands = read_command_line(console, kSynopsis, kOptions, words, settings);
  if (!operands) return operands.error();
  if (!operands->empty()) return console.error(format("Unknown arguments: {}", join(*operands, " ")));
  if (settings.help_format) {
    std::vector<std::string_view> names;
    for (const Field& field : kFields) names.push_back(field.column.title);
    print_names(console, std::move(names));
    return 0;
  }
  const Result<> listed = list(console, settings);
  return listed ? 0 : console.error(listed.error());
}

}  // namespace sluice
