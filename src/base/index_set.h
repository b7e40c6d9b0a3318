// The indices of a job array. They stay ranges, so a million tasks cost no more than one.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sluice {

class IndexSet {
 public:
  // first, first + step, ... last. Runs are sorted and do not interleave.
  struct Run {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::uint32_t step = 1;
    friend bool operator==(Run, Run) = default;
  };

  // "1,3,8", "0-12:4" or "1-3,7", in any order, with or without brackets round it. Empty if the text is malformed or
  // an index is not below the limit, which may be at most kMaxArraySize.
  static std::optional<IndexSet> parse(std::string_view text, std::uint32_t limit);

  // To and from the flat form that messages hold: first, last and step of each run.
  static IndexSet unpack(std::span<const std::uint32_t> packed);
  [[nodiscard]] std::vector<std::uint32_t> pack() const;

  [[nodiscard]] bool empty() const { return runs_.empty(); }
  [[nodiscard]] std::uint32_t size() const;
  [[nodiscard]] std::uint32_t front() const { return runs_.front().first; }
  [[nodiscard]] std::uint32_t back() const { return runs_.back().last; }
  [[nodiscard]] bool contains(std::uint32_t index) const;
  [[nodiscard]] std::span<const Run> runs() const { return runs_; }

  // The distance between indices if it is the same throughout, else 1.
  [[nodiscard]] std::uint32_t step() const;

  void insert(std::uint32_t index);
  void erase(std::uint32_t index);
  [[nodiscard]] IndexSet intersection(const IndexSet& other) const;
  [[nodiscard]] IndexSet difference(const IndexSet& other) const;

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Run& run : runs_) {
      for (std::uint32_t index = run.first; index <= run.last; index += run.step) visit(index);
    }
  }

  // As squeue prints it, without brackets: 1,3-4,8-9 or 1-19:2.
  [[nodiscard]] std::string to_string() const;

 private:
  std::vector<Run> runs_;
};

}  // namespace sluice
