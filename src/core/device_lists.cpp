#include "core/device_lists.h"

#include <algorithm>

#include "model/gres.h"

namespace sluice {
namespace {

using Devices = std::vector<const pb::Gres::Device*>;  // By index. Null for one without files.

// The node's resources, with only what tells their devices apart. Empty if none has files.
pb::NodeSpec list_of(const pb::NodeSpec& node) {
  pb::NodeSpec list;
  if (std::ranges::all_of(node.resources(), [](const pb::Gres& each) { return each.devices().empty(); })) return list;
  *list.mutable_resources() = node.resources();
  for (pb::Gres& resource : *list.mutable_resources()) {
    for (pb::Gres::Device& device : *resource.mutable_devices()) device.clear_near_cpus();
  }
  return list;
}

Devices devices_of(const pb::NodeSpec& node, const std::string& name) {
  Devices devices;
  for (const pb::Gres& resource : node.resources()) {
    if (resource.name() != name) continue;
    for (int place = 0; std::cmp_less(place, resource.count()) && devices.size() < kMostDevices; ++place)
      devices.push_back(place < resource.devices_size() ? &resource.devices(place) : nullptr);
  }
  return devices;
}

std::optional<std::uint32_t> find(const Devices& devices, const pb::Gres::Device* wanted) {
  const auto found = std::ranges::find_if(devices, [&](const pb::Gres::Device* device) {
    if (device == nullptr || wanted == nullptr) return false;
    // A file may stand for another GPU once the driver has been loaded again.
    if (device->has_bus_id() && wanted->has_bus_id()) return device->bus_id() == wanted->bus_id();
    return std::ranges::equal(device->files(), wanted->files());
  });
  if (found == devices.end()) return std::nullopt;
  return static_cast<std::uint32_t>(found - devices.begin());
}

// A device that had or has no files is known only by its place, unless another has moved there.
std::optional<std::uint32_t> new_index(std::uint32_t index, const Devices& before, const Devices& after) {
  const pb::Gres::Device* const device = index < before.size() ? before[index] : nullptr;
  if (const auto moved = find(after, device)) return moved;
  if (index >= after.size()) return std::nullopt;
  if (after[index] == nullptr || (device == nullptr && !find(before, after[index]))) return index;
  return std::nullopt;
}

void renumber(pb::GresShare& held, const Devices& before, const Devices& after) {
  std::vector<std::uint32_t> indices;
  for (const std::uint32_t index : held.indices()) {
    if (const auto now = new_index(index, before, after)) indices.push_back(*now);
  }
  std::ranges::sort(indices);
  held.mutable_indices()->Assign(indices.begin(), indices.end());
  held.set_count(indices.size());
}

void renumber(google::protobuf::RepeatedPtrField<pb::Share>& shares, const pb::NodeSpec& before,
              const pb::NodeSpec& after) {
  const auto share = std::ranges::find(shares, after.name(), &pb::Share::node);
  if (share == shares.end()) return;
  auto& gres = *share->mutable_gres();
  for (pb::GresShare& held : gres) {
    if (!held.indices().empty()) renumber(held, devices_of(before, held.name()), devices_of(after, held.name()));
  }
  gres.erase(std::remove_if(gres.begin(), gres.end(), [](const auto& held) { return held.count() == 0; }), gres.end());
}

void renumber_jobs(State& state, std::uint32_t node, const pb::NodeSpec& before) {
  const pb::NodeSpec& after = state.config.nodes[node];
  const std::vector<JobId> ids{state.nodes[node].jobs.begin(), state.nodes[node].jobs.end()};
  for (const JobId id : ids) {
    Job job = *state.jobs.find(id);
    renumber(*job.record.mutable_run()->mutable_shares(), before, after);
    state.save(std::move(job));
    for (auto step = state.steps.lower_bound({id, 0}); step != state.steps.end() && step->first.first == id; ++step) {
      renumber(*step->second.mutable_shares(), before, after);
      state.changed_steps.insert(step->first);
    }
  }
}

}  // namespace

Result<> follow_device_lists(State& state, const StoredState& stored) {
  for (std::uint32_t node = 0; node < state.nodes.size(); ++node) {
    const RecordKey key{RecordKind::kDevices, state.config.nodes[node].name()};
    const auto record = stored.records.find(key);
    const std::string old_bytes = record != stored.records.end() ? record->second : std::string{};
    std::string bytes = list_of(state.config.nodes[node]).SerializeAsString();
    if (bytes == old_bytes) continue;
    pb::NodeSpec before;
    if (!before.ParseFromString(old_bytes)) return fail("the stored list of the devices of {} is damaged", key.second);
    renumber_jobs(state, node, before);
    std::optional<std::string>& change = state.effects.changes.records[key];
    if (!bytes.empty()) change = std::move(bytes);
  }
  return {};
}

}  // namespace sluice
