#include "wire/branches.h"

#include <algorithm>

#include "wire/socket.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;

constexpr auto kRetryInterval = 100ms;

}  // namespace

Branches::Branches(ClusterFolder folder, const pb::StepPlan& plan, std::uint32_t first_part, std::uint32_t end_part,
                   pb::Attach attach)
    : folder_{std::move(folder)},
      plan_{plan},
      attach_{std::move(attach)},
      patient_until_{wall_clock() + kStepStartPatience} {
  const std::uint64_t parts = end_part - first_part;
  branches_.resize(std::min<std::uint64_t>(parts, std::max(plan.fan_out(), 1U)));
  for (std::size_t index = 0; index < branches_.size(); ++index) {
    branches_[index].part = first_part + static_cast<std::uint32_t>(parts * index / branches_.size());
    branches_[index].end_part = first_part + static_cast<std::uint32_t>(parts * (index + 1) / branches_.size());
  }
  if (parts > 0 && !attach_.only_watches()) begin_.mutable_begin()->set_plan(plan.SerializeAsString());
}

void Branches::connect(Branch& branch, const RelayLink::Handler& handler) {
  const pb::StepPlan::Part& part = plan_.parts(static_cast<int>(branch.part));
  const Instant now = wall_clock();
  if (now > patient_until_) return lose(branch, "its agent does not answer", handler);
  if (part.node().contains('/')) return lose(branch, "there is no such node", handler);
  branch.next_attempt = now + kRetryInterval;
  Result<Descriptor> socket = connect_to(folder_.node_socket(part.node()), Waiting::kRefused);
  if (!socket) return;

  branch.link = RelayLink{std::move(*socket)};
  *attach_.mutable_run() = part.run();
  branch.link.send(attach_);
  if (begin_.has_begin()) {
    begin_.mutable_begin()->set_part(branch.part);
    begin_.mutable_begin()->set_end_part(branch.end_part);
    branch.link.send(begin_);
  }
  for (const std::string& data : branch.early_input) branch.link.send(Lane::kInput, 0, data);
  for (const pb::Relay& message : branch.early_messages) branch.link.send(message);
}

void Branches::lose(Branch& branch, std::string_view cause, const RelayLink::Handler& handler) const {
  branch.is_done = true;
  branch.link.close();
  Parcel parcel;
  pb::Relay::Loss& loss = *parcel.message.mutable_loss();
  loss.set_part(branch.part);
  loss.set_end_part(branch.end_part);
  loss.set_cause(format("node {}: {}", plan_.parts(static_cast<int>(branch.part)).node(), cause));
  handler(parcel);
}

void Branches::take(Branch& branch, const Parcel& parcel, const RelayLink::Handler& handler) {
  const pb::Relay& message = parcel.message;
  switch (message.kind_case()) {
    case pb::Relay::kJoined:
      branch.has_joined = true;
      branch.early_messages.clear();
      branch.early_input.clear();
      branch.early_bytes = 0;
      return;
    case pb::Relay::kInputsTaken:
      branch.inputs_on_their_way -= std::min(branch.inputs_on_their_way, message.inputs_taken());
      return;
    case pb::Relay::kRefusal: return lose(branch, message.refusal(), handler);
    case pb::Relay::kDone: branch.is_done = true; return branch.link.close();
    default: return handler(parcel);
  }
}

void Branches::connect(const RelayLink::Handler& handler) {
  for (Branch& branch : branches_) {
    if (branch.is_done || branch.link.is_open()) continue;
    if (branch.has_joined) lose(branch, "contact with its tasks was lost", handler);
    if (!branch.has_joined && wall_clock() >= branch.next_attempt) connect(branch, handler);
    branch.link.flush();
  }
}

void Branches::watch(Poller& poller, const RelayLink::Handler& handler) {
  for (Branch& branch : branches_) {
    if (!branch.is_done && !branch.link.is_open()) poller.wake_at(branch.next_attempt);
    RelayLink::Handler reader;
    if (handler) reader = [this, &branch, handler](const Parcel& parcel) { take(branch, parcel, handler); };
    branch.link.watch(poller, std::move(reader));
  }
}

bool Branches::are_done() const { return std::ranges::all_of(branches_, &Branch::is_done); }

void Branches::drain(const RelayLink::Handler& handler) {
  for (Branch& branch : branches_) branch.link.drain([&](const Parcel& parcel) { take(branch, parcel, handler); });
}

void Branches::give_up(std::string_view cause, const RelayLink::Handler& handler) {
  for (Branch& branch : branches_) {
    if (!branch.is_done) lose(branch, cause, handler);
  }
}

void Branches::send(Branch& branch, const pb::Relay& message) {
  branch.link.send(message);
  if (branch.has_joined || branch.is_done) return;
  branch.early_messages.push_back(message);
  branch.early_bytes += message.ByteSizeLong() + kQueuedFrameBytes;
}

void Branches::broadcast(const pb::Relay& message) {
  for (Branch& branch : branches_) send(branch, message);
}

void Branches::flush() {
  for (Branch& branch : branches_) branch.link.flush();
}

bool Branches::route(const pb::Relay& message, const RelayLink::Handler& handler) {
  const auto branch = std::ranges::upper_bound(branches_, message.to_part(), {}, &Branch::end_part);
  if (branch == branches_.end() || message.to_part() < branch->part) return false;
  send(*branch, message);
  if (branch->is_done && message.has_question()) handler({.message = empty_answer_to(message.question())});
  return true;
}

bool Branches::take_input() const {
  return std::ranges::all_of(branches_, [](const Branch& each) {
    return each.is_done || (each.inputs_on_their_way < kInputWindow && each.link.has_room());
  });
}

void Branches::send_input(std::string_view data) {
  for (Branch& branch : branches_) {
    if (branch.is_done) continue;
    branch.link.send(Lane::kInput, 0, data);
    ++branch.inputs_on_their_way;
    if (branch.has_joined) continue;
    branch.early_input.emplace_back(data);
    branch.early_bytes += data.size() + kQueuedFrameBytes;
  }
}

bool Branches::splice_input(int source) {
  if (branches_.size() != 1 || !branches_.front().has_joined ||
      !branches_.front().link.splice_from(source, Lane::kInput, 0))
    return false;
  ++branches_.front().inputs_on_their_way;
  return true;
}

void Branches::set_outlet(RelayLink::Outlet outlet) {
  if (branches_.size() == 1 && branches_.front().has_joined) branches_.front().link.set_outlet(std::move(outlet));
}

std::size_t Branches::backlog() const {
  std::size_t most = 0;
  for (const Branch& branch : branches_) {
    if (!branch.is_done) most = std::max({most, branch.link.backlog(), branch.early_bytes});
  }
  return most;
}

}  // namespace sluice
