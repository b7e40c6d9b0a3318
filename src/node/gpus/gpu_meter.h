// How much the GPUs of a node's runs work. The agent keeps it, since a supervisor is static and cannot load NVML.
//
// A GPU is given to one job at a time, so all that it does counts for the runs that have it. A driver can take seconds
// to answer, or never answer, so a thread takes the samples, and nothing here waits for that thread.
#pragma once

#include <memory>

#include "model/orders.pb.h"

namespace sluice {

class GpuMeter {
 public:
  // Does nothing for a run without GPUs, or one that is watched already.
  void watch(const pb::Launch& launch);
  void forget(const pb::RunId& run);

  // Adds what has been seen so far to the usage in the status. A run that has an outcome is sampled no more.
  void complete(pb::RunStatus& status);

 private:
  class Sampler;
  std::shared_ptr<Sampler> sampler_;  // Made for the first run. Its thread shares it, and ends with the process.
};

}  // namespace sluice
