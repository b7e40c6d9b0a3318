// Host lists and array indices.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <set>

#include "base/host_list.h"
#include "base/index_set.h"
#include "base/limits.h"
#include "base/text.h"

namespace sluice {
namespace {

using Names = std::vector<std::string>;
using Indices = std::set<std::uint32_t>;

std::string expanded(std::string_view list) {
  const Result<Names> names = expand_hosts(list);
  return names ? join(*names, " ") : "error: " + names.error().message;
}

Names any_names() {
  Names names(*rc::gen::inRange(0, 40));
  for (std::string& name : names) {
    name = *rc::gen::element<std::string>("n", "n", "n", "r2n", "r10n", "gpu-");
    name += *rc::gen::element<std::string>("", "", "0", "00");
    name += *rc::gen::element<std::string>("", "0", "1", "2", "8", "9", "10", "11", "99", "100", "1x");
  }
  return names;
}

TEST(HostList, ExpandsInOrderWithPaddingAndRepeats) {
  EXPECT_EQ(expanded("z9,a[098-100,7],z9"), "z9 a098 a099 a100 a7 z9");
  EXPECT_EQ(expanded("r[1-2]n[8-9]"), "r1n8 r1n9 r2n8 r2n9");
  EXPECT_EQ(expanded("n[1-2]-ib a,,b\n"), "n1-ib n2-ib a b");
  EXPECT_EQ(expanded("n[18446744073709551615]"), "n18446744073709551615");
  EXPECT_EQ(expanded(""), "");
}

TEST(HostList, RefusesWhatIsMalformed) {
  for (const char* list : {"n[1", "n1]", "n[]", "n[a]", "n[3-1]", "n[1,,2]", "n[[1]]", "n[1-2-3]", "n[-1]"}) {
    EXPECT_FALSE(expand_hosts(list)) << list;
  }
}

TEST(HostList, RefusesTooMuchWithoutExpandingIt) {
  for (const char* list :
       {"n[0-1000000]", "n[0-18446744073709551615]", "a[1-1001]b[1-1000]", "a[1-600000],b[1-600000]"}) {
    EXPECT_EQ(expanded(list), "error: a host list may hold at most 1000000 names");
  }
  EXPECT_FALSE(expand_hosts(std::string(300, 'n') + "[1-999999]"));
}

TEST(HostList, FoldsAsSlurmDoes) {
  const auto folded = [](std::string_view list) { return fold_hosts(*expand_hosts(list)); };
  EXPECT_EQ(folded("n3,n1,n2,m1,n4"), "n[3,1-2],m1,n4");
  EXPECT_EQ(folded("n9,n10,n011,n012"), "n[9-10,011-012]");
  EXPECT_EQ(folded("n099,n100,n100"), "n[099-100,100]");
  EXPECT_EQ(folded("n,n,n1x,n2x,1,2"), "n,n,n1x,n2x,[1-2]");
}

TEST(HostList, SortsAsSlurmDoes) {
  Names names = *expand_hosts("n10,n2,m,n,n1a,n01,a10b1,a9b1");
  std::ranges::sort(names, host_less);
  EXPECT_EQ(fold_hosts(names), "a9b1,a10b1,m,n,n[2,01,10],n1a");
}

TEST(HostList, ExpandingUndoesFolding) {
  EXPECT_TRUE(rc::check([] {
    const Names names = any_names();
    RC_ASSERT(expand_hosts(fold_hosts(names)).value() == names);
  }));
}

TEST(HostList, TheOrderIsTotal) {
  EXPECT_TRUE(rc::check([] {
    Names names = any_names();
    std::ranges::sort(names, host_less);
    for (std::size_t first = 0; first < names.size(); ++first) {
      for (std::size_t later = first; later < names.size(); ++later) {
        RC_ASSERT(!host_less(names[later], names[first]));
        RC_ASSERT(host_less(names[first], names[later]) == (names[first] != names[later]));
      }
    }
  }));
}

std::string shown(std::string_view text) {
  const std::optional<IndexSet> set = IndexSet::parse(text, kMaxArraySize);
  return set ? set->to_string() : "refused";
}

Indices members(const IndexSet& set) {
  Indices indices;
  set.for_each([&](std::uint32_t index) { indices.insert(index); });
  return indices;
}

// A set parsed from a few overlapping stepped ranges, and the indices that it should hold.
std::pair<IndexSet, Indices> any_set() {
  std::string text;
  Indices indices;
  for (int pieces = *rc::gen::inRange(1, 5); pieces > 0; --pieces) {
    const auto pick = [](std::uint32_t from, std::uint32_t to) {
      return *rc::gen::resize(100, rc::gen::inRange(from, to));
    };
    const std::uint32_t first = pick(0, 60);
    const std::uint32_t last = first + pick(0, 30);
    const std::uint32_t step = pick(1, 5);
    text += format("{}-{}:{},", first, last, step);
    for (std::uint32_t index = first; index <= last; index += step) indices.insert(index);
  }
  return {IndexSet::parse(text, 100).value(), indices};
}

void check_holds(const IndexSet& set, const Indices& indices) {
  RC_ASSERT(members(set) == indices);
  RC_ASSERT(set.size() == indices.size());
  RC_ASSERT(members(IndexSet::unpack(set.pack())) == indices);
  for (std::uint32_t index = 0; index < 100; ++index) RC_ASSERT(set.contains(index) == indices.contains(index));
  if (indices.empty()) return;

  RC_ASSERT(set.front() == *indices.begin() && set.back() == *indices.rbegin());
  RC_ASSERT(members(IndexSet::parse(set.to_string(), 100).value()) == indices);
  Indices gaps;
  for (auto index = std::next(indices.begin()); index != indices.end(); ++index)
    gaps.insert(*index - *std::prev(index));
  RC_ASSERT(set.step() == (gaps.size() == 1 ? *gaps.begin() : 1));
}

TEST(IndexSet, PrintsAsSlurmDoes) {
  EXPECT_EQ(shown("7,1-3,2-4"), "1-4,7");
  EXPECT_EQ(shown("[1-3],[5]"), "1-3,5");
  EXPECT_EQ(shown("1-20:2"), "1-19:2");
  EXPECT_EQ(shown("0,20,40,60,80,100"), "0-100:20");
  EXPECT_EQ(shown("0-100:25"), "0,25,50,75,100");
  EXPECT_EQ(shown("1-11:2"), "1,3,5,7,9,11");
  EXPECT_EQ(shown("1-13:2,14"), "1,3,5,7,9,11,13-14");
  EXPECT_EQ(shown("1-5:4294967295"), "1");
}

TEST(IndexSet, RefusesWhatIsMalformedOrTooLarge) {
  for (const char* text :
       {"", ",", "5-1", "a-b", "1-", "-1", "1:2", "1-5:0", "1-5:", "[1-3", "4000001", "1-99999999999"}) {
    EXPECT_EQ(shown(text), "refused") << text;
  }
}

TEST(IndexSet, UnpackingLeavesOutImpossibleRuns) {
  const std::vector<std::uint32_t> packed{1, 9, 0, 5, 2, 1, 0, UINT32_MAX, 1, 4, 6, 1, 5, 8, 1, 9};
  EXPECT_EQ(IndexSet::unpack(packed).to_string(), "4-6");
}

TEST(IndexSet, TasksThatEndALittleOutOfOrderStayOneRun) {
  IndexSet waiting = IndexSet::parse("0-39999:2", kMaxArraySize).value();
  IndexSet ended;
  while (!waiting.empty()) {
    const std::uint32_t first = waiting.front();
    waiting.erase(first);
    ended.insert(waiting.front());
    waiting.erase(waiting.front());
    ended.insert(first);
    ASSERT_EQ(ended.runs().size(), 1U);
  }
  EXPECT_EQ(ended.to_string(), "0-39998:2");
}

TEST(IndexSet, BehavesAsASetUnderChanges) {
  EXPECT_TRUE(rc::check([] {
    auto [set, indices] = any_set();
    check_holds(set, indices);
    for (int changes = 0; changes < 20; ++changes) {
      const auto index = *rc::gen::inRange<std::uint32_t>(0, 90);
      if (indices.erase(index) == 1) {
        set.erase(index);
      } else {
        indices.insert(index);
        set.insert(index);
      }
      check_holds(set, indices);
    }
  }));
}

TEST(IndexSet, IntersectionAndDifferenceDivideASet) {
  EXPECT_TRUE(rc::check([] {
    const auto [left, left_indices] = any_set();
    const auto [right, right_indices] = any_set();
    Indices shared;
    Indices rest;
    for (const std::uint32_t index : left_indices) (right_indices.contains(index) ? shared : rest).insert(index);
    check_holds(left.intersection(right), shared);
    check_holds(left.difference(right), rest);
  }));
}

}  // namespace
}  // namespace sluice
