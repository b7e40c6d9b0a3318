// Where the output that comes up a step's tree goes: to our own streams, or to files.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "base/files.h"
#include "wire/relay_link.h"

namespace sluice {

class StepOutput {
 public:
  // At first every task's streams go to ours.
  StepOutput(std::uint32_t tasks, bool labels);

  Result<> send_to_file(std::uint32_t rank, Lane lane, const std::string& path, bool append);
  void discard(std::uint32_t rank, Lane lane);
  void discard_all() { targets_.clear(); }

  // Blocks while the reader is slow. After a signal it asks whether to go on; if not, or after a failure, that stream
  // is written no more. On failure errno is set too.
  Result<> write(std::uint32_t rank, Lane lane, std::string_view data, const std::function<bool()>& goes_on);
  // As RelayLink::Outlet, for a lone task. It blocks as `write` does, but leaves failures for that to find.
  std::size_t splice(Lane lane, int socket, std::size_t size);
  // Ends labelled lines that are unfinished.
  void finish();

 private:
  struct Target {
    std::string name;
    int descriptor = -1;
    Descriptor file;
    std::optional<bool> is_pipe;
    std::optional<std::uint32_t> unfinished_line_of;
  };

  Target*& target_of(std::uint32_t rank, Lane lane) { return targets_.at(rank).at(lane == Lane::kError ? 1 : 0); }
  std::string_view label(Target& target, std::uint32_t rank, std::string_view data);

  std::map<std::string, Target> by_name_;
  std::vector<std::array<Target*, 2>> targets_;
  std::size_t label_width_ = 0;  // Zero without labels.
  std::string labelled_;
};

}  // namespace sluice
