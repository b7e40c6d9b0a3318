// Configurations, callers and submissions, written as an operator would type them.
#pragma once

#include <memory>
#include <string_view>

#include "core/caller.h"
#include "model/calls.pb.h"
#include "model/config.h"

namespace sluice::testing {

inline constexpr Time kStartOfTests = to_time(1'800'000'000);

// Each throws on a mistake in the test.
std::shared_ptr<const Config> config_from(std::string_view text);
pb::Submit submission_from(std::string_view options, Time now);
pb::ChangeJobs change_of(pb::ChangeJobs::Verb verb, std::string_view job);

Caller user(std::uint32_t uid);
Caller administrator();

template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error{result.error().message + ": " + result.error().hint};
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

}  // namespace sluice::testing
