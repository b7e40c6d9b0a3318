#include "commands/inventory/gres_help.h"

#include <algorithm>

#include "commands/inventory/snapshot.h"

namespace sluice::inventory {

int list_gres(Console& console) {
  const Result<Snapshot> cluster = Snapshot::fetch();
  if (!cluster) return console.error(cluster.error());
  std::vector<std::string_view> names;
  for (const Node& node : cluster->nodes()) {
    for (const pb::Gres& gres : node.spec().resources()) {
      if (std::ranges::find(names, gres.name()) == names.end()) names.push_back(gres.name());
    }
  }
  console.print("Valid gres options are:\n");
  for (const std::string_view name : names) console.print(format("{}[[:type]:count]\n", name));
  return 0;
}

}  // namespace sluice::inventory
