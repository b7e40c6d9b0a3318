// The common things that an option does to a command's settings, for tables of options.
#pragma once

#include <string_view>

#include "base/result.h"

namespace sluice {

template <auto kMember, class Settings>
Result<> set_text(Settings& settings, std::string_view value) {
  settings.*kMember = value;
  return {};
}

template <auto kMember, auto kValue = true, class Settings>
Result<> set_to(Settings& settings, std::string_view /*value*/) {
  settings.*kMember = kValue;
  return {};
}

// For options that choose among a federation's clusters, or the like: where there is one, every choice is the same.
template <class Settings>
Result<> moot(Settings& /*settings*/, std::string_view /*value*/) {
  return {};
}

}  // namespace sluice
