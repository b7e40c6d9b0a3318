// What `sacctmgr show` prints.
#pragma once

#include <map>
#include <vector>

#include "commands/output/table.h"
#include "commands/sacctmgr/request.h"

namespace sluice {

Result<> print_accounts_table(Console& console, const TableStyle& style, const AccountsRequest& request,
                              const pb::AccountsReply& reply);

// The words are those after the command's name.
void print_accounts_json(Console& console, const pb::ManageAccounts& call, const pb::AccountsReply& reply, Words words);

// The links of each account or each user, whichever the call lists, by that one's name.
using Link = pb::AccountsReply::Link;
using LinksByName = std::map<std::string_view, std::vector<const Link*>>;
LinksByName group_links(const pb::ManageAccounts& call, const pb::AccountsReply& reply);

}  // namespace sluice
