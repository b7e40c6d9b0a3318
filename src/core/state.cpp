#include "core/state.h"

#include "core/shares.h"
#include "core/tally.h"

namespace sluice {
namespace {

void keep_booking(State& state, const Job& job) {
  const auto held = state.bookings.find(job.id());
  std::optional<Booking> due;
  if (job.is_on_nodes()) due = booking_of(job, state.inventory());
  if (held != state.bookings.end()) {
    if (held->second == due) return;
    for (const Piece& piece : held->second.allocation) {
      state.nodes[raw(piece.node)].last_busy = state.now;
      state.nodes[raw(piece.node)].jobs.erase(job.id());
    }
    state.scheduler.release(held->second);
    state.bookings.erase(held);
  }
  if (!due) return;
  state.scheduler.book(*due);
  state.hold_booking(job.id(), std::move(*due));
}

}  // namespace

State::State(const Config& configuration, Accounts known_accounts)
    : config{configuration}, accounts{std::move(known_accounts)}, nodes(config.nodes.size()), scheduler{config} {}

void State::adopt(const JobPtr& job) {
  const JobPtr before = jobs.put(job);
  contents.track(before.get(), job.get());
  keep_booking(*this, *job);
  if (job->is_completing()) {
    completing.insert(job->id());
  } else {
    completing.erase(job->id());
  }
}

JobPtr State::save(Job job) {
  JobPtr saved = std::make_shared<const Job>(std::move(job));
  count_change(counts, jobs.find(saved->id()).get(), *saved);
  adopt(saved);
  effects.changes.jobs[key_of(*saved)] = saved;
  if (!saved->is_pending()) stirs.push_back({saved->het_leader()});
  return saved;
}

void State::forget(JobId id) {
  const JobPtr job = jobs.erase(id);
  contents.track(job.get(), nullptr);
  if (const ArrayState* array = jobs.array_of(*job); array != nullptr && !array->has_members()) {
    save_array(*array);
    jobs.erase_array(job->submission_id());
  }
}

void State::hold_booking(JobId job, Booking booking) {
  for (const Piece& piece : booking.allocation) nodes[raw(piece.node)].jobs.insert(job);
  bookings[job] = std::move(booking);
}

Effects State::take_effects() {
  for (const JobId id : std::exchange(changed_arrays, {})) {
    std::optional<std::string>& bytes = effects.changes.records[{RecordKind::kArray, std::to_string(raw(id))}];
    const ArrayState* array = jobs.find_array(id);
    if (array == nullptr) continue;
    pb::Array stored = array->record;
    *stored.mutable_indices() = pack(array->indices);
    *stored.mutable_failed_indices() = pack(array->failed);
    bytes = stored.SerializeAsString();
  }
  for (const StepTable::key_type& key : std::exchange(changed_steps, {}))
    effects.changes.steps[{key_of(*jobs.find(key.first)), key.second}] =
        std::make_shared<const pb::Step>(steps.at(key));
  stirs.clear();
  return std::exchange(effects, {});
}

void State::save_node(NodeId node) {
  effects.changes.records[{RecordKind::kNode, inventory().node(node).name()}] =
      nodes[raw(node)].status.SerializeAsString();
}

void State::number(Job& job) {
  auto round = static_cast<std::uint32_t>(last_job_number >> 32);
  auto id = static_cast<std::uint32_t>(last_job_number);
  // With every id in use, going past MaxJobId is better than never finding one.
  for (bool wrapped = false;;) {
    id = std::max(id + 1, config.first_job_id);
    if (id > config.max_job_id && !std::exchange(wrapped, true)) {
      id = config.first_job_id;
      ++round;
    }
    if (!jobs.find(JobId{id}) && jobs.find_array(JobId{id}) == nullptr) break;
  }
  last_job_number = std::uint64_t{round} << 32 | id;
  effects.changes.records[kJobCounterKey] = std::to_string(last_job_number);
  job.record.set_id(id);
  if (round > 0) job.record.set_id_round(round);
}

void State::order(NodeId node, pb::Order order) {
  constexpr std::size_t kMostUndelivered = 1000;
  NodeState& known = nodes[raw(node)];
  if (known.responding) return effects.orders.push_back({node, std::move(order)});
  // All other orders follow from the state, and are made again when the node registers.
  if ((order.has_signal() || order.has_notice()) && known.undelivered.size() < kMostUndelivered)
    known.undelivered.push_back(std::move(order));
}

NodeId State::batch_host(const Job& job) const {
  return inventory().find_node(job.record.run().shares(0).node()).value();
}

}  // namespace sluice
