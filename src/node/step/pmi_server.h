// PMI-1 and PMI-2 for the tasks of one node. Ranks put keys, meet at a barrier, and may then get anyone's keys.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "base/files.h"
#include "base/poller.h"
#include "node/step/pmi_wire.h"
#include "wire/relay.pb.h"

namespace sluice {

class PmiServer {
 public:
  // The plan must outlive this.
  PmiServer(const pb::StepPlan& plan, std::uint32_t part, std::function<void(const pb::Relay&)> send);

  // In order of local number. Gives the task's end of its socket.
  Result<Descriptor> add_task(std::uint32_t rank);
  void end_task(std::uint32_t local);
  void watch(Poller& poller);
  // False if it is not for PMI.
  bool take(const pb::Gathering& gathered);

  [[nodiscard]] std::uint32_t world_size() const { return world_size_; }
  [[nodiscard]] std::string job_name() const;

 private:
  using Fields = decltype(PmiMessage::fields);
  struct Client {
    std::uint32_t rank = 0;
    Descriptor socket;
    PmiVersion version = PmiVersion::kOne;
    std::string input, output;
    bool is_in_spawn = false;
    std::optional<PmiMessage> waiting;  // A request that has yet to be answered.
  };
  // Gives the fields of the answer, or nothing if that is to come later.
  using Handler = std::optional<Fields> (PmiServer::*)(Client&, const PmiMessage&);
  struct Command;
  static const Command* command_for(const Client& client, const PmiMessage& request);

  void read(Client& client);
  void serve(Client& client, PmiMessage request);
  static void answer(Client& client, const PmiMessage& request, const Fields& fields);
  static void write(Client& client);
  [[nodiscard]] std::optional<std::string> look_up(std::string_view key) const;
  bool store(std::unordered_map<std::string, std::string>& table, std::string_view key, std::string_view value);

  std::optional<Fields> init(Client& client, const PmiMessage& request);
  std::optional<Fields> describe(Client& client, const PmiMessage& request);
  std::optional<Fields> put(Client& client, const PmiMessage& request);
  std::optional<Fields> get(Client& client, const PmiMessage& request);
  std::optional<Fields> enter_barrier(Client& client, const PmiMessage& request);
  std::optional<Fields> put_on_node(Client& client, const PmiMessage& request);
  std::optional<Fields> get_on_node(Client& client, const PmiMessage& request);
  std::optional<Fields> finalize(Client& client, const PmiMessage& request);
  std::optional<Fields> abort(Client& client, const PmiMessage& request);

  const pb::StepPlan& plan_;
  std::uint32_t part_;
  std::function<void(const pb::Relay&)> send_;
  std::uint32_t world_size_ = 0;
  std::deque<Client> clients_;
  std::unordered_map<std::string, std::string> keys_, node_keys_;
  std::size_t stored_bytes_ = 0;
  std::string new_keys_;  // Since the last barrier: each key and value, ended by a zero byte.
  std::size_t in_barrier_ = 0;
};

}  // namespace sluice
