#include "config/gres_file.h"

#include <array>

#include "config/companion.h"
#include "config/gaps.h"
#include "config/gres_values.h"
#include "model/gres.h"

namespace sluice::conf {
namespace {

template <auto member>
Result<> read_word(GresLine& line, const Field& field) {
  TRY(check_gres_word(field.value));
  line.*member = field.value;
  return {};
}

Result<std::uint64_t> read_amount(std::string_view text) {
  if (const auto count = parse_gres_count(text)) return *count;
  return fail("expected a whole number, perhaps followed by K, M, G, T or P");
}

Result<std::vector<std::uint32_t>> read_cores(std::string_view text) { return read_numbers(text, UINT16_MAX); }

Result<std::vector<std::string>> read_node_names(std::string_view text) {
  if (text.empty()) return fail("the name is missing");
  return read_hosts(text);
}

template <bool are_one_device>
Result<> read_files(GresLine& line, const Field& field) {
  if (!line.devices.empty()) return fail("a line can have only one File or MultipleFiles");
  TRY_ASSIGN(std::vector<std::string> files, read_hosts(field.value));
  if (files.size() > kMostDevices) return fail("a line can name at most {} files", kMostDevices);
  if (files.empty() || !std::ranges::all_of(files, [](const std::string& file) { return file.starts_with('/'); })) {
    return fail("expected full paths, such as /dev/nvidia[0-3]");
  }
  if (are_one_device) {
    line.devices.push_back(std::move(files));
    return {};
  }
  for (std::string& file : files) line.devices.push_back({std::move(file)});
  return {};
}

template <Detection detection>
Result<> detect(GresLine& line, const Field& /*word*/) {
  line.detection = detection;
  return {};
}

constexpr auto kDetectors = std::to_array<Key<GresLine>>({
    {.name = "nvml", .read = detect<Detection::kNvidia>},
    {.name = "nvidia", .read = detect<Detection::kNvidia>},
    {.name = "rsmi", .read = detect<Detection::kAmd>},
    {.name = "off", .read = detect<Detection::kOff>},
    {.name = "oneapi", .gap = &gap::kFeature, .read = detect<Detection::kOff>},
    {.name = "nrt", .gap = &gap::kFeature, .read = detect<Detection::kOff>},
});

template <const std::string_view* variable>
Result<> set_variable(GresLine& line, const Field& /*word*/) {
  if (!line.variables) line.variables.emplace();
  line.variables->emplace_back(*variable);
  return {};
}

Result<> count_only(GresLine& line, const Field& /*word*/) {
  line.counts_only = true;
  return {};
}

Result<> set_no_variable(GresLine& line, const Field& /*word*/) {
  line.variables.emplace();
  return {};
}

constexpr auto kFlags = std::to_array<Key<GresLine>>({
    {.name = "CountOnly", .read = count_only},
    {.name = "nvidia_gpu_env", .read = set_variable<&kCudaVariable>},
    {.name = "amd_gpu_env", .read = set_variable<&kRocmVariable>},
    {.name = "intel_gpu_env", .read = set_variable<&kIntelVariable>},
    {.name = "opencl_env", .read = set_variable<&kOpenClVariable>},
    {.name = "no_gpu_env", .read = set_no_variable},
    {"explicit", &gap::kFeature},
    {"one_sharing", &gap::kGpuSharing},
    {"all_sharing", &gap::kGpuSharing},
});

template <const auto& words>
Result<> read_words(GresLine& line, const Field& field) {
  return apply_words<GresLine>(words, line, field);
}

constexpr auto kKeys = std::to_array<Key<GresLine>>({
    {.name = "AutoDetect", .read = read_words<kDetectors>},
    {.name = "Cores", .read = store<&GresLine::cores, read_cores>},
    {.name = "Count", .read = store<&GresLine::count, read_amount>},
    {.name = "CPUs", .read = store<&GresLine::cores, read_cores>},
    {.name = "File", .read = read_files<false>},
    {.name = "Files", .read = read_files<false>},
    {.name = "Flags", .read = read_words<kFlags>},
    {"Links", &gap::kTopology},
    {.name = "MultipleFiles", .read = read_files<true>},
    {.name = "Name", .read = read_word<&GresLine::name>},
    {.name = "NodeName", .read = store<&GresLine::nodes, read_node_names>},
    {.name = "Type", .read = read_word<&GresLine::type>},
});

class GresReader final : public LineSink {
 public:
  GresReader(std::vector<GresLine>& lines, Findings& findings) : lines_{lines}, findings_{findings} {}

  [[nodiscard]] bool is_key(std::string_view word) const override { return find_named(kKeys, word) != nullptr; }
  [[nodiscard]] std::string_view cluster_name() const override { return {}; }

  Result<> take(Line entries) override {
    GresLine line{.place = entries.front().place};
    // Any key may come first, so the record gets a head of its own.
    std::vector<Entry> record{{.key = "gres.conf", .place = line.place}};
    record.insert(record.end(), entries.begin(), entries.end());
    TRY(apply_record<GresLine>(kKeys, line, record, findings_));

    if (line.name.empty() && (!line.detection || line.count || !line.devices.empty() || !line.type.empty())) {
      return line.place.error("the line has no Name, such as Name=gpu");
    }
    if (is_part_of_gpu(line.name)) {
      Field{.key = "Name", .word = line.name, .place = line.place, .findings = findings_}.report(gap::kGpuSharing);
      return {};
    }
    if (line.count && !line.devices.empty() && *line.count != line.devices.size()) {
      return line.place.error(
          format("Count={} does not agree with the {} devices that the line names", *line.count, line.devices.size()));
    }
    if (!line.devices.empty()) line.count = line.devices.size();
    if (line.counts_only) line.devices.clear();
    lines_.push_back(std::move(line));
    return {};
  }

 private:
  std::vector<GresLine>& lines_;
  Findings& findings_;
};

}  // namespace

Result<GresFile> GresFile::read(const std::string& main_file, Findings& findings) {
  GresFile file;
  GresReader reader{file.lines_, findings};
  TRY(read_companion(main_file, "gres.conf", reader));
  for (std::size_t index = 0; index < file.lines_.size(); ++index) {
    if (file.lines_[index].nodes.empty()) file.for_all_.push_back(index);
    for (const std::string& node : file.lines_[index].nodes) file.by_node_[node].push_back(index);
  }
  return file;
}

std::vector<const GresLine*> GresFile::lines_for(const std::string& node) const {
  std::vector<const GresLine*> lines;
  for (const std::size_t index : for_all_) lines.push_back(&lines_[index]);
  if (const auto own = by_node_.find(node); own != by_node_.end()) {
    for (const std::size_t index : own->second) lines.push_back(&lines_[index]);
  }
  std::ranges::sort(lines);
  lines.erase(std::ranges::unique(lines).begin(), lines.end());
  return lines;
}

}  // namespace sluice::conf
