#include "config/node_gres.h"

#include "model/gres.h"
#include "model/gres_text.h"
#include "model/job.h"

namespace sluice::conf {
namespace {

using Device = pb::Gres::Device;
using Words = std::vector<std::string>;
using Lines = std::vector<const GresLine*>;

// A device that a node may have.
struct Offer {
  std::string type;
  Device device;
  std::optional<Words> variables;
  const pb::Gres* taken_for = nullptr;
  bool lost_nearness = false;
};

// All that is known of one name on one node, apart from slurm.conf.
struct Offers {
  std::vector<Offer> list;
  bool are_detected = false;
  std::string source;  // Empty if none was looked for.
};

std::uint32_t core_count(const pb::NodeSpec& node) { return node.sockets() * node.cores_per_socket(); }

PackedIndices cpus_of(const std::vector<std::uint32_t>& cores, const pb::NodeSpec& node) {
  const std::uint64_t cpus = node.cpus();
  IndexSet ids;
  for (const std::uint32_t core : cores) {
    const std::uint64_t first = core * cpus / core_count(node);
    for (std::uint64_t cpu = first; cpu < first + std::max<std::uint64_t>(cpus / core_count(node), 1); ++cpu)
      ids.insert(static_cast<std::uint32_t>(cpu));
  }
  return pack(ids);
}

// Such a node's CPUs are the machine's threads, in their order, however its line groups them.
bool has_same_threads(const pb::NodeSpec& machine, const pb::NodeSpec& node) {
  return node.cpus() == machine.cpus() && core_count(node) * node.threads_per_core() == node.cpus();
}

// Where a device lies means nothing on a node that is stated to have other cores and threads than the machine has.
Offer offer_from(const pb::Gres& gres, const Device& detected, const pb::NodeSpec& machine, const pb::NodeSpec& node) {
  Offer offer{gres.type(), detected, Words{gres.variables().begin(), gres.variables().end()}};
  if (core_count(machine) == core_count(node)) {
    std::vector<std::uint32_t> cores;
    unpack(detected.near_cpus()).for_each([&](std::uint32_t cpu) {
      cores.push_back(cpu / machine.threads_per_core());
    });
    *offer.device.mutable_near_cpus() = cpus_of(cores, node);
  } else if (!has_same_threads(machine, node)) {
    offer.lost_nearness = !detected.near_cpus().empty();
    offer.device.clear_near_cpus();
  }
  return offer;
}

std::vector<Offer> detected_offers(const pb::NodeSpec& machine, const pb::NodeSpec& node,
                                   std::optional<Detection> only) {
  std::vector<Offer> offers;
  for (const pb::Gres& gres : machine.resources()) {
    const Detection vendor = gres.variables(0) == kRocmVariable ? Detection::kAmd : Detection::kNvidia;
    if (only.value_or(vendor) != vendor) continue;
    for (const Device& device : gres.devices()) offers.push_back(offer_from(gres, device, machine, node));
  }
  std::ranges::sort(offers, {}, [](const Offer& offer) { return offer.device.number(); });
  return offers;
}

// A driver numbers its files from 0, or for rendering from 128.
std::optional<std::uint32_t> number_in(std::string_view file) {
  constexpr std::uint32_t kFirstRenderNode = 128;
  const std::size_t digits = file.find_last_not_of("0123456789") + 1;
  const std::string_view stem = file.substr(0, digits);
  const auto number = parse_number<std::uint32_t>(file.substr(digits));
  if (stem == "/dev/dri/renderD" && number >= kFirstRenderNode) return *number - kFirstRenderNode;
  return stem == "/dev/nvidia" ? number : std::nullopt;
}

// The line for this node overrules the one for all.
const GresLine* detection_line(const Lines& lines) {
  const GresLine* chosen = nullptr;
  for (const GresLine* const line : lines) {
    if (line->detection && (chosen == nullptr || !line->nodes.empty())) chosen = line;
  }
  return chosen;
}

bool is_of_type(const Offer& offer, const std::string& type, bool is_detected) {
  if (type.empty() || offer.type.empty()) return true;
  return is_detected ? offer.type.contains(to_lower(type)) : equals_ignoring_case(offer.type, type);
}

class NodeMatch {
 public:
  NodeMatch(const pb::NodeSpec& node, const Place& place, bool is_this_machine, Lines lines,
            const pb::NodeSpec& machine)
      : node_{node}, place_{place}, is_this_machine_{is_this_machine}, lines_{std::move(lines)}, machine_{machine} {}

