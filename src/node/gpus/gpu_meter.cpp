#include "node/gpus/gpu_meter.h"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "base/time.h"
#include "model/gres.h"
#include "node/gpus/amd.h"
#include "node/gpus/nvml.h"

namespace sluice {
namespace {

using Clock = std::chrono::steady_clock;
using Devices = std::vector<pb::Gres::Device>;
using Key = std::tuple<std::uint32_t, std::uint32_t, std::optional<std::uint32_t>>;

constexpr Seconds kFirstPause{1};
constexpr Seconds kPauseAfterFailure{60};

Key key_of(const pb::RunId& run) {
  return {run.job(), run.number(), run.has_step() ? std::optional{run.step()} : std::nullopt};
}

// All that may block.
class Drivers {
 public:
  GpuReading read(const pb::Gres::Device& device) {
    if (device.files(0).starts_with("/dev/dri/")) return read_amd_gpu(device.files(0));
    if (!nvml_ && Clock::now() >= next_try_) {
      nvml_ = Nvml::open();
      if (!nvml_) next_try_ = Clock::now() + kPauseAfterFailure;
    }
    if (!nvml_) return {};
    const auto gpu = std::ranges::find_if(nvml_->gpus(), [&](const FoundGpu& each) {
      return device.has_bus_id() ? each.bus_id == device.bus_id() : each.file == device.files(0);
    });
    return gpu == nvml_->gpus().end() ? GpuReading{} : nvml_->read(*gpu);
  }

  // NVML keeps a GPU from being reset while it is open.
  void close() { nvml_.reset(); }

 private:
  std::unique_ptr<Nvml> nvml_;
  Clock::time_point next_try_;
};

struct WatchedRun {
  Devices devices;
  Seconds interval;
  Seconds pause = kFirstPause;  // It starts short and doubles, so that a short run is seen too.
  Clock::time_point sampled = Clock::now();
  bool has_ended = false;
  pb::Usage usage;

  [[nodiscard]] Clock::time_point due() const { return has_ended ? Clock::time_point::max() : sampled + pause; }

  // A sample stands for the time since the one before.
  void add(const std::vector<GpuReading>& readings) {
    const Clock::time_point now = Clock::now();
    const auto milliseconds =
        static_cast<std::uint64_t>((now - std::exchange(sampled, now)) / std::chrono::milliseconds{1});
    pause = std::min(2 * pause, interval);
    for (const GpuReading& reading : readings) {
      if (reading.used_bytes) usage.set_peak_gpu_bytes(std::max(usage.peak_gpu_bytes(), *reading.used_bytes));
      if (!reading.busy_percent) continue;
      usage.set_gpu_milliseconds(usage.gpu_milliseconds() + milliseconds);
      usage.set_gpu_busy_milliseconds(usage.gpu_busy_milliseconds() +
                                      (milliseconds * std::min(*reading.busy_percent, 100U) / 100));
    }
  }
};

}  // namespace

class GpuMeter::Sampler {
 public:
  static std::shared_ptr<Sampler> start() {
    auto sampler = std::make_shared<Sampler>();
    // The thread, and any that the library starts from it, leave all signals to the event loop.
    sigset_t all{};
    sigset_t before{};
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &before);
    std::thread{[sampler] { sampler->work(); }}.detach();
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return sampler;
  }

  void change(auto edit) {
    const std::scoped_lock lock{mutex_};
    edit(runs_);
    changed_.notify_one();
  }

 private:
  [[noreturn]] void work() {
    while (true) {
      sample_runs();
      drivers_.close();
      std::unique_lock lock{mutex_};
      changed_.wait(lock, [&] { return next_run() != runs_.end(); });
    }
  }

  using Runs = std::map<Key, WatchedRun>;
  // The end if all have ended.
  Runs::iterator next_run() {
    const auto next = std::ranges::min_element(runs_, {}, [](const auto& entry) { return entry.second.due(); });
    return next == runs_.end() || next->second.has_ended ? runs_.end() : next;
  }

  // Samples each run when it is due, until none is left.
  void sample_runs() {
    std::unique_lock lock{mutex_};
    for (auto next = next_run(); next != runs_.end(); next = next_run()) {
      if (const Clock::time_point due = next->second.due(); Clock::now() < due) {
        changed_.wait_until(lock, due);
        continue;
      }
      const Key key = next->first;
      const Devices devices = next->second.devices;
      lock.unlock();
      std::vector<GpuReading> readings;
      for (const pb::Gres::Device& device : devices) readings.push_back(drivers_.read(device));
      lock.lock();
      // The GPUs of a run that has ended are idle, or another job's, so a sample then would mislead.
      if (const auto run = runs_.find(key); run != runs_.end() && !run->second.has_ended) run->second.add(readings);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Runs runs_;
  Drivers drivers_;  // The thread's alone, and never used under the lock.
};

void GpuMeter::watch(const pb::Launch& launch) {
  if (launch.gpus().empty() || launch.sample_interval() == 0) return;
  WatchedRun run{.interval = Seconds{launch.sample_interval()}};
  for (const HeldGpu& gpu : gpus_among(launch.gpus(), launch.has_share() ? launch.share() : launch.job_share())) {
    if (gpu.device != nullptr) run.devices.push_back(*gpu.device);
  }
  if (run.devices.empty()) return;
  if (!sampler_) sampler_ = Sampler::start();
  sampler_->change([&](auto& runs) { runs.try_emplace(key_of(launch.control().run()), std::move(run)); });
}

void GpuMeter::forget(const pb::RunId& run) {
  if (sampler_) sampler_->change([&](auto& runs) { runs.erase(key_of(run)); });
}

void GpuMeter::complete(pb::RunStatus& status) {
  if (!sampler_) return;
  sampler_->change([&](auto& runs) {
    const auto found = runs.find(key_of(status.run()));
    if (found == runs.end()) return;
    WatchedRun& run = found->second;
    run.has_ended |= status.has_outcome();
    if (run.usage.ByteSizeLong() == 0) return;
    if (status.has_outcome()) status.mutable_outcome()->mutable_usage()->MergeFrom(run.usage);
    if (status.has_usage()) status.mutable_usage()->MergeFrom(run.usage);
  });
}

}  // namespace sluice
