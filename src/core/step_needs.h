// What the tasks of a step take of their job's share of one node.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/job.h"
#include "model/step_calls.pb.h"
#include "schedule/inventory.h"

namespace sluice {

// A job's share of a node, and the parts of it that other steps hold.
struct Offer {
  const pb::Share* whole = nullptr;
  std::uint32_t cpus_per_core = 1;
  struct Hold {
    const pb::Step* step;
    const pb::Share* share;
  };
  std::vector<Hold> holds;
};

class StepNeeds {
 public:
  // All three must outlive this.
  StepNeeds(const Config& config, const Job& job, const pb::StepRequest& asked);

  // The most tasks that fit, and the most that would if --overcommit did not let them share CPUs.
  [[nodiscard]] std::uint32_t room(const Offer& offer) const;
  [[nodiscard]] std::uint32_t room_in_cpus(const Offer& offer) const;

  // The resource that keeps this many tasks off the node.
  enum class Lack : std::uint8_t { kNothing, kCpus, kMemory, kGres };
  [[nodiscard]] Lack lack(const Offer& offer, std::uint32_t tasks) const;
  [[nodiscard]] static bool holds(const Offer::Hold& hold, Lack resource);

  // Resources that are counted over the whole step, as by --gpus, are left to `add_counted_gres`.
  [[nodiscard]] pb::Share take(const Offer& offer, std::uint32_t tasks) const;
  // False if the nodes do not have that many between them.
  [[nodiscard]] bool add_counted_gres(std::span<const Offer* const> offers, std::span<pb::Share> shares) const;

  [[nodiscard]] bool shares_memory() const;

 private:
  [[nodiscard]] std::uint32_t usable_threads(const Offer& offer) const;
  [[nodiscard]] std::uint64_t cpus_for(const Offer& offer, std::uint32_t tasks) const;
  [[nodiscard]] std::uint64_t gpus_for(const Offer& offer, std::uint32_t tasks) const;
  [[nodiscard]] std::uint64_t memory_for(const Offer& offer, std::uint32_t tasks) const;
  [[nodiscard]] std::uint64_t count_on_node(const pb::GresRequest& gres, std::uint32_t tasks) const;
  [[nodiscard]] bool takes_all_gres() const { return request_.gres().empty() && !request_.no_gres(); }

  const Config& config_;
  const pb::Request& jobs_request_;
  const pb::StepRequest& asked_;
  const pb::Request& request_;
};

}  // namespace sluice