  Result<google::protobuf::RepeatedPtrField<pb::Gres>> resources() {
    Words names;
    for (const pb::Gres& stated : node_.resources()) {
      if (std::ranges::find(names, stated.name()) == names.end()) names.push_back(stated.name());
    }
    for (const std::string& name : names) TRY(match(name));
    for (const GresLine* const line : lines_) {
      if (line->name.empty() || line->nodes.empty() || std::ranges::find(names, line->name) != names.end()) continue;
      tell(line->place, format("Name={0} is not used, since slurm.conf gives the node no Gres={0}", line->name));
    }
    if (std::cmp_greater(matched_.size(), kMostGresKinds)) {
      return place_.error(format("a node can have at most {} kinds of generic resource", kMostGresKinds));
    }
    return std::move(matched_);
  }

  Findings take_findings() { return std::move(findings_); }

 private:
  void tell(const Place& place, std::string message) {
    findings_.push_back(place.finding(Finding::Kind::kSuspect, "Gres", std::move(message)));
  }

  Offer offer_of(const GresLine& line, const Words& files, const std::vector<Offer>& detected) {
    const auto same =
        std::ranges::find(detected, files.front(), [](const Offer& offer) { return offer.device.files(0); });
    Offer offer = same != detected.end() ? *same : Offer{};
    offer.type = line.type;
    if (line.variables) offer.variables = line.variables;
    *offer.device.mutable_files() = {files.begin(), files.end()};
    if (const auto number = number_in(files.front()); number && same == detected.end() && files.size() == 1)
      offer.device.set_number(*number);
    if (line.cores.empty()) return offer;
    if (line.cores.back() < core_count(node_)) {
      *offer.device.mutable_near_cpus() = cpus_of(line.cores, node_);
    } else {
      tell(line.place, format("Cores goes up to {}, but slurm.conf gives the node only cores 0-{}; it is not used",
                              line.cores.back(), core_count(node_) - 1));
    }
    return offer;
  }

  Result<Offers> offers_of(const std::string& name) {
    const GresLine* const asked = detection_line(lines_);
    const bool detects = name == kGpu && (asked != nullptr ? asked->detection != Detection::kOff : is_this_machine_);
    std::vector<Offer> detected;
    if (detects) detected = detected_offers(machine_, node_, asked != nullptr ? asked->detection : std::nullopt);

    Offers offers;
    std::set<Words> seen;
    for (const GresLine* const line : lines_) {
      if (line->name != name) continue;
      for (const Words& files : line->devices) {
        if (!seen.insert(files).second)
          return line->place.error(format("{} is listed twice for node {}", excerpt(files.front()), node_.name()));
        if (seen.size() > kMostDevices)
          return line->place.error(format("a node can have at most {} devices of a name", kMostDevices));
        offers.list.push_back(offer_of(*line, files, detected));
        offers.source = "gres.conf lists";
      }
    }
    if (!offers.list.empty() || !detects || (asked == nullptr && detected.empty())) return offers;
    return Offers{std::move(detected), true, "this machine has"};
  }

  // Flags on any of a resource's lines hold for all of it.
  Words variables_of(const pb::Gres& stated, const Offer* offer) const {
    if (stated.name() != kGpu) return {};
    for (const GresLine* const line : lines_) {
      const bool is_about_it =
          line->name == kGpu && (line->type.empty() || equals_ignoring_case(line->type, stated.type()));
      if (is_about_it && line->variables) return *line->variables;
    }
    return offer != nullptr && offer->variables ? *offer->variables : Words{kGpuVariables.begin(), kGpuVariables.end()};
  }

  void add(const pb::Gres& stated, const Offer* offer) {
    const bool continues = offer != nullptr && last_stated_ == &stated;
    last_stated_ = &stated;
    if (!continues) {
      pb::Gres& gres = *matched_.Add() = stated;
      for (std::string& variable : variables_of(stated, offer)) gres.add_variables(std::move(variable));
    }
    if (offer == nullptr) return;
    pb::Gres& gres = *matched_.rbegin();
    *gres.add_devices() = offer->device;
    gres.set_count(static_cast<std::uint64_t>(gres.devices_size()));
  }

