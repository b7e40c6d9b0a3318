#pragma once

namespace sluice {

template <class Number>
constexpr Number divide_up(Number amount, Number unit) {
  return (amount + unit - 1) / unit;
}

}  // namespace sluice
