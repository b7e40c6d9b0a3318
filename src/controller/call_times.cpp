#include "controller/call_times.h"

#include <algorithm>

#include "base/text.h"

namespace sluice {
namespace {

using Timing = pb::Statistics::Timing;

Timing& timing_of(google::protobuf::RepeatedPtrField<Timing>& timings, std::uint32_t id) {
  const auto known = std::ranges::find(timings, id, &Timing::id);
  Timing& timing = known != timings.end() ? *known : *timings.Add();
  timing.set_id(id);
  return timing;
}

}  // namespace

void count_call(pb::Statistics& counts, std::uint32_t kind, std::string_view name, const Caller& caller,
                std::uint64_t microseconds) {
  Timing& of_kind = timing_of(*counts.mutable_calls(), kind);
  if (!of_kind.has_name()) {
    // Tools take a name to be one word.
    of_kind.set_name("REQUEST_" + to_upper(name));
    std::ranges::replace(*of_kind.mutable_name(), ' ', '_');
  }
  Timing& of_caller = timing_of(*counts.mutable_callers(), caller.uid);
  of_caller.set_name(caller.user);
  add_to_timing(of_kind, microseconds);
  add_to_timing(of_caller, microseconds);
}

}  // namespace sluice
