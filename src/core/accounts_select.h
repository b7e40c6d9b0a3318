// Which accounting records a request's conditions pick. Conditions that give names cost only what they name.
#pragma once

#include "core/accounts_book.h"

namespace sluice {

using Selection = pb::ManageAccounts::Selection;

// These three look only at the conditions on the entity itself.
AccountBook::List<pb::Account> select_accounts(const AccountBook& book, const Selection& where);
AccountBook::List<pb::User> select_users(const AccountBook& book, const Selection& where);
AccountBook::List<pb::Qos> select_qos(const AccountBook& book, const Selection& where);

// Those whose account and user pass too.
AccountBook::List<pb::Association> select_associations(const AccountBook& book, const Selection& where);
AccountBook::List<pb::User> users_of(const AccountBook& book, const AccountBook::List<pb::Association>& links);

// Whether the conditions leave out some of a user's associations.
bool narrows_associations(const Selection& where);

void show_accounting(const AccountBook& book, const pb::ManageAccounts& call, pb::AccountsReply& reply);

}  // namespace sluice
