// What scontrol's verbs share. Each verb takes the words after its own name and returns an exit status.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "commands/command_line.h"
#include "commands/scontrol/show.h"

namespace sluice {

namespace pb {
class ChangeJobs;
}

struct Session {
  Console* console;
  Words command_line;
  ShowStyle style;
  std::optional<std::string> clusters;
  bool quiet = false;
  bool verbose = false;

  // These print on standard error unless the session is quiet, and return 1. Most of Slurm's complaints here do not
  // start with the command's name.
  int complain(std::string_view text) const;
  int complain(const Error& error, std::string_view lead_in, std::string_view ending = {}) const;
  [[nodiscard]] int refuse_unsupported(std::string_view what) const;
};

// Whether the word is the keyword or a long enough start of it, in any letter case.
inline bool abbreviates(std::string_view word, std::string_view keyword, std::size_t least) {
  return word.size() >= least && starts_with_ignoring_case(keyword, word);
}

// Shells leave the quotes on in Reason=\"two words\".
inline std::string_view unquote(std::string_view text) {
  const bool is_quoted = text.size() >= 2 && text.starts_with('"') && text.ends_with('"');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

// The first row whose `name`, cut to no less than its `least`, the word is. Null if there is none.
template <class Table>
const Table::value_type* find_keyword(const Table& table, std::string_view word) {
  const auto row =
      std::ranges::find_if(table, [&](const auto& each) { return abbreviates(word, each.name, each.least); });
  return row == table.end() ? nullptr : &*row;
}

using Verb = int(Session& session, Words words);
Verb hold, user_hold, release, requeue, requeue_hold, suspend, resume, notify, write_out;
Verb show, update_jobs, update_nodes, update_partition, create_entity, delete_entity;

// Applies the change to a list of job ids, or with none to the jobs of its filter, and reports the refusals.
int change_jobs(const Session& session, pb::ChangeJobs change, std::string_view list);

}  // namespace sluice
