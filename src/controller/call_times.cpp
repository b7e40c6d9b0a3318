#include "controller/call_times.h"

#include <algorithm>

#include "base/text.h"

namespace sluice {

void CallTimes::add(std::uint32_t kind, std::string_view name, const Caller& caller, std::uint64_t microseconds) {
  pb::Statistics::Timing& of_kind = by_kind_[kind];
  if (!of_kind.has_id()) {
    // Tools take a name to be one word.
    of_kind.set_id(kind);
    of_kind.set_name("REQUEST_" + to_upper(name));
    std::ranges::replace(*of_kind.mutable_name(), ' ', '_');
  }
  pb::Statistics::Timing& of_caller = by_uid_[caller.uid];
  of_caller.set_id(caller.uid);
  of_caller.set_name(caller.user);
  add_to_timing(of_kind, microseconds);
  add_to_timing(of_caller, microseconds);
}

void CallTimes::report(pb::Statistics& counts) const {
  for (const auto& [kind, timing] : by_kind_) *counts.add_calls() = timing;
  for (const auto& [uid, timing] : by_uid_) *counts.add_callers() = timing;
}

}  // namespace sluice
