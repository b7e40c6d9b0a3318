// How much the GPUs of a node's runs work. The agent keeps it, since a supervisor is static and cannot load NVML.
//
// A GPU is given to one job at a time, so all that it does counts for the runs that have it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "base/time.h"
#include "model/orders.pb.h"
#include "node/gpus/nvml.h"

namespace sluice {

class GpuMeter {
 public:
  // False for a run without GPUs, or one that is watched already.
  bool watch(const pb::Launch& launch, Instant now);
  void forget(const pb::RunId& run);

  // Samples the runs that are due. Gives the time until the next is, if any is left.
  std::optional<std::chrono::microseconds> advance(Instant now);

  // Adds what has been seen so far to the usage in the status. A run that has an outcome is sampled no more.
  void complete(pb::RunStatus& status, Instant now);

 private:
  using Key = std::tuple<std::uint32_t, std::uint32_t, std::optional<std::uint32_t>>;
  struct Run {
    std::vector<pb::Gres::Device> devices;
    Seconds interval;
    Seconds pause;  // It starts short and doubles, so that a short run is seen too.
    Instant sampled;
    Instant due;
    pb::Usage usage;
  };

  static Key key_of(const pb::RunId& run);
  void sample(Run& run, Instant now);
  std::optional<GpuReading> read(const pb::Gres::Device& device);

  std::map<Key, Run> runs_;
  std::unique_ptr<Nvml> nvml_;  // Open only while there are runs, since it keeps a GPU from being reset.
};

}  // namespace sluice
