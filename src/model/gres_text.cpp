#include "model/gres_text.h"

#include <algorithm>

#include "base/text.h"
#include "model/gres.h"
#include "model/job.h"

namespace sluice {
namespace {

using pb::GresRequest;

// All of one name and type.
struct Total {
  std::string_view name, type;
  std::uint64_t count = 0;
  std::vector<std::uint32_t> ids;
  bool is_shared = false;

  [[nodiscard]] std::string label() const { return type.empty() ? std::string{name} : format("{}:{}", name, type); }
};
using Totals = std::vector<Total>;

Total& add(Totals& totals, const auto& entry, std::uint64_t count) {
  auto total = std::ranges::find_if(
      totals, [&](const Total& each) { return each.name == entry.name() && each.type == entry.type(); });
  if (total == totals.end()) total = totals.insert(total, {entry.name(), entry.type()});
  total->count += count;
  return *total;
}

void add_all(Totals& totals, const GresShares& shares) {
  for (const pb::GresShare& share : shares) {
    std::vector<std::uint32_t>& ids = add(totals, share, share.count()).ids;
    ids.insert(ids.end(), share.indices().begin(), share.indices().end());
  }
}

Totals totals_of(const GresShares& shares) {
  Totals totals;
  add_all(totals, shares);
  return totals;
}

Totals totals_of(const Shares& shares) {
  Totals totals;
  for (const pb::Share& share : shares) add_all(totals, share.gres());
  return totals;
}

// The ids are those of the sockets that the devices are near.
Totals totals_of(const pb::NodeSpec& node) {
  const std::uint32_t socket_cpus = std::max(node.cpus() / std::max(node.sockets(), 1U), 1U);
  Totals totals;
  for (const pb::Gres& gres : node.resources()) {
    Total& total = add(totals, gres, gres.count());
    total.is_shared = gres.is_shared();
    for (const pb::Gres::Device& device : gres.devices()) {
      unpack(device.near_cpus()).for_each([&](std::uint32_t cpu) {
        if (std::ranges::find(total.ids, cpu / socket_cpus) == total.ids.end()) total.ids.push_back(cpu / socket_cpus);
      });
    }
  }
  return totals;
}

std::string count_text(std::uint64_t count) {
  constexpr std::string_view kUnits = "KMGTP";
  std::size_t steps = 0;
  for (; steps < kUnits.size() && count > 0 && count % 1024 == 0; ++steps) count /= 1024;
  return format("{}{}", count, steps == 0 ? "" : kUnits.substr(steps - 1, 1));
}

// The ids are left out if they have no label.
std::string text_of(Total total, std::string_view ids_label = {}) {
  std::string text = format("{}{}:{}", total.label(), total.is_shared ? ":no_consume" : "", count_text(total.count));
  std::ranges::sort(total.ids);
  return ids_label.empty() || total.ids.empty() ? text : format("{}({}:{})", text, ids_label, fold_ids(total.ids));
}

std::string text_of(const Totals& totals, std::string_view ids_label = {}) {
  std::vector<std::string> items;
  for (const Total& total : totals) items.push_back(text_of(total, ids_label));
  return join(items);
}

std::string tres_of(const Totals& totals, const TrackedGres& tracked) {
  std::string text;
  for (const std::string& label : tracked) {
    std::uint64_t count = 0;
    for (const Total& total : totals) count += total.name == label || total.label() == label ? total.count : 0;
    if (count > 0) text += format(",gres/{}={}", label, count);
  }
  return text;
}

Totals requested(const pb::Request& request, GresRequest::Per per) {
  Totals totals;
  for (const GresRequest& entry : request.gres()) {
    if (entry.per() == per && entry.count() > 0) add(totals, entry, entry.count());
  }
  return totals;
}

std::uint64_t least_of(const GresRequest& entry, const pb::Request& request) {
  const std::uint64_t nodes = request.least_nodes();
  switch (entry.per()) {
    case GresRequest::NODE: return entry.count() * nodes;
    case GresRequest::SOCKET: return entry.count() * nodes * request.sockets_per_node();
    case GresRequest::TASK:
      return entry.count() * (request.tasks() > 0 ? request.tasks() : nodes * std::max(request.tasks_per_node(), 1U));
    case GresRequest::JOB: break;
  }
  return entry.count();
}

}  // namespace

std::string fold_ids(std::span<const std::uint32_t> ids) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < ids.size(); first = ++last) {
    while (last + 1 < ids.size() && ids[last + 1] == ids[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(ids[first]) : format("{}-{}", ids[first], ids[last]));
  }
  return join(ranges);
}

std::string cpu_ids_text(const pb::Share& share) {
  std::vector<std::uint32_t> ids;
  unpack(share.cpu_ids()).for_each([&](std::uint32_t id) { ids.push_back(id); });
  return fold_ids(ids);
}

std::string gres_text(const pb::Gres& gres) { return text_of(Total{gres.name(), gres.type(), gres.count()}); }
std::string gres_text(const pb::NodeSpec& node) { return text_of(totals_of(node), "S"); }
std::string gres_text(const GresShares& shares) { return text_of(totals_of(shares), "IDX"); }
std::string total_gres_text(const Shares& shares) { return text_of(totals_of(shares)); }

std::string used_gres_text(const pb::NodeView& node) {
  std::vector<std::string> items;
  for (Total& total : totals_of(node.allocated_gres())) {
    if (total.name == kGpu && total.type.empty()) total.type = "(null)";
    items.push_back(text_of(total, "IDX") + (total.name == kGpu && total.ids.empty() ? "(IDX:N/A)" : ""));
  }
  return join(items);
}

std::string requested_gres_text(const pb::Request& request, GresRequest::Per per) {
  std::vector<std::string> items;
  for (const Total& total : requested(request, per)) {
    items.push_back(
        format("gres/{}{}{}", total.label(), per == GresRequest::TASK ? '=' : ':', count_text(total.count)));
  }
  return join(items);
}

std::string requested_gpus_text(const pb::Request& request, GresRequest::Per per) {
  std::vector<std::string> items;
  for (const Total& total : requested(request, per)) {
    if (total.name == kGpu) items.push_back(format("{}{}{}", total.type, total.type.empty() ? "" : ":", total.count));
  }
  return join(items);
}

std::string tres_per_task_text(const pb::Request& request) {
  std::string gres = requested_gres_text(request, GresRequest::TASK);
  if (request.cpus_per_task() == 0) return gres;
  return format("cpu={}{}{}", request.cpus_per_task(), gres.empty() ? "" : ",", gres);
}

std::string gres_tres(const pb::NodeSpec& node, const TrackedGres& tracked) {
  return tres_of(totals_of(node), tracked);
}
std::string gres_tres(const GresShares& shares, const TrackedGres& tracked) {
  return tres_of(totals_of(shares), tracked);
}
std::string gres_tres(const Shares& shares, const TrackedGres& tracked) {
  return tracked.empty() ? std::string{} : tres_of(totals_of(shares), tracked);
}

std::string gres_tres(const pb::Request& request) {
  Totals totals;
  for (const GresRequest& entry : request.gres()) {
    Total& total = add(totals, entry, 0);
    total.count = std::max(total.count, least_of(entry, request));
  }
  return tres_of(totals, request.tracked_gres());
}

}  // namespace sluice