  void check_amount(const pb::Gres& stated) {
    std::optional<std::uint64_t> listed;
    for (const GresLine* const line : lines_) {
      const bool is_about_it =
          line->name == stated.name() && (!stated.has_type() || equals_ignoring_case(line->type, stated.type()));
      if (is_about_it && line->count) listed = std::min(listed.value_or(0) + *line->count, kMostGresCount);
    }
    if (listed.value_or(stated.count()) == stated.count()) return;
    tell(place_, format("slurm.conf has Gres={}, but gres.conf counts {}; {} are used", gres_text(stated), *listed,
                        stated.count()));
  }

  // Returns whether the resource has its devices.
  bool claim_devices(const pb::Gres& stated, Offers& offers) {
    std::vector<Offer*> fitting;
    for (Offer& offer : offers.list) {
      if (offer.taken_for == nullptr && is_of_type(offer, stated.type(), offers.are_detected))
        fitting.push_back(&offer);
    }
    const bool is_short = fitting.size() < stated.count();
    const bool is_trusted = is_short && (fitting.empty() || !is_this_machine_);
    if (is_short) {
      tell(place_,
           format("slurm.conf has Gres={}, but {} {}; {}", gres_text(stated), offers.source,
                  summary_of(stated.name(), offers),
                  is_trusted ? "it is taken on trust, without devices" : format("{} are used", fitting.size())));
    }
    fitting.resize(is_trusted ? 0 : std::min<std::size_t>(fitting.size(), stated.count()));
    for (Offer* const offer : fitting) offer->taken_for = &stated;
    const auto is_adrift = [](const Offer* offer) { return offer->lost_nearness && offer->device.near_cpus().empty(); };
    if (std::ranges::any_of(fitting, is_adrift)) {
      tell(place_,
           format("slurm.conf gives the node {} CPUs in {} cores, but this machine has {} in {}; jobs do not get "
                  "the CPUs next to their GPUs unless gres.conf has Cores",
                  node_.cpus(), core_count(node_), machine_.cpus(), core_count(machine_)));
    }
    return !is_trusted;
  }

  static std::string summary_of(const std::string& name, const Offers& offers) {
    pb::NodeSpec node;
    for (const Offer& offer : offers.list) {
      pb::Gres& gres = *node.add_resources();
      gres.set_name(name);
      gres.set_type(offer.type);
      gres.set_count(1);
    }
    return offers.list.empty() ? "none" : gres_text(node);
  }

  // Devices keep the order in which they were listed, so that their indices are the ones that people know them by.
  Result<> match(const std::string& name) {
    TRY_ASSIGN(Offers offers, offers_of(name));
    std::vector<const pb::Gres*> bare;
    for (const pb::Gres& stated : node_.resources()) {
      if (stated.name() != name) continue;
      if (offers.source.empty()) check_amount(stated);
      if (offers.source.empty() || !claim_devices(stated, offers)) bare.push_back(&stated);
    }
    std::size_t unused = 0;
    for (const Offer& offer : offers.list) {
      if (offer.taken_for != nullptr) add(*offer.taken_for, &offer);
      unused += offer.taken_for == nullptr ? 1 : 0;
    }
    for (const pb::Gres* const stated : bare) add(*stated, nullptr);
    if (unused > 0 && bare.empty()) {
      tell(place_, format("slurm.conf has Gres={}, but {} {}; the others are not used", gres_text(node_), offers.source,
                          summary_of(name, offers)));
    }
    return {};
  }

  const pb::NodeSpec& node_;
  const Place& place_;
  bool is_this_machine_;
  Lines lines_;
  const pb::NodeSpec& machine_;
  google::protobuf::RepeatedPtrField<pb::Gres> matched_;
  const pb::Gres* last_stated_ = nullptr;
  Findings findings_;
};

}  // namespace

Result<> GresMatcher::complete(pb::NodeSpec& node, const Place& place, bool is_this_machine) {
  NodeMatch match{node, place, is_this_machine, file_.lines_for(node.name()), machine_};
  TRY_ASSIGN(*node.mutable_resources(), match.resources());
  if (!node.resources().empty()) node.set_gres(gres_text(node));
  for (Finding& finding : match.take_findings()) {
    if (told_.insert(format("{}:{}:{}", finding.file, finding.line, finding.message)).second)
      findings_.push_back(std::move(finding));
  }
  return {};
}

}  // namespace sluice::conf
