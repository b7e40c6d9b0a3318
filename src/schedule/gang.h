// Jobs that start at one moment or not at all, each on nodes that none of the others has.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <span>
#include <vector>

#include "schedule/ledger.h"

namespace sluice {

class Gang {
 public:
  // A member has a demand for each partition in which it may run, best first.
  using Member = std::vector<Demand>;
  explicit Gang(std::vector<Member> members);

  [[nodiscard]] std::span<const Member> members() const { return members_; }
  // A demand for the licences of all.
  [[nodiscard]] const Demand& licenses() const { return licenses_; }

  struct Part {
    const Demand* demand = nullptr;  // One of its member's.
    Allocation allocation;
    Time from{};  // From earliest_parts.
  };
  using Parts = std::vector<Part>;  // One for each member, or none.

  // Members choose in turn, and one that finds nothing goes first in another round. So a gang that only a
  // contrived order would fit may be missed, but then on an empty cluster too, and such a gang is refused.
  using Fit = absl::FunctionRef<std::optional<Allocation>(const Demand&)>;
  [[nodiscard]] Parts fit(Fit fit_one) const;

  // If nothing else were running.
  [[nodiscard]] bool fits_empty_cluster(const Ledger& ledger) const;
  [[nodiscard]] bool could_fit_available_nodes(const Ledger& ledger) const;

  // At the first moment, from then on, at which all fit beside every booking and plan.
  Parts earliest_parts(Ledger& ledger, Time from) const;

 private:
  // Gives how many of them have been placed.
  std::size_t place_in_order(std::span<const std::size_t> order, Fit fit_one, Parts& parts) const;

  std::vector<Member> members_;
  Demand licenses_;
};

}  // namespace sluice
