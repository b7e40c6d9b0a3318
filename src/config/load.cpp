#include "config/load.h"

#include <array>
#include <unordered_map>

#include "base/files.h"
#include "base/version.h"
#include "config/cgroup_file.h"
#include "config/cluster_keys.h"
#include "config/gaps.h"
#include "config/gres_values.h"
#include "config/partitions.h"

namespace sluice {
namespace conf {
namespace {

pb::Setting make_setting(std::string_view key, std::string_view value) {
  pb::Setting setting;
  setting.set_key(std::string{key});
  setting.set_value(std::string{value});
  return setting;
}

// What is in force, never what the file merely says: so it is true, and holds no password.
std::vector<pb::Setting> list_settings(const ClusterDraft& draft) {
  std::vector<pb::Setting> listing;
  for (const Key<ClusterDraft>& key : cluster_keys()) {
    const std::string value{key.show != nullptr ? key.show(draft) : key.harmless.substr(0, key.harmless.find('|'))};
    if (!value.empty()) listing.push_back(make_setting(key.name, value));
  }
  for (std::size_t i = 0; i < draft.controller_hosts.size(); ++i) {
    listing.push_back(make_setting(format("SlurmctldHost[{}]", i), draft.controller_hosts[i]));
  }
  listing.push_back(make_setting("SLURM_VERSION", kSlurmVersion));
  return listing;
}

class Loader final : public LineSink {
 public:
  explicit Loader(const pb::NodeSpec& hardware) : nodes_{hardware, findings_} {}

  [[nodiscard]] bool is_key(std::string_view word) const override {
    return find_named(cluster_keys(), word) != nullptr || find_named(kRecords, word) != nullptr ||
           NodeReader::has_key(word) || PartitionReader::has_key(word);
  }

  [[nodiscard]] std::string_view cluster_name() const override {
    return draft_.has_name ? draft_.cluster_name : std::string_view{};
  }

  Result<> take(Line line) override {
    if (const Record* const record = find_named(kRecords, line.front().key)) return record->take(*this, line);
    for (const Entry& entry : line) TRY(take_setting(entry));
    return {};
  }

  Result<LoadedConfig> finish(const std::string& name) && {
    if (draft_.first_job_id >= draft_.max_job_id) {
      const Place& place = earlier_.at(earlier_.contains("FirstJobId") ? "FirstJobId" : "MaxJobId").place;
      return place.error(format("FirstJobId={} must be below MaxJobId={}", draft_.first_job_id, draft_.max_job_id));
    }
    settle(draft_);
    TRY(read_cgroup_file(name, draft_, findings_));
    TRY(nodes_.finish());
    TRY_ASSIGN(const GresFile gres_file, GresFile::read(name, findings_));
    TRY(nodes_.complete_gres(gres_file));
    TRY(partitions_.finish(nodes_, draft_));
    std::move(nodes_).move_into(draft_);
    settle_gres_names(draft_);
    draft_.listing = list_settings(draft_);
    for (const auto& [key, program] : kProgramsThatRun) {
      if (earlier_.contains(key) && !(draft_.*program).empty())
        draft_.site_programs.push_back(make_setting(key, draft_.*program));
    }
    return LoadedConfig{std::move(static_cast<Config&>(draft_)), std::move(findings_)};
  }

 private:
  // A line whose first key says what the others describe.
  struct Record {
    std::string_view name;
    Result<> (*take)(Loader& loader, Line line);
  };
  static const std::array<Record, 6> kRecords;

  // For a kind of line that Sluice has no use for.
  template <const Gap* gap>
  static Result<> pass_over(Loader& loader, Line line) {
    const Entry& head = line.front();
    Field{.key = find_named(kRecords, head.key)->name, .place = head.place, .findings = loader.findings_}.report(*gap);
    return {};
  }

  struct Earlier {
    std::string value;
    Place place;
  };

  Result<> take_setting(const Entry& entry) {
    const Key<ClusterDraft>* const key = find_named(cluster_keys(), entry.key);
    if (key == nullptr) return entry.place.error(explain_unknown(entry.key));
    TRY(apply_entry(*key, draft_, entry, findings_));
    if (key->gap != nullptr && key->gap->names_program) {
      if (!entry.value.empty()) draft_.site_programs.push_back(make_setting(key->name, entry.value));
    } else if (key->read != read_controller) {
      note_repeat(key->name, entry);
    }
    return {};
  }

  void note_repeat(std::string_view key, const Entry& entry) {
    const auto [earlier, is_first] = earlier_.try_emplace(key);
    if (!is_first && !equals_ignoring_case(earlier->second.value, entry.value)) {
      findings_.push_back(entry.place.finding(
          Finding::Kind::kSuspect, key,
          format("{} has another value at {}; this later one is used", key, earlier->second.place.to_string())));
    }
    earlier->second = {std::string{entry.value}, entry.place};
  }

  static std::string explain_unknown(std::string_view key) {
    if (find_named(kRecords, key) != nullptr) return format("{} must start a line", key);
    if (NodeReader::has_key(key) || PartitionReader::has_key(key)) {
      return format("{} belongs on a {} line; to continue a line, end it with a backslash", key,
                    NodeReader::has_key(key) ? "NodeName" : "PartitionName");
    }
    std::vector<std::string_view> names = names_in(cluster_keys());
    for (const Record& record : kRecords) names.push_back(record.name);
    names.emplace_back("Include");
    return format("unknown key '{}'{}", excerpt(key), suggest(key, names));
  }

  Findings findings_;
  ClusterDraft draft_;
  NodeReader nodes_;
  PartitionReader partitions_{findings_};
  std::unordered_map<std::string_view, Earlier> earlier_;
};

constinit const std::array<Loader::Record, 6> Loader::kRecords{{
    {"NodeName", [](Loader& loader, Line line) { return loader.nodes_.take_nodes(line); }},
    {"DownNodes", [](Loader& loader, Line line) { return loader.nodes_.take_down_nodes(line); }},
    {"NodeSet", [](Loader& loader, Line line) { return loader.nodes_.take_node_set(line); }},
    {"PartitionName", [](Loader& loader, Line line) { return loader.partitions_.take(line); }},
    {"FrontendName", pass_over<&gap::kFrontEnds>},
    {"PowerAction", pass_over<&gap::kPowerSaving>},
}};

}  // namespace
}  // namespace conf

Result<LoadedConfig> load_config(const std::string& path, const pb::NodeSpec& hardware) {
  TRY_ASSIGN(const std::string text, read_file(path, conf::kMaxBytes));
  return parse_config(text, path, hardware);
}

Result<LoadedConfig> parse_config(std::string_view text, const std::string& name, const pb::NodeSpec& hardware) {
  conf::Loader loader{hardware};
  TRY(conf::read_lines(text, name, loader));
  return std::move(loader).finish(name);
}

}  // namespace sluice
