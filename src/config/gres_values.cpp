#include "config/gres_values.h"

#include "config/gaps.h"
#include "model/gres.h"

namespace sluice::conf {
namespace {

void report_word(const Field& list, std::string_view word, const Gap& gap) {
  Field field = list;
  field.word = word;
  field.report(gap);
}

void add_once(std::vector<std::string>& names, std::string_view name) {
  if (std::ranges::find(names, name) == names.end()) names.emplace_back(name);
}

Result<pb::Gres> read_entry(std::string_view item) {
  constexpr std::string_view kSharedMark = ":no_consume";
  std::string text{item};
  pb::Gres gres;
  if (const std::size_t mark = text.find(kSharedMark); mark != std::string::npos) {
    text.erase(mark, kSharedMark.size());
    gres.set_is_shared(true);
  }
  const Result<pb::GresRequest> entry = parse_gres(text, pb::GresRequest::NODE);
  if (!entry) return fail("expected NAME[:TYPE][:no_consume]:COUNT, such as gpu:a100:4");
  TRY(check_gres_word(entry->name()));
  gres.set_name(entry->name());
  if (entry->has_type()) {
    TRY(check_gres_word(entry->type()));
    gres.set_type(entry->type());
  }
  gres.set_count(entry->count());
  return gres;
}

Result<> add_entry(pb::NodeSpec& node, pb::Gres gres) {
  std::uint64_t of_name = gres.count();
  for (const pb::Gres& other : node.resources()) {
    if (other.name() != gres.name()) continue;
    if (other.has_type() != gres.has_type()) return fail("{} is there both with and without a type", gres.name());
    if (other.type() == gres.type()) return fail("{} is there twice with the same type", gres.name());
    of_name += other.count();
  }
  if (gres.name() == kGpu && of_name > kMostDevices) return fail("a node can have at most {} GPUs", kMostDevices);
  if (std::cmp_equal(node.resources_size(), kMostGresKinds))
    return fail("a node can have at most {} kinds", kMostGresKinds);
  *node.add_resources() = std::move(gres);
  return {};
}

}  // namespace

bool is_part_of_gpu(std::string_view name) { return name == "mps" || name == "shard"; }

Result<> check_gres_word(std::string_view word) {
  if (const std::size_t bad = word.find_first_of(":()"); bad != std::string_view::npos) {
    return fail("a name cannot contain '{}'", word[bad]);
  }
  return check_name(word);
}

Result<> read_node_gres(pb::NodeSpec& node, const Field& field) {
  node.clear_resources();
  node.set_gres({});
  if (field.value == "(null)") return {};
  for (const std::string_view item : items_of(field.value)) {
    TRY_ASSIGN(pb::Gres gres, read_entry(item));
    if (is_part_of_gpu(gres.name())) {
      report_word(field, gres.name(), gap::kGpuSharing);
    } else if (gres.count() > 0) {
      TRY(add_entry(node, std::move(gres)));
    }
  }
  return {};
}

Result<> read_gres_names(ClusterDraft& draft, const Field& field) {
  draft.gres_names.clear();
  if (field.value == "(null)") return {};
  for (const std::string_view name : items_of(field.value)) {
    TRY(check_gres_word(name));
    if (is_part_of_gpu(name)) {
      report_word(field, name, gap::kGpuSharing);
    } else {
      add_once(draft.gres_names, name);
    }
  }
  return {};
}

std::string show_gres_names(const ClusterDraft& draft) { return show_text(join(draft.gres_names)); }

Result<> read_tracked_resources(ClusterDraft& draft, const Field& field) {
  constexpr std::string_view kPrefix = "gres/";
  constexpr std::string_view kAlways = "cpu|mem|node|billing|energy|fs/disk|vmem|pages|gres/gpumem|gres/gpuutil";
  draft.tracked_gres.clear();
  for (const std::string_view item : items_of(field.value)) {
    if (is_one_of(item, kAlways)) continue;
    if (starts_with_ignoring_case(item, kPrefix)) {
      add_once(draft.tracked_gres, item.substr(kPrefix.size()));
    } else {
      report_word(field, item, gap::kFeature);
    }
  }
  return {};
}

std::string show_tracked_resources(const ClusterDraft& draft) {
  std::string text = "cpu,mem,energy,node,billing,fs/disk,vmem,pages";
  for (const std::string& name : draft.tracked_gres) text += format(",gres/{}", name);
  return text;
}

void settle_gres_names(Config& config) {
  for (const pb::NodeSpec& node : config.nodes) {
    for (const pb::Gres& gres : node.resources()) add_once(config.gres_names, gres.name());
  }
}

}  // namespace sluice::conf
