// One link of a step's tree. It never blocks, and its owner bounds its memory by not reading what it cannot pass on.
//
// Each frame starts with a Lane. Streams travel bare after it and a task's rank, so that no node has to decode them,
// and so that the kernel can move a large one from pipe to pipe without copying it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/channels.h"
#include "base/poller.h"
#include "wire/frames.h"
#include "wire/relay.pb.h"

namespace sluice {

enum class Lane : std::uint8_t { kMessage, kInput, kOutput, kError };

// What has arrived. Its views last only until its handler returns.
struct Parcel {
  std::string_view frame;  // Empty if it is not one whole frame.
  Lane lane = Lane::kMessage;
  std::uint32_t rank = 0;
  std::string_view data;  // Empty input is its end.
  pb::Relay message;
};

// The most of a stream that one frame carries.
inline constexpr std::size_t kStreamChunkBytes = std::size_t{120} << 10;
// A stream that has carried this much is worth wider pipes, and splicing.
inline constexpr std::size_t kBulkBytes = std::size_t{1} << 20;
// What it costs to keep a frame, beside its bytes.
inline constexpr std::size_t kQueuedFrameBytes = 128;
// How many frames of input may be on their way at once. Since input waits for its turn, a signal never waits for it.
inline constexpr std::uint32_t kInputWindow = 8;

// How long a link waits for a node's agent, and for the step to reach that node.
inline constexpr Seconds kStepStartPatience{60};

// For a Lookup whose rank has no PMIx server any more.
pb::Relay empty_answer_to(const pb::Lookup& question);

// For a stream in bulk. It does nothing to what is no pipe.
void widen_pipe(int descriptor);

class RelayLink {
 public:
  using Handler = std::function<void(const Parcel&)>;
  // Moves up to `size` bytes of a stream from the socket to where they belong, and returns how many.
  using Outlet = std::function<std::size_t(Lane lane, int socket, std::size_t size)>;

  RelayLink() = default;
  explicit RelayLink(Descriptor socket);

  // False once the other end has gone, and all that it sent has been handled.
  [[nodiscard]] bool is_open() const { return static_cast<bool>(socket_); }
  void close();
  // Says why, if the socket takes that at once, and closes.
  void refuse(std::string cause);
  // The same for `done`.
  void finish();

  // What is sent on a closed link is dropped.
  void send(const Message& message);
  void send(const pb::Relay& message);
  void send(Lane lane, std::uint32_t rank, std::string_view data);
  void forward(std::string_view frame);
  // Sends what the descriptor has, without copying it. False if it has not, and the caller must read to learn why.
  bool splice_from(int source, Lane lane, std::uint32_t rank);

  [[nodiscard]] std::size_t backlog() const { return output_.size() - sent_ + staged_; }
  [[nodiscard]] bool has_room() const { return backlog() < kStreamChunkBytes && staged_ == 0; }

  // From now on a stream's frame is offered to the outlet first, and the handler may get what is left of it in pieces.
  void set_outlet(Outlet outlet) { outlet_ = std::move(outlet); }
  // The frames of input that have been handled since the last call.
  std::uint32_t take_input_count() { return std::exchange(input_count_, 0); }

  // Sends what it can now, and the rest when it can. With no handler it does not read.
  void watch(Poller& poller, Handler handler);
  void flush();
  // Handles all that has arrived so far.
  void drain(const Handler& handler);

 private:
  // A stream's frame whose start has been handled.
  struct Rest {
    Lane lane = Lane::kMessage;
    std::uint32_t rank = 0;
    std::size_t bytes = 0;
  };

  bool read(const Handler& handler);
  void begin_rest(const Handler& handler);
  bool read_rest(const Handler& handler);
  void close_with(const pb::Relay& last_word);
  // False if nothing can be sent any more.
  bool prepare_to_send();
  void append_header(Lane lane, std::uint32_t rank, std::size_t size);

  Descriptor socket_;
  FrameReader reader_;
  Outlet outlet_;
  Rest rest_;
  std::uint32_t input_count_ = 0;

  std::string output_;
  std::size_t sent_ = 0;
  std::optional<Pipe> stage_;  // Holds what is to follow the output.
  std::size_t staged_ = 0;
  bool is_deaf_ = false;  // The other end takes nothing more.
};

}  // namespace sluice
