#include "core/step_needs.h"

#include <algorithm>
#include <array>

#include "base/arithmetic.h"

namespace sluice {
namespace {

using Amount = std::uint64_t;

bool is_same_kind(const pb::GresShare& left, const pb::GresShare& right) {
  return left.name() == right.name() && left.type() == right.type();
}

bool serves(const pb::GresShare& share, const pb::GresRequest& wanted) {
  return share.name() == wanted.name() && (wanted.type().empty() || share.type() == wanted.type());
}

Amount free_cpus(const Offer& offer) {
  Amount free = offer.whole->cpus();
  for (const Offer::Hold& hold : offer.holds) free -= std::min<Amount>(free, hold.share->cpus());
  return free;
}

Amount free_memory(const Offer& offer) {
  Amount free = offer.whole->memory();
  for (const Offer::Hold& hold : offer.holds)
    free -= hold.step->shares_memory() ? 0 : std::min(free, hold.share->memory());
  return free;
}

// What is left of one kind when the other steps, and this one so far, have had theirs.
pb::GresShare free_part(pb::GresShare kind, const Offer& offer, const pb::Share& taken) {
  const auto subtract = [&](const pb::Share& share) {
    for (const pb::GresShare& held : share.gres()) {
      if (!is_same_kind(held, kind)) continue;
      kind.set_count(kind.count() - std::min(kind.count(), held.count()));
      auto& indices = *kind.mutable_indices();
      const auto is_held = [&](std::uint32_t index) { return std::ranges::count(held.indices(), index) > 0; };
      indices.erase(std::remove_if(indices.begin(), indices.end(), is_held), indices.end());
    }
  };
  for (const Offer::Hold& hold : offer.holds) subtract(*hold.share);
  subtract(taken);
  return kind;
}

Amount count_in(const pb::Share& share, const pb::GresRequest& wanted) {
  Amount count = 0;
  for (const pb::GresShare& kind : share.gres()) count += serves(kind, wanted) ? kind.count() : 0;
  return count;
}

// Adds up to that many to the share, and returns how many it found.
Amount take_gres(const Offer& offer, const pb::GresRequest& wanted, Amount count, pb::Share& share) {
  Amount found = 0;
  for (const pb::GresShare& kind : offer.whole->gres()) {
    if (!serves(kind, wanted)) continue;
    pb::GresShare part = free_part(kind, offer, share);
    part.set_count(std::min(part.count(), count - found));
    if (part.count() == 0) continue;
    if (!part.indices().empty()) part.mutable_indices()->Truncate(static_cast<int>(part.count()));
    found += part.count();
    const auto known =
        std::ranges::find_if(*share.mutable_gres(), [&](auto& each) { return is_same_kind(each, part); });
    if (known == share.mutable_gres()->end()) {
      *share.add_gres() = std::move(part);
    } else {
      known->set_count(known->count() + part.count());
      known->mutable_indices()->MergeFrom(part.indices());
    }
  }
  return found;
}

// Counts by task, node and step all hold at once, so the largest decides. False if there are not enough.
bool top_up(const Offer& offer, const pb::GresRequest& wanted, Amount count, pb::Share& share) {
  const Amount missing = count - std::min(count, count_in(share, wanted));
  return take_gres(offer, wanted, missing, share) == missing;
}

PackedIndices first_free_cpus(const Offer& offer, Amount count) {
  IndexSet free = unpack(offer.whole->cpu_ids());
  for (const Offer::Hold& hold : offer.holds) free = free.difference(unpack(hold.share->cpu_ids()));
  IndexSet taken;
  free.for_each([&](std::uint32_t cpu) {
    if (count == 0) return;
    taken.insert(cpu);
    --count;
  });
  return pack(taken);
}

}  // namespace

StepNeeds::StepNeeds(const Config& config, const Job& job, const pb::StepRequest& asked)
    : config_{config}, jobs_request_{*job.request}, asked_{asked}, request_{asked.request()} {}

std::uint32_t StepNeeds::usable_threads(const Offer& offer) const {
  const std::uint32_t most =
      request_.threads_per_core() > 0 ? request_.threads_per_core() : jobs_request_.threads_per_core();
  return most > 0 ? std::min(most, offer.cpus_per_core) : offer.cpus_per_core;
}

Amount StepNeeds::count_on_node(const pb::GresRequest& gres, std::uint32_t tasks) const {
  switch (gres.per()) {
    case pb::GresRequest::TASK: return gres.count() * tasks;
    case pb::GresRequest::SOCKET: return gres.count() * std::max(request_.sockets_per_node(), 1U);
    case pb::GresRequest::JOB: return std::min<Amount>(gres.count(), 1);
    case pb::GresRequest::NODE: break;
  }
  return gres.count();
}

Amount StepNeeds::gpus_for(const Offer& offer, std::uint32_t tasks) const {
  Amount in_job = 0;
  for (const pb::GresShare& gres : offer.whole->gres()) in_job += gres.name() == "gpu" ? gres.count() : 0;
  if (takes_all_gres()) return in_job;
  std::array<Amount, pb::GresRequest::Per_ARRAYSIZE> gpus{};
  for (const pb::GresRequest& gres : request_.gres()) {
    const bool is_over_step = gres.per() == pb::GresRequest::JOB;
    if (gres.name() == "gpu")
      gpus.at(gres.per()) += is_over_step ? divide_up<Amount>(gres.count(), std::max(request_.min_nodes(), 1U))
                                          : count_on_node(gres, tasks);
  }
  return std::min(std::ranges::max(gpus), in_job);
}

// A core of which a task may use only some threads is taken whole.
Amount StepNeeds::cpus_for(const Offer& offer, std::uint32_t tasks) const {
  const Amount usable = usable_threads(offer);
  Amount threads = std::max(Amount{tasks} * std::max(request_.cpus_per_task(), 1U),
                            Amount{request_.cpus_per_gpu()} * gpus_for(offer, tasks));
  if (request_.tasks_per_core() > 0)
    threads = std::max(threads, divide_up<Amount>(tasks, request_.tasks_per_core()) * usable);
  const Amount needed = usable == offer.cpus_per_core ? threads : divide_up(threads, usable) * offer.cpus_per_core;
  if (request_.overcommit() || asked_.is_launcher())
    return asked_.exact() ? std::min<Amount>(needed, offer.whole->cpus()) : offer.whole->cpus();
  return asked_.exact() ? needed : std::max<Amount>(needed, offer.whole->cpus());
}

bool StepNeeds::shares_memory() const {
  return !config_.memory_is_consumed ||
         request_.memory_per_node() + request_.memory_per_cpu() + request_.memory_per_gpu() == 0;
}

Amount StepNeeds::memory_for(const Offer& offer, std::uint32_t tasks) const {
  const Amount all = offer.whole->memory();
  if (shares_memory()) return all;
  if (request_.memory_per_node() > 0) return request_.memory_per_node();
  if (request_.memory_per_gpu() > 0) return request_.memory_per_gpu() * gpus_for(offer, tasks);
  const Amount amount =
      request_.memory_per_cpu() * (cpus_for(offer, tasks) * usable_threads(offer) / offer.cpus_per_core);
  // A job with whole nodes may have been given less than its own rate comes to.
  return request_.memory_per_cpu() <= jobs_request_.memory_per_cpu() ? std::min(amount, all) : amount;
}

StepNeeds::Lack StepNeeds::lack(const Offer& offer, std::uint32_t tasks) const {
  if (cpus_for(offer, tasks) > free_cpus(offer)) return Lack::kCpus;
  if (!shares_memory() && memory_for(offer, tasks) > free_memory(offer)) return Lack::kMemory;
  const auto holds_gres = [](const Offer::Hold& hold) { return holds(hold, Lack::kGres); };
  if (takes_all_gres() && std::ranges::any_of(offer.holds, holds_gres)) return Lack::kGres;
  pb::Share trial;
  for (const pb::GresRequest& gres : request_.gres()) {
    if (!top_up(offer, gres, count_on_node(gres, tasks), trial)) return Lack::kGres;
  }
  return Lack::kNothing;
}

bool StepNeeds::holds(const Offer::Hold& hold, Lack resource) {
  if (resource == Lack::kGres) return !hold.share->gres().empty();
  return resource != Lack::kMemory || !hold.step->shares_memory();
}

std::uint32_t StepNeeds::room(const Offer& offer) const {
  std::uint32_t fits = 0;
  std::uint32_t too_many = std::max(config_.max_tasks_per_node, offer.whole->cpus()) + 1;
  // Most nodes of a busy job are full, and are done with at the first try.
  for (std::uint32_t tasks = 1; too_many - fits > 1; tasks = fits + (too_many - fits) / 2) {
    (lack(offer, tasks) == Lack::kNothing ? fits : too_many) = tasks;
  }
  return fits;
}

std::uint32_t StepNeeds::room_in_cpus(const Offer& offer) const {
  const Amount threads = free_cpus(offer) * usable_threads(offer) / offer.cpus_per_core;
  return static_cast<std::uint32_t>(threads / std::max(request_.cpus_per_task(), 1U));
}

pb::Share StepNeeds::take(const Offer& offer, std::uint32_t tasks) const {
  pb::Share share;
  share.set_node(offer.whole->node());
  share.set_tasks(tasks);
  share.set_cpus(static_cast<std::uint32_t>(cpus_for(offer, tasks)));
  share.set_memory(memory_for(offer, tasks));
  *share.mutable_cpu_ids() =
      share.cpus() == offer.whole->cpus() ? offer.whole->cpu_ids() : first_free_cpus(offer, share.cpus());
  if (takes_all_gres()) *share.mutable_gres() = offer.whole->gres();
  for (const pb::GresRequest& gres : request_.gres()) top_up(offer, gres, count_on_node(gres, tasks), share);
  return share;
}

bool StepNeeds::add_counted_gres(std::span<const Offer* const> offers, std::span<pb::Share> shares) const {
  for (const pb::GresRequest& gres : request_.gres()) {
    if (gres.per() != pb::GresRequest::JOB) continue;
    // Every node has some already. The rest are spread evenly, and then taken wherever they are.
    Amount left = gres.count();
    for (const pb::Share& share : shares) left -= std::min(left, count_in(share, gres));
    for (const bool evenly : {true, false}) {
      for (std::size_t node = 0; node < shares.size(); ++node)
        left -=
            take_gres(*offers[node], gres, evenly ? divide_up<Amount>(left, shares.size() - node) : left, shares[node]);
    }
    if (left > 0) return false;
  }
  return true;
}

}  // namespace sluice
