#include "node/step/pmi_wire.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdio>

namespace sluice {
namespace {

// As MPICH reads a mapping.
std::vector<std::uint32_t> nodes_from(const std::string& mapping, std::size_t ranks) {
  std::vector<std::uint32_t> nodes;
  while (nodes.size() < ranks) {
    for (std::size_t at = mapping.find(",("); at != std::string::npos; at = mapping.find(",(", at + 1)) {
      unsigned first = 0;
      unsigned count = 0;
      unsigned each = 0;
      EXPECT_EQ(std::sscanf(&mapping[at], ",(%u,%u,%u)", &first, &count, &each), 3);  // NOLINT(cert-err34-c)
      for (unsigned node = first; node < first + count; ++node) nodes.insert(nodes.end(), each, node);
    }
  }
  nodes.resize(ranks);
  return nodes;
}

TEST(ProcessMapping, IsShortForRegularLayouts) {
  EXPECT_EQ(process_mapping({0, 0, 1, 1, 2, 2}), "(vector,(0,3,2))");
  EXPECT_EQ(process_mapping({0, 1, 2, 0, 1, 2, 0}), "(vector,(0,3,1))");
  EXPECT_EQ(process_mapping({0, 0, 0, 1, 2}), "(vector,(0,1,3),(1,2,1))");
}

TEST(ProcessMapping, GivesEveryRankItsNode) {
  EXPECT_TRUE(rc::check([] {
    const auto nodes = *rc::gen::nonEmpty(rc::gen::container<std::vector<std::uint32_t>>(rc::gen::inRange(0U, 4U)));
    RC_ASSERT(nodes_from(process_mapping(nodes), nodes.size()) == nodes);
  }));
}

TEST(PmiWire, MessagesSurviveAnyCuttingOfTheStream) {
  EXPECT_TRUE(rc::check([](bool is_two) {
    const PmiVersion version = is_two ? PmiVersion::kTwo : PmiVersion::kOne;
    const std::string value = 'v' + *rc::gen::container<std::string>(rc::gen::element('a', ';', '=', ' ')) + 'v';
    const PmiMessage sent{{{"cmd", "put"}, {"key", "k"}, {"value", value}}};
    std::string input;
    int received = 0;
    for (const char letter : format_pmi_message(sent, version) + format_pmi_message(sent, version)) {
      input += letter;
      const std::optional<PmiMessage> message = take_pmi_message(input, version).value();
      if (!message) continue;
      RC_ASSERT(message->fields == sent.fields);
      ++received;
    }
    RC_ASSERT(received == 2);
  }));
}

TEST(PmiWire, AnEndlessOrMalformedMessageIsRefused) {
  std::string endless(100'000, 'x');
  EXPECT_FALSE(take_pmi_message(endless, PmiVersion::kOne));
  EXPECT_FALSE(take_pmi_message(endless, PmiVersion::kTwo));
}

}  // namespace
}  // namespace sluice
