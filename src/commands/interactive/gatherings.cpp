#include "commands/interactive/gatherings.h"

#include <algorithm>

#include "base/limits.h"

namespace sluice {

std::vector<pb::Relay> Gatherings::add(const pb::Gathering& part) {
  std::deque<Round>& rounds = rounds_[part.group()];
  auto round = std::ranges::find_if(rounds, [&](const Round& each) { return !each.contains(part.part()); });
  if (round == rounds.end()) round = rounds.emplace(round);
  (*round)[part.part()] = part.data();
  if (rounds.front().size() < part.parts_in_all()) return {};

  std::vector<pb::Relay> messages;
  for (const auto& [number, data] : rounds.front()) {
    if (messages.empty() || messages.back().gathered().data().size() + data.size() > kMebibyte) {
      if (!messages.empty()) messages.back().mutable_gathered()->set_more(true);
      messages.emplace_back().mutable_gathered()->set_group(part.group());
    }
    *messages.back().mutable_gathered()->mutable_data() += data;
  }
  rounds.pop_front();
  if (rounds.empty()) rounds_.erase(part.group());
  return messages;
}

}  // namespace sluice
