// An agent's side of containment: works out each launch's confinement, and clears up after supervisors that could not.
// It looks at the machine only when the first launch comes, so that an agent starts cheaply.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "model/orders.pb.h"
#include "node/cgroup/hierarchies.h"
#include "node/confine/frequencies.h"
#include "node/confine/node_cpus.h"

namespace sluice {

class Confiner {
 public:
  // The spool's id is in the name of every group, which sets them apart from those of other nodes and clusters.
  Confiner(std::string spool, std::uint64_t spool_id, std::string installation);
  Confiner(const Confiner&) = delete;
  Confiner& operator=(const Confiner&) = delete;
  ~Confiner();

  void configure(pb::Welcome site);
  void confine(pb::Launch& launch);

  // Kills and removes what is left of all runs but those of the list that have no outcome. False while some of it has
  // yet to die.
  bool sweep(std::span<const pb::RunStatus> runs);
  // Whether a run that its supervisor has seen to its end may leave work for a sweep.
  [[nodiscard]] bool has_own_changes() const { return frequencies_.are_changed(); }

 private:
  [[nodiscard]] std::string job_group(const pb::RunId& run) const;
  [[nodiscard]] std::string run_group(const pb::RunId& run) const;
  [[nodiscard]] std::string tally_folder() const { return path_from(spool_, "memory"); }
  [[nodiscard]] std::string homes_file() const { return path_from(spool_, "cgroups"); }

  const NodeCpus* node_cpus();
  // The run's entry for the hierarchy that meets the need. Null if none does.
  pb::Confinement::Hierarchy* join(pb::Confinement& confinement, cgroup::Need need);
  void remember_home(const std::string& folder);

  void confine_cpus(pb::Launch& launch, const NodeCpus& node);
  void confine_memory(pb::Launch& launch);
  void confine_devices(pb::Launch& launch);
  Result<> set_frequency(const pb::Launch& launch, const NodeCpus& node);

  std::string spool_;
  std::string name_prefix_;
  std::string installation_;
  pb::Welcome site_;

  std::optional<Result<NodeCpus>> node_cpus_;
  std::optional<cgroup::Hierarchies> hierarchies_;
  std::map<cgroup::Need, Result<pb::Confinement::Hierarchy>> found_;
  std::set<std::string> homes_;  // The groups beneath which this agent, or one before it, has had groups made.
  Frequencies frequencies_;
};

}  // namespace sluice
