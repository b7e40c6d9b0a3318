// What sacctmgr says about a change.
#pragma once

#include <string>

#include "model/accounts.pb.h"

namespace sluice {

// Lines in Slurm's words. Empty if the change touched nothing.
std::string describe_change(const pb::ManageAccounts& call, const pb::AccountsReply& touched);

}  // namespace sluice
