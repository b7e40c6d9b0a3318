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
  class Sink {
   public:
    virtual void take_output(Lane lane, std::uint32_t rank, std::string_view data) = 0;
    // As RelayLink::splice_from.
    virtual bool splice_output(int source, Lane lane, std::uint32_t rank) = 0;
    [[nodiscard]] virtual bool has_room() const = 0;

   protected:
    Sink() = default;
    ~Sink() = default;
  };

  // With `whole_lines`, output is held back until its line ends, so that the lines of several tasks do not mix.
  TaskStreams(std::uint32_t rank, bool whole_lines) : rank_{rank}, whole_lines_{whole_lines} {}

  struct Wanted {
    bool input = false, output = false, error = false;
    bool unbuffered = false;  // Its output looks like a terminal, so that the C library does not hold it back.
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
  // As RelayLink::Outlet.
  std::size_t splice_input(int socket, std::size_t size);

  // Output is read only if the sink still has room when its turn comes.
  void watch(Poller& poller, Sink& sink);
  // Passes on what has been written so far, whether or not there is room.
  void drain(Sink& sink);
  void close(Sink& sink);

 private:
  struct Output {
    Lane lane;
    Descriptor from;
    std::string unfinished_line;
    std::size_t bytes_read = 0;
  };

  std::size_t read(Output& output, Sink& sink) const;
  void close(Output& output, Sink& sink) const;
  void write_input();

  std::uint32_t rank_;
  bool whole_lines_;
  bool is_terminal_ = false;
  bool is_input_wide_ = false;
  Descriptor input_;
  std::deque<std::shared_ptr<const std::string>> input_queue_;
  std::size_t queued_bytes_ = 0;
  std::size_t input_written_ = 0;  // Of the first in the queue.
  std::array<Output, 2> outputs_{{{Lane::kOutput}, {Lane::kError}}};
};

}  // namespace sluice
