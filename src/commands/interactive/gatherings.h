// The root's side of MPI's fences: it joins what the parts send up, and has it sent down to all.
#pragma once

#include <deque>
#include <map>

#include "wire/relay.pb.h"

namespace sluice {

class Gatherings {
 public:
  // What is to go down the tree: nothing, until the last part of a group has sent its data.
  std::vector<pb::Relay> add(const pb::Gathering& part);

 private:
  using Round = std::map<std::uint32_t, std::string>;  // By part.
  std::map<std::string, std::deque<Round>> rounds_;    // By group. A part may be a round ahead of another.
};

}  // namespace sluice
