// Which lines sinfo prints, and in what order.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "commands/sinfo/columns.h"
#include "commands/sinfo/settings.h"

namespace sluice::sinfo {

// The chosen nodes of the chosen partitions. Those that the columns do not tell apart share a group.
std::vector<Group> group_nodes(const inventory::Snapshot& snapshot, const Settings& settings,
                               std::span<const Source* const> columns);

// The value of --sort, such as "#P,-t": letters of --format, of which - turns one round, and # orders partitions as
// the configuration does.
class Order {
 public:
  explicit Order(std::string_view text);

  // Letters that are no field. Slurm passes over them.
  [[nodiscard]] const std::string& unknown() const { return unknown_; }
  void sort(std::vector<Group>& groups) const;

 private:
  struct Key {
    const Source* source = nullptr;  // Null for the order of the configuration.
    bool descending = false;
  };
  std::vector<Key> keys_;
  std::string unknown_;
};

}  // namespace sluice::sinfo
