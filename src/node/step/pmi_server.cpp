#include "node/step/pmi_server.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/channels.h"
#include "base/limits.h"
#include "base/text.h"

namespace sluice {
namespace {

constexpr std::string_view kGroup = "PMI";
constexpr std::size_t kLongestValue = 1024;
// The supervisor holds the keys, outside the job's limit on memory.
constexpr std::size_t kMostStoredBytes = 256 * kMebibyte;
constexpr std::size_t kMostNewBytes = kMaxMessageBytes / 2;

using Fields = decltype(PmiMessage::fields);

Fields failure(std::string_view word) {
  return {{"rc", "-1"}, {"msg", std::string{word}}, {"errmsg", std::string{word}}};
}

Fields found(PmiVersion version, std::optional<std::string> value) {
  if (version == PmiVersion::kOne)
    return value ? Fields{{"rc", "0"}, {"msg", "success"}, {"value", std::move(*value)}} : failure("key_not_found");
  return value ? Fields{{"rc", "0"}, {"found", "TRUE"}, {"value", std::move(*value)}}
               : Fields{{"rc", "0"}, {"found", "FALSE"}};
}

Fields success() { return {{"rc", "0"}}; }

}  // namespace

struct PmiServer::Command {
  PmiVersion version;
  std::string_view name;
  Handler handle;          // Null: it is refused.
  std::string_view reply;  // In PMI-2 always the name and "-response".
};

const PmiServer::Command* PmiServer::command_for(const Client& client, const PmiMessage& request) {
  using enum PmiVersion;
  static constexpr auto kCommands = std::to_array<Command>({
      {kOne, "init", &PmiServer::init, "response_to_init"},
      {kOne, "get_maxes", &PmiServer::describe, "maxes"},
      {kOne, "get_appnum", &PmiServer::describe, "appnum"},
      {kOne, "get_my_kvsname", &PmiServer::describe, "my_kvsname"},
      {kOne, "get_universe_size", &PmiServer::describe, "universe_size"},
      {kOne, "put", &PmiServer::put, "put_result"},
      {kOne, "get", &PmiServer::get, "get_result"},
      {kOne, "barrier_in", &PmiServer::enter_barrier, "barrier_out"},
      {kOne, "finalize", &PmiServer::finalize, "finalize_ack"},
      {kOne, "abort", &PmiServer::abort},
      {kOne, "publish_name", nullptr, "publish_result"},
      {kOne, "unpublish_name", nullptr, "unpublish_result"},
      {kOne, "lookup_name", nullptr, "lookup_result"},
      {kOne, "spawn", nullptr, "spawn_result"},
      {kTwo, "fullinit", &PmiServer::describe},
      {kTwo, "job-getid", &PmiServer::describe},
      {kTwo, "kvs-put", &PmiServer::put},
      {kTwo, "kvs-get", &PmiServer::get},
      {kTwo, "kvs-fence", &PmiServer::enter_barrier},
      {kTwo, "info-getjobattr", &PmiServer::get},
      {kTwo, "info-putnodeattr", &PmiServer::put_on_node},
      {kTwo, "info-getnodeattr", &PmiServer::get_on_node},
      {kTwo, "finalize", &PmiServer::finalize},
      {kTwo, "abort", &PmiServer::abort},
  });
  const auto* const row = std::ranges::find_if(
      kCommands, [&](const Command& each) { return each.version == client.version && each.name == request["cmd"]; });
  return row == kCommands.end() ? nullptr : row;
}

PmiServer::PmiServer(const pb::StepPlan& plan, std::uint32_t part, std::function<void(const pb::Relay&)> send)
    : plan_{plan}, part_{part}, send_{std::move(send)} {
  for (const pb::StepPlan::Part& each : plan.parts()) world_size_ += static_cast<std::uint32_t>(each.ranks_size());
}

std::string PmiServer::job_name() const {
  return format("{}.{}", plan_.parts(0).run().job(), plan_.parts(0).run().step());
}

Result<Descriptor> PmiServer::add_task(std::uint32_t rank) {
  TRY_ASSIGN(Channel channel, make_socket_pair());
  clients_.push_back({rank, std::move(channel.ours)});
  return std::move(channel.theirs);
}

void PmiServer::end_task(std::uint32_t local) {
  read(clients_.at(local));
  clients_.at(local).socket.close();
}

void PmiServer::watch(Poller& poller) {
  for (Client& client : clients_) {
    if (!client.socket) continue;
    // A client that does not read its answers is not heard.
    const bool is_writing = !client.output.empty();
    poller.watch(client.socket.get(), is_writing ? POLLOUT : POLLIN,
                 [this, &client, is_writing] { is_writing ? write(client) : read(client); });
  }
}

void PmiServer::write(Client& client) {
  const ssize_t count =
      ::send(client.socket.get(), client.output.data(), client.output.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0 && errno != EAGAIN) client.socket.close();
  if (count > 0) client.output.erase(0, static_cast<std::size_t>(count));
}

void PmiServer::read(Client& client) {
  std::array<char, 4096> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled by recv.
  const ssize_t count = ::recv(client.socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count == 0 || (count < 0 && errno != EAGAIN)) client.socket.close();
  if (count > 0) client.input.append(buffer.data(), static_cast<std::size_t>(count));
  while (client.socket) {
    auto request = take_pmi_message(client.input, client.version);
    if (!request) return client.socket.close();
    if (!*request) return;
    serve(client, std::move(**request));
  }
}

void PmiServer::serve(Client& client, PmiMessage request) {
  // PMI-1 alone has a request of several lines.
  if (request["mcmd"] == "spawn") client.is_in_spawn = true;
  if (client.is_in_spawn) {
    if (request.fields.empty() || request.fields.front().first != "endcmd") return;
    client.is_in_spawn = false;
    request = {{{"cmd", "spawn"}}};
  }
  const Command* const command = command_for(client, request);
  const bool is_served = command != nullptr && command->handle != nullptr && !client.waiting;
  const std::optional<Fields> fields = is_served ? (this->*command->handle)(client, request) : failure("not_supported");
  if (fields) answer(client, request, *fields);
  // The version changes after the answer that agrees on it, and the next program in the task starts afresh.
  if (is_served && request["cmd"] == "init" && request["pmi_version"] == "2") client.version = PmiVersion::kTwo;
  if (is_served && request["cmd"] == "finalize") client.version = PmiVersion::kOne;
}

void PmiServer::answer(Client& client, const PmiMessage& request, const Fields& fields) {
  const Command* const command = command_for(client, request);
  PmiMessage reply{{{"cmd", command != nullptr && !command->reply.empty() ? std::string{command->reply}
                                                                          : format("{}-response", request["cmd"])}}};
  if (!request["thrid"].empty()) reply.fields.emplace_back("thrid", request["thrid"]);
  reply.fields.insert(reply.fields.end(), fields.begin(), fields.end());
  client.output += format_pmi_message(reply, client.version);
  write(client);
}

std::optional<Fields> PmiServer::init(Client& client, const PmiMessage& request) {
  pb::Relay began;
  began.set_rank_began_mpi(client.rank);
  send_(began);
  const bool is_two = request["pmi_version"] == "2";
  return Fields{{"pmi_version", is_two ? "2" : "1"}, {"pmi_subversion", is_two ? "0" : "1"}, {"rc", "0"}};
}

// A client picks the fields that it has asked for.
std::optional<Fields> PmiServer::describe(Client& client, const PmiMessage& /*request*/) {
  Fields fields{{"rc", "0"},
                {"size", std::to_string(world_size_)},
                {"appnum", std::to_string(plan_.parts(static_cast<int>(part_)).component())}};
  const Fields own = client.version == PmiVersion::kOne
                         ? Fields{{"kvsname", job_name()},
                                  {"kvsname_max", "256"},
                                  {"keylen_max", "64"},
                                  {"vallen_max", std::to_string(kLongestValue)}}
                         : Fields{{"jobid", job_name()}, {"rank", std::to_string(client.rank)},
                                  {"pmi-version", "2"},  {"pmi-subversion", "0"},
                                  {"debugged", "FALSE"}, {"pmiverbose", "FALSE"}};
  fields.insert(fields.end(), own.begin(), own.end());
  return fields;
}

bool PmiServer::store(std::unordered_map<std::string, std::string>& table, std::string_view key,
                      std::string_view value) {
  constexpr std::size_t kEntryOverhead = 128;
  stored_bytes_ += key.size() + value.size() + kEntryOverhead;
  if (stored_bytes_ > kMostStoredBytes) return false;
  table.insert_or_assign(std::string{key}, std::string{value});
  return true;
}

std::optional<Fields> PmiServer::put(Client& /*client*/, const PmiMessage& request) {
  const std::string entry = format("{}{}{}{}", request["key"], '\0', request["value"], '\0');
  if (std::ranges::count(entry, '\0') != 2 || new_keys_.size() > kMostNewBytes ||
      !store(keys_, request["key"], request["value"]))
    return failure("no_room");
  new_keys_ += entry;
  return success();
}

std::optional<std::string> PmiServer::look_up(std::string_view key) const {
  if (const auto known = keys_.find(std::string{key}); known != keys_.end()) return known->second;
  if (key == "universeSize") return std::to_string(world_size_);
  if (key != "PMI_process_mapping") return std::nullopt;
  std::vector<std::uint32_t> node_of_rank(world_size_);
  for (std::uint32_t node = 0; const pb::StepPlan::Part& part : plan_.parts()) {
    for (const std::uint32_t rank : part.ranks()) node_of_rank[std::min(rank, world_size_ - 1)] = node;
    ++node;
  }
  // Without it, MPICH compares the ranks' host names.
  std::string mapping = process_mapping(node_of_rank);
  return mapping.size() < kLongestValue - 64 ? std::optional{std::move(mapping)} : std::nullopt;
}

std::optional<Fields> PmiServer::get(Client& client, const PmiMessage& request) {
  return found(client.version, look_up(request["key"]));
}

std::optional<Fields> PmiServer::enter_barrier(Client& client, const PmiMessage& request) {
  client.waiting = request;
  if (++in_barrier_ < clients_.size()) return std::nullopt;
  in_barrier_ = 0;
  pb::Relay message;
  pb::Gathering& gather = *message.mutable_gather();
  gather.set_group(std::string{kGroup});
  gather.set_data(std::exchange(new_keys_, {}));
  gather.set_part(part_);
  gather.set_parts_in_all(static_cast<std::uint32_t>(plan_.parts_size()));
  send_(message);
  return std::nullopt;
}

bool PmiServer::take(const pb::Gathering& gathered) {
  if (gathered.group() != kGroup) return false;
  bool has_room = true;
  for (std::string_view rest = gathered.data(); !rest.empty();) {
    const auto [key, after_key] = split_once(rest, '\0');
    const auto [value, after_value] = split_once(after_key, '\0');
    has_room = store(keys_, key, value);
    rest = after_value;
  }
  for (Client& client : clients_) {
    if (gathered.more() || !client.waiting || command_for(client, *client.waiting)->handle != &PmiServer::enter_barrier)
      continue;
    answer(client, *std::exchange(client.waiting, std::nullopt), has_room ? success() : failure("no_room"));
  }
  return true;
}

std::optional<Fields> PmiServer::put_on_node(Client& /*client*/, const PmiMessage& request) {
  if (!store(node_keys_, request["key"], request["value"])) return failure("no_room");
  for (Client& other : clients_) {
    if (other.waiting && (*other.waiting)["cmd"] == "info-getnodeattr" && (*other.waiting)["key"] == request["key"])
      answer(other, *std::exchange(other.waiting, std::nullopt), found(other.version, std::string{request["value"]}));
  }
  return success();
}

std::optional<Fields> PmiServer::get_on_node(Client& client, const PmiMessage& request) {
  if (const auto known = node_keys_.find(std::string{request["key"]}); known != node_keys_.end())
    return found(client.version, known->second);
  if (!equals_ignoring_case(request["wait"], "TRUE")) return found(client.version, std::nullopt);
  client.waiting = request;
  return std::nullopt;
}

std::optional<Fields> PmiServer::finalize(Client& client, const PmiMessage& /*request*/) {
  pb::Relay finished;
  finished.set_rank_finished_mpi(client.rank);
  send_(finished);
  return success();
}

std::optional<Fields> PmiServer::abort(Client& client, const PmiMessage& request) {
  pb::Relay message;
  message.mutable_abort()->set_rank(client.rank);
  message.mutable_abort()->set_code(parse_number<int>(request["exitcode"]).value_or(1));
  send_(message);
  return std::nullopt;
}

}  // namespace sluice
