// The fields that say what a job or a step has used.
#include <algorithm>
#include <array>

#include "base/format.h"
#include "base/text.h"
#include "base/time_text.h"
#include "model/gres.h"
#include "model/job_field_values.h"

namespace sluice {
namespace {

using namespace field_values;
using std::chrono::microseconds;

// One of the things that are measured of each task.
struct Measure {
  std::string_view resource;  // Its name in a list of resources.
  const pb::Spread& (pb::Usage::*spread)() const = nullptr;
  Value::Kind kind = kNumber;
};
constexpr Measure kCpu{"cpu", &pb::Usage::cpu_microseconds, kDuration};
constexpr Measure kRead{"fs/disk", &pb::Usage::bytes_read, kTraffic};
constexpr Measure kWritten{"fs/disk", &pb::Usage::bytes_written, kTraffic};
constexpr Measure kResident{"mem", &pb::Usage::peak_resident_bytes, kSize};
constexpr Measure kPages{"pages", &pb::Usage::major_faults};
constexpr Measure kVirtual{"vmem", &pb::Usage::peak_virtual_bytes, kSize};

// What is said of a measure. Those before kMaxNode are amounts.
enum class Aspect : std::uint8_t { kMean, kTotal, kMax, kMin, kMaxNode, kMinNode, kMaxTask, kMinTask };
using enum Aspect;

Value amount(const Measure& measure, std::uint64_t count) {
  if (measure.kind != kDuration) return number(count, measure.kind);
  return duration(std::chrono::floor<Seconds>(microseconds{count}));
}

Value value_of(const pb::Usage& usage, const Measure& measure, Aspect aspect) {
  const pb::Spread& spread = (usage.*measure.spread)();
  if (!spread.has_total()) return {};
  switch (aspect) {
    case kMean: return amount(measure, spread.total() / std::max(usage.tasks(), 1U));
    case kTotal: return amount(measure, spread.total());
    case kMax: return amount(measure, spread.max());
    case kMin: return amount(measure, spread.min());
    case kMaxNode: return text(spread.max_node());
    case kMinNode: return text(spread.min_node());
    case kMaxTask: return number(spread.max_task());
    case kMinTask: return number(spread.min_task());
  }
  return {};
}

template <const Measure& kMeasure, Aspect kAspect>
Value measured(View v) {
  return v.usage() != nullptr ? value_of(*v.usage(), kMeasure, kAspect) : Value{};
}

// Builds cpu=00:00:05,mem=1048576 and its like.
class ResourceList {
 public:
  ResourceList(const pb::Usage& usage, Aspect aspect) : usage_{&usage}, aspect_{aspect} {}

  ResourceList& add(const Measure& measure) {
    const Value value = value_of(*usage_, measure, aspect_);
    if (value.is_absent()) return *this;
    if (value.kind == kDuration) return add(measure.resource, format_duration(Seconds{value.number}));
    return add(measure.resource, value.is_text() ? std::string{value.text} : std::to_string(value.number));
  }

  // Slurm lists it whether or not it is measured, and scripts count on the place.
  ResourceList& add_energy() { return aspect_ < kMaxNode ? add("energy", "0") : *this; }

  // All that is stored is the peak on one GPU, and how busy they were together. Of a single GPU that tells everything.
  ResourceList& add_gpus(const pb::Step& step) {
    if (aspect_ >= kMaxNode) return *this;
    std::uint64_t gpus = 0;
    for (const pb::Share& share : step.shares()) gpus += gpus_in(share).size();
    if (usage_->has_peak_gpu_bytes() && (gpus == 1 || aspect_ == kMax))
      add("gres/gpumem", std::to_string(usage_->peak_gpu_bytes()));
    if (usage_->gpu_milliseconds() == 0 || (gpus != 1 && aspect_ != kMean && aspect_ != kTotal)) return *this;
    const std::uint64_t busy = usage_->gpu_busy_milliseconds() * 100 * (aspect_ == kTotal ? gpus : 1);
    return add("gres/gpuutil", std::to_string(busy / usage_->gpu_milliseconds()));
  }

  Value keep(View v) const { return v.keep(join(items_), aspect_ < kMaxNode ? kResources : kText); }

 private:
  ResourceList& add(std::string_view name, std::string_view value) {
    items_.push_back(format("{}={}", name, value));
    return *this;
  }

