// The supervisor's ends of one task's standard streams.
#pragma once

#include <array>
#include <deque>
#include <memory>

#include "base/files.h"
#include "wire/relay_link.h"

namespace sluice {

// The task's ends, as its descriptors 0, 1 and 2. One that is closed stands for /dev/null, or a file that it opens.
struct TaskEnds {
  std::array<Descriptor, 3> streams;
  bool is_terminal = false;

  // So that the task can open /dev/stdout and its kin.
  [[nodiscard]] Result<> give_to(uid_t owner) const;
};

class TaskStreams {
 public:
  using Sink = std::function<void(Lane, std::uint32_t rank, std::string_view data)>;

  // With `whole_lines`, output is held back until its line ends, so that the lines of several tasks do not mix.
  TaskStreams(std::uint32_t rank, bool whole_lines) : rank_{rank}, whole_lines_{whole_lines} {}

  struct Wanted {
    bool input = false, output = false, error = false;
    bool unbuffered = false;  // Its output looks like a terminal, so that the C library does not hold it back.
    bool large = false;       // It is worth large pipes.
  };
  Result<TaskEnds> open_pipes(Wanted wanted);
  Result<TaskEnds> open_terminal(const pb::WindowSize& size);
  void resize(const pb::WindowSize& size) const;

  // Empty data ends the input.
  void add_input(std::shared_ptr<const std::string> data);
  // With what it costs to keep them.
  [[nodiscard]] std::size_t input_bytes_waiting() const {
    return queued_bytes_ + input_queue_.size() * kQueuedFrameBytes;
  }
  void close_input();

  // Output is read only if `has_room` still holds when its turn comes.
  void watch(Poller& poller, const Sink& sink, const std::function<bool()>& has_room);
  // Passes on what has been written so far, whether or not there is room.
  void drain(const Sink& sink);
  void close(const Sink& sink);

 private:
  struct Output {
    Lane lane;
    Descriptor from;
    std::string unfinished_line;
  };

  std::size_t read(Output& output, const Sink& sink) const;
  void close(Output& output, const Sink& sink) const;
  void write_input();

  std::uint32_t rank_;
  bool whole_lines_;
  bool is_terminal_ = false;
  Descriptor input_;
  std::deque<std::shared_ptr<const std::string>> input_queue_;
  std::size_t queued_bytes_ = 0;
  std::size_t input_written_ = 0;  // Of the first in the queue.
  std::array<Output, 2> outputs_{{{Lane::kOutput}, {Lane::kError}}};
};

}  // namespace sluice
