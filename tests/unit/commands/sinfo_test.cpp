#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "base/text.h"
#include "commands/sinfo/groups.h"

namespace sluice::sinfo {
namespace {

using inventory::Snapshot;

pb::NodeView& add_node(pb::ClusterView& view, std::uint32_t cpus = 4) {
  pb::NodeView& node = *view.add_nodes();
  node.mutable_spec()->set_name(format("n{}", view.nodes().size()));
  node.mutable_spec()->set_cpus(cpus);
  node.mutable_machine();
  node.set_responding(true);
  return node;
}

void add_partition(pb::ClusterView& view, std::string name, const std::vector<std::uint32_t>& nodes) {
  pb::Partition& partition = *view.add_partitions();
  partition.set_name(std::move(name));
  partition.mutable_nodes()->Add(nodes.begin(), nodes.end());
}

std::vector<const Source*> columns_of(std::string_view letters) {
  std::vector<const Source*> columns;
  for (const char letter : letters) columns.push_back(&sources()[find_letter(letter).value()]);
  return columns;
}

// The lines, with a bar between them.
std::string list(const pb::ClusterView& view, std::string_view letters, const Settings& settings = {}) {
  const Snapshot snapshot{view};
  std::vector<Group> groups = group_nodes(snapshot, settings, columns_of(letters));
  Order{settings.sort.value_or("#P,-t")}.sort(groups);
  std::vector<std::string> lines;
  for (const Group& group : groups) {
    std::vector<std::string> cells;
    for (const Source* const column : columns_of(letters)) cells.push_back(column->text(group));
    lines.push_back(join(cells, " "));
  }
  return join(lines, "|");
}

TEST(Sinfo, StatesCarrySuffixesAndSortByTheirFlags) {
  pb::ClusterView view;
  add_node(view).set_responding(false);
  add_node(view).set_planned(true);
  add_node(view).set_completing(true);
  add_node(view).set_allocated_cpus(4);
  view.mutable_nodes(3)->set_completing(true);
  add_node(view).set_allocated_cpus(1);
  view.mutable_nodes(4)->set_planned(true);
  add_node(view).clear_machine();
  view.mutable_nodes(5)->set_responding(false);
  add_partition(view, "p", {0, 1, 2, 3, 4, 5});

  EXPECT_EQ(list(view, "Nt"), "n5 mix-|n2 plnd|n1 idle*|n6 unk*|n4 alloc+|n3 comp");
  EXPECT_EQ(list(view, "N", {.dead = true}), "n[1,6]");
  EXPECT_EQ(list(view, "N", {.states = *StateFilter::parse("idle&~planned"), .responding = true}), "n3");
}

TEST(Sinfo, UnlikeNumbersShareALineUnlessExact) {
  pb::ClusterView view;
  add_node(view, 16).mutable_machine()->set_load_hundredths(305);
  add_node(view, 8);
  add_partition(view, "p", {0, 1});

  EXPECT_EQ(list(view, "cO"), "8+ 0.00-3.05");
  EXPECT_EQ(list(view, "cO", {.sort = "c", .exact = true}), "8 0.00|16 3.05");
}

TEST(Sinfo, UnlistedPartitionsAndFutureNodesAreShownOnRequest) {
  pb::ClusterView view;
  add_node(view);
  add_node(view).mutable_spec()->set_future(true);
  add_partition(view, "open", {0, 1});
  add_partition(view, "hidden", {0});
  view.add_unlisted_partitions(1);

  EXPECT_EQ(list(view, "RN"), "open n1");
  EXPECT_EQ(list(view, "RN", {.all = true, .future = true}), "open n[1-2]|hidden n1");
  EXPECT_EQ(list(view, "RN", {.partitions = {{"hidden"}}}), "hidden n1");
}

TEST(Sinfo, TenThousandNodesFoldIntoTheirStates) {
  pb::ClusterView view;
  std::vector<std::uint32_t> all;
  for (std::uint32_t index = 0; index < 10'000; ++index) {
    add_node(view).set_allocated_cpus(index < 4000 ? 4 : 0);
    all.push_back(index);
  }
  add_partition(view, "p", all);

  EXPECT_EQ(list(view, "tDN"), "alloc 4000 n[1-4000]|idle 6000 n[4001-10000]");
  EXPECT_TRUE(list(view, "N", {.sort = "-N", .by_node = true}).starts_with("n10000|n9999|"));
}

TEST(Sinfo, EveryNodeOfAPartitionIsOnExactlyOneOfItsLines) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint8_t>& traits, bool exact, bool by_node) {
    pb::ClusterView view;
    std::vector<std::uint32_t> members[2];
    for (const std::uint8_t bits : traits) {
      members[bits % 2].push_back(view.nodes().size());
      if ((bits & 2) != 0) members[1 - bits % 2].push_back(view.nodes().size());
      pb::NodeView& node = add_node(view, 2 + (bits >> 2 & 1));
      node.set_allocated_cpus(bits >> 3 & 2);
      node.mutable_status()->set_drain((bits & 32) != 0);
    }
    add_partition(view, "a", members[0]);
    add_partition(view, "b", members[1]);

    const Snapshot snapshot{view};
    std::vector<Group> groups = group_nodes(snapshot, {.by_node = by_node, .exact = exact}, columns_of("PtcN"));
    Order{"-c,N"}.sort(groups);
    std::set<std::pair<const void*, const void*>> seen;
    for (const Group& group : groups) {
      RC_ASSERT(count_nodes(group).total() == group.nodes.size());
      for (const inventory::Node* const node : group.nodes) {
        RC_ASSERT(seen.emplace(group.partition, node).second);
        RC_ASSERT(node->state.code() == group.nodes.front()->state.code());
      }
    }
    RC_ASSERT(seen.size() == members[0].size() + members[1].size());
  }));
}

}  // namespace
}  // namespace sluice::sinfo
