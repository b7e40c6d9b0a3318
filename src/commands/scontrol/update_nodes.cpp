// scontrol update NodeName=...
#include <array>

#include "commands/scontrol/session.h"
#include "wire/client.h"

namespace sluice {
namespace {

using pb::NodeStatus, pb::UpdateNodes;

struct State {
  std::string_view name;
  std::size_t least;
  std::optional<UpdateNodes::Change> change;  // Empty: Slurm has it, and we refuse it.
};

constexpr auto kStates = std::to_array<State>({
    {"DOWN", 2, UpdateNodes::DOWN},
    {"DRAINED", 3, UpdateNodes::DRAIN},
    {"DRAINING", 3, UpdateNodes::DRAIN},
    {"FAIL", 3, UpdateNodes::FAIL},
    {"IDLE", 1, UpdateNodes::IDLE},
    {"RESUME", 3, UpdateNodes::RESUME},
    {"UNDRAIN", 3, UpdateNodes::UNDRAIN},
    {"CANCEL_REBOOT", 3},
    {"FUTURE", 3},
    {"NoResp", 3},
    {"POWER_DOWN_ASAP", 7},
    {"POWER_DOWN_FORCE", 7},
    {"POWER_UP", 7},
});

Result<> read_nodes(UpdateNodes& update, std::string_view value) {
  *update.mutable_nodes() = value;
  return {};
}

Result<> read_state(UpdateNodes& update, std::string_view value) {
  const State* const state = find_keyword(kStates, value);
  if (state == nullptr) {
    return fail(
        "Invalid input: state={}\nRequest aborted\nValid states are: DOWN DRAIN FAIL IDLE RESUME UNDRAIN\n"
        "Not all states are valid given a node's prior state",
        value);
  }
  if (!state->change) return fail("scontrol: error: State={} is not supported by Sluice", value);
  update.set_change(*state->change);
  return {};
}

Result<> read_weight(UpdateNodes& update, std::string_view value) {
  const auto weight = parse_number<std::uint32_t>(value);
  if (!weight) return fail("scontrol: error: Weight value ({}) is not a valid number", value);
  update.mutable_values()->set_weight(*weight);
  return {};
}

template <std::string* (NodeStatus::*kField)()>
Result<> read_text(UpdateNodes& update, std::string_view value) {
  *(update.mutable_values()->*kField)() = unquote(value);
  return {};
}

struct Key {
  std::string_view name;
  std::size_t least;
  Result<> (*read)(UpdateNodes& update, std::string_view value) = nullptr;  // Null: Slurm has it, and we refuse it.
};

// A node's features are all active, so the three keys for them mean the same.
constexpr auto kKeys = std::to_array<Key>({
    {"NodeName", 3, read_nodes},
    {"State", 1, read_state},
    {"Reason", 1, read_text<&NodeStatus::mutable_reason>},
    {"Comment", 2, read_text<&NodeStatus::mutable_comment>},
    {"Extra", 1, read_text<&NodeStatus::mutable_extra>},
    {"Weight", 1, read_weight},
    {"AvailableFeatures", 2, read_text<&NodeStatus::mutable_features>},
    {"ActiveFeatures", 2, read_text<&NodeStatus::mutable_features>},
    {"Features", 1, read_text<&NodeStatus::mutable_features>},
    {"CertToken", 2},
    {"CpuBind", 2},
    {"Gres", 1},
    {"InstanceId", 9},
    {"InstanceType", 9},
    {"NodeAddr", 5},
    {"NodeHostname", 5},
    {"ResumeAfter", 3},
    {"Topology", 1},
});

bool needs_reason(const UpdateNodes& update) {
  const UpdateNodes::Change change = update.change();
  return update.has_change() &&
         (change == UpdateNodes::DOWN || change == UpdateNodes::DRAIN || change == UpdateNodes::FAIL);
}

}  // namespace

int update_nodes(Session& session, Words words) {
  pb::Call call;
  UpdateNodes& update = *call.mutable_update_nodes();
  for (const std::string_view word : words) {
    if (!word.contains('=')) return session.complain(format("Invalid input: {}\nRequest aborted", word));
    const auto [name, value] = split_once(word, '=');
    const Key* const key = find_keyword(kKeys, name);
    if (key == nullptr) {
      return session.complain(format("Update of this parameter is not supported: {}\nRequest aborted", word));
    }
    if (key->read == nullptr) return session.refuse_unsupported(key->name);
    if (const Result<> read = key->read(update, value); !read) return session.complain(read.error().message);
  }
  if (!update.has_change() && !update.has_values()) return session.complain("No changes specified");
  if (needs_reason(update) && update.values().reason().empty()) {
    return session.complain("You must specify a reason when DOWNING or DRAINING a node. Request denied");
  }
  const Result<pb::Reply> reply = call_controller(call);
  return reply ? 0 : session.complain(reply.error(), "slurm_update error: ");
}

}  // namespace sluice
