// Reads gres.conf, which says where the generic resources that slurm.conf counts are.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "config/key.h"

namespace sluice::conf {

enum class Detection : std::uint8_t { kOff, kNvidia, kAmd };

struct GresLine {
  Place place;
  std::vector<std::string> nodes;  // Empty for all.
  std::optional<Detection> detection;
  std::string name;  // Empty on a line that only says AutoDetect.
  std::string type;
  std::optional<std::uint64_t> count;
  std::vector<std::vector<std::string>> devices;  // The files of each.
  std::vector<std::uint32_t> cores;
  std::optional<std::vector<std::string>> variables;
  bool counts_only = false;
};

class GresFile {
 public:
  // The one beside that slurm.conf. Without one, it has no lines.
  static Result<GresFile> read(const std::string& main_file, Findings& findings);

  // In the file's order.
  [[nodiscard]] std::vector<const GresLine*> lines_for(const std::string& node) const;

 private:
  std::vector<GresLine> lines_;
  std::vector<std::size_t> for_all_;
  std::unordered_map<std::string, std::vector<std::size_t>> by_node_;
};

}  // namespace sluice::conf
