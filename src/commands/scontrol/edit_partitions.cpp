// scontrol create, update and delete, for partitions. The controller knows the keys.
#include "commands/scontrol/session.h"
#include "wire/client.h"

namespace sluice {
namespace {

using pb::EditPartition;

bool names_partition(std::string_view key) { return abbreviates(key, "PartitionName", 3); }
bool names_reservation(std::string_view key) { return abbreviates(key, "ReservationName", 3); }

int send(Session& session, EditPartition edit, std::string_view lead_in) {
  pb::Call call;
  *call.mutable_edit_partition() = std::move(edit);
  const Result<pb::Reply> reply = call_controller(call);
  if (!reply) return session.complain(reply.error(), lead_in);
  for (const std::string& warning : reply->partition_edited().warnings()) session.console->hint(warning);
  return 0;
}

int send_settings(Session& session, EditPartition::Verb verb, Words words, std::string_view lead_in) {
  EditPartition edit;
  edit.set_verb(verb);
  for (const std::string_view word : words) {
    if (!word.contains('='))
      return session.complain(format("scontrol: error: Invalid input: {}  Request aborted", word));
    const auto [key, value] = split_once(word, '=');
    if (names_partition(key)) {
      *edit.mutable_name() = unquote(value);
    } else {
      pb::Setting& setting = *edit.add_settings();
      *setting.mutable_key() = key;
      *setting.mutable_value() = unquote(value);
    }
  }
  if (verb == EditPartition::UPDATE && edit.settings().empty())
    return session.complain("scontrol: error: No changes specified");
  return send(session, std::move(edit), lead_in);
}

}  // namespace

int update_partition(Session& session, Words words) {
  return send_settings(session, EditPartition::UPDATE, words, "slurm_update error: ");
}

// A reservation may name a partition, so it is looked for first.
int create_entity(Session& session, Words words) {
  const auto has_key = [&](bool (*is_key)(std::string_view)) {
    return std::ranges::any_of(words, is_key, [](std::string_view word) { return split_once(word, '=').before; });
  };
  if (has_key(names_reservation)) return session.refuse_unsupported("create reservation");
  if (has_key([](std::string_view key) { return abbreviates(key, "NodeName", 5); }))
    return session.refuse_unsupported("create NodeName");
  if (!has_key(names_partition))
    return session.complain(format("scontrol: error: Invalid creation entity: {}", words.front()));
  return send_settings(session, EditPartition::CREATE, words, "Error creating the partition: ");
}

int delete_entity(Session& session, Words words) {
  const std::string_view first = words.front();
  if (first.contains('=') == (words.size() == 2))
    return session.complain("scontrol: error: Proper format is 'delete <ENTITY>=<ID>' or 'delete <ENTITY> <ID>'");
  const auto [entity, name] = split_once(first, '=');
  if (names_reservation(entity)) return session.refuse_unsupported("delete reservation");
  if (abbreviates(entity, "NodeName", 3)) return session.refuse_unsupported("delete NodeName");
  if (!names_partition(entity)) return session.complain(format("Invalid deletion entity: {}", first));
  EditPartition edit;
  edit.set_verb(EditPartition::DELETE);
  *edit.mutable_name() = words.size() == 2 ? std::string_view{words.back()} : name;
  return send(session, std::move(edit), format("delete_partition {}: ", first));
}

}  // namespace sluice
