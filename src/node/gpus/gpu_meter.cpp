#include "node/gpus/gpu_meter.h"

#include <algorithm>

#include "model/gres.h"
#include "node/gpus/amd.h"

namespace sluice {

GpuMeter::Key GpuMeter::key_of(const pb::RunId& run) {
  return {run.job(), run.number(), run.has_step() ? std::optional{run.step()} : std::nullopt};
}

bool GpuMeter::watch(const pb::Launch& launch, Instant now) {
  if (launch.gpus().empty() || launch.sample_interval() == 0) return false;
  constexpr Seconds kFirstPause{1};
  Run run{
      .interval = Seconds{launch.sample_interval()}, .pause = kFirstPause, .sampled = now, .due = now + kFirstPause};
  for (const HeldGpu& gpu : gpus_among(launch.gpus(), launch.has_share() ? launch.share() : launch.job_share())) {
    if (gpu.device != nullptr) run.devices.push_back(*gpu.device);
  }
  return !run.devices.empty() && runs_.try_emplace(key_of(launch.control().run()), std::move(run)).second;
}

void GpuMeter::forget(const pb::RunId& run) {
  runs_.erase(key_of(run));
  if (runs_.empty()) nvml_.reset();
}

std::optional<std::chrono::microseconds> GpuMeter::advance(Instant now) {
  Instant next = Instant::max();
  for (auto& [key, run] : runs_) {
    if (run.due <= now) {
      sample(run, now);
      run.pause = std::min(2 * run.pause, run.interval);
      run.due = now + run.pause;
    }
    next = std::min(next, run.due);
  }
  if (next == Instant::max()) return std::nullopt;
  return std::chrono::ceil<std::chrono::microseconds>(next - now);
}

void GpuMeter::complete(pb::RunStatus& status, Instant now) {
  const auto found = runs_.find(key_of(status.run()));
  if (found == runs_.end()) return;
  Run& run = found->second;
  // The GPUs of a run that has ended are idle, or another job's, so a sample then would mislead.
  if (status.has_outcome()) run.due = Instant::max();
  if (status.has_usage() && run.due != Instant::max()) sample(run, now);
  if (!run.usage.has_gpu_milliseconds()) return;
  if (status.has_outcome()) status.mutable_outcome()->mutable_usage()->MergeFrom(run.usage);
  if (status.has_usage()) status.mutable_usage()->MergeFrom(run.usage);
}

// A sample stands for the time since the one before.
void GpuMeter::sample(Run& run, Instant now) {
  const auto elapsed = std::chrono::floor<std::chrono::milliseconds>(now - std::exchange(run.sampled, now));
  const auto milliseconds = static_cast<std::uint64_t>(std::max<std::int64_t>(elapsed.count(), 0));
  pb::Usage& usage = run.usage;
  for (const pb::Gres::Device& device : run.devices) {
    const std::optional<GpuReading> reading = read(device);
    if (!reading) continue;
    usage.set_gpu_milliseconds(usage.gpu_milliseconds() + milliseconds);
    usage.set_gpu_busy_milliseconds(usage.gpu_busy_milliseconds() +
                                    (milliseconds * std::min(reading->busy_percent, 100U) / 100));
    usage.set_peak_gpu_bytes(std::max(usage.peak_gpu_bytes(), reading->used_bytes));
  }
}

std::optional<GpuReading> GpuMeter::read(const pb::Gres::Device& device) {
  if (device.files(0).starts_with("/dev/dri/")) return read_amd_gpu(device.files(0));
  if (!nvml_) nvml_ = Nvml::open();
  if (!nvml_) return std::nullopt;
  const auto gpu = std::ranges::find_if(nvml_->gpus(), [&](const FoundGpu& each) {
    return device.has_bus_id() ? each.bus_id == device.bus_id() : each.file == device.files(0);
  });
  return gpu == nvml_->gpus().end() ? std::nullopt : nvml_->read(*gpu);
}

}  // namespace sluice