  const pb::Usage* usage_;
  Aspect aspect_;
  std::vector<std::string> items_;
};

Value usage_in(View v, Aspect aspect) {
  if (v.usage() == nullptr) return {};
  ResourceList list{*v.usage(), aspect};
  return list.add(kCpu).add_energy().add(kRead).add_gpus(v.step()).add(kResident).add(kPages).add(kVirtual).keep(v);
}

Value usage_out(View v, Aspect aspect) {
  return v.usage() != nullptr ? ResourceList{*v.usage(), aspect}.add_energy().add(kWritten).keep(v) : Value{};
}

template <Value (*kList)(View, Aspect), Aspect kAspect>
Value listed(View v) {
  return kList(v, kAspect);
}

template <std::uint64_t (pb::Usage::*kAmount)() const, Value::Kind kKind>
Value used(View v) {
  return v.usage() != nullptr ? number((v.usage()->*kAmount)(), kKind) : Value{};
}

constexpr auto kUserCpu = used<&pb::Usage::user_microseconds, kCpuTime>;
constexpr auto kSystemCpu = used<&pb::Usage::system_microseconds, kCpuTime>;

// /scratch=12.5s,10.0.0.7:5432=3.0s, the longest first. They tell what a job works on, so they are private.
Value waits(View v) {
  if (v.usage() == nullptr || !v.may_see_secrets()) return {};
  std::vector<std::string> items;
  for (const pb::Wait& wait : v.usage()->waits()) {
    items.push_back(format("{}={:.1f}s", wait.name(), static_cast<double>(wait.milliseconds()) / 1000));
  }
  return v.keep(join(items));
}

constexpr JobField of_steps(std::string_view name, int width, JobField::Reader read) {
  return {name, {}, {name, width, kSteps}, read};
}

constexpr JobField of_both(std::string_view name, int width, JobField::Reader read, std::string_view absent = {}) {
  return {name, {}, {name, width, kBoth, absent}, read};
}

constexpr auto kFields = std::to_array<JobField>({
    of_both("TotalCPU", 10, [](View v) { return number(kUserCpu(v).number + kSystemCpu(v).number, kCpuTime); }),
    of_both("UserCPU", 10, kUserCpu, "00:00:00"),
    of_both("SystemCPU", 10, kSystemCpu, "00:00:00"),
    of_steps("AveCPU", 10, measured<kCpu, kMean>),
    of_steps("MinCPU", 10, measured<kCpu, kMin>),
    of_steps("MinCPUNode", 10, measured<kCpu, kMinNode>),
    of_steps("MinCPUTask", 10, measured<kCpu, kMinTask>),
    of_steps("AveRSS", 10, measured<kResident, kMean>),
    of_steps("MaxRSS", 10, measured<kResident, kMax>),
    of_steps("MaxRSSNode", 10, measured<kResident, kMaxNode>),
    of_steps("MaxRSSTask", 10, measured<kResident, kMaxTask>),
    of_steps("AveVMSize", 10, measured<kVirtual, kMean>),
    of_steps("MaxVMSize", 10, measured<kVirtual, kMax>),
    of_steps("MaxVMSizeNode", 14, measured<kVirtual, kMaxNode>),
    of_steps("MaxVMSizeTask", 14, measured<kVirtual, kMaxTask>),
    of_steps("AvePages", 10, measured<kPages, kMean>),
    of_steps("MaxPages", 8, measured<kPages, kMax>),
    of_steps("MaxPagesNode", 12, measured<kPages, kMaxNode>),
    of_steps("MaxPagesTask", 14, measured<kPages, kMaxTask>),
    of_steps("AveDiskRead", 12, measured<kRead, kMean>),
    of_steps("MaxDiskRead", 12, measured<kRead, kMax>),
    of_steps("MaxDiskReadNode", 15, measured<kRead, kMaxNode>),
    of_steps("MaxDiskReadTask", 15, measured<kRead, kMaxTask>),
    of_steps("AveDiskWrite", 12, measured<kWritten, kMean>),
    of_steps("MaxDiskWrite", 12, measured<kWritten, kMax>),
    of_steps("MaxDiskWriteNode", 16, measured<kWritten, kMaxNode>),
    of_steps("MaxDiskWriteTask", 16, measured<kWritten, kMaxTask>),
    of_steps("TRESUsageInAve", 14, listed<usage_in, kMean>),
    of_steps("TRESUsageInTot", 14, listed<usage_in, kTotal>),
    of_steps("TRESUsageInMax", 14, listed<usage_in, kMax>),
    of_steps("TRESUsageInMaxNode", 18, listed<usage_in, kMaxNode>),
    of_steps("TRESUsageInMaxTask", 18, listed<usage_in, kMaxTask>),
    of_steps("TRESUsageInMin", 14, listed<usage_in, kMin>),
    of_steps("TRESUsageInMinNode", 18, listed<usage_in, kMinNode>),
    of_steps("TRESUsageInMinTask", 18, listed<usage_in, kMinTask>),
    of_steps("TRESUsageOutAve", 15, listed<usage_out, kMean>),
    of_steps("TRESUsageOutTot", 15, listed<usage_out, kTotal>),
    of_steps("TRESUsageOutMax", 15, listed<usage_out, kMax>),
    of_steps("TRESUsageOutMaxNode", 19, listed<usage_out, kMaxNode>),
    of_steps("TRESUsageOutMaxTask", 19, listed<usage_out, kMaxTask>),
    of_steps("TRESUsageOutMin", 15, listed<usage_out, kMin>),
    of_steps("TRESUsageOutMinNode", 19, listed<usage_out, kMinNode>),
    of_steps("TRESUsageOutMinTask", 19, listed<usage_out, kMinTask>),

    // Slurm lacks these. Their names sort so that they take over no shortened name of its own.
    of_both("MaxNodeMem", 10, used<&pb::Usage::peak_node_bytes, kSize>),
    of_both("IOStall", 10, used<&pb::Usage::io_stall_microseconds, kCpuTime>),
    of_both("IOWaits", 30, waits),
});

}  // namespace

std::span<const JobField> usage_fields() { return kFields; }

}  // namespace sluice
