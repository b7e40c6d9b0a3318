// One link of a step's tree. It never blocks, and its owner bounds its memory by not reading what it cannot pass on.
//
// Each frame starts with a Lane. Streams travel bare after it and a task's rank, so that no node has to decode them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/poller.h"
#include "wire/frames.h"
#include "wire/relay.pb.h"

namespace sluice {

enum class Lane : std::uint8_t { kMessage, kInput, kOutput, kError };

// A frame that has arrived. Its views last only until its handler returns.
struct Parcel {
  std::string_view frame;
  Lane lane = Lane::kMessage;
  std::uint32_t rank = 0;
  std::string_view data;  // Empty input is its end.
  pb::Relay message;
};

// The most of a stream that one frame carries.
inline constexpr std::size_t kStreamChunkBytes = std::size_t{120} << 10;
// What it costs to keep a frame, beside its bytes.
inline constexpr std::size_t kQueuedFrameBytes = 128;
// How many frames of input may be on their way at once. Since input waits for its turn, a signal never waits for it.
inline constexpr std::uint32_t kInputWindow = 4;

// How long a link waits for a node's agent, and for the step to reach that node.
inline constexpr Seconds kStepStartPatience{60};

// For a Lookup whose rank has no PMIx server any more.
pb::Relay empty_answer_to(const pb::Lookup& question);

class RelayLink {
 public:
  using Handler = std::function<void(const Parcel&)>;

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

  [[nodiscard]] std::size_t backlog() const { return output_.size() - sent_; }
  [[nodiscard]] bool has_room() const { return backlog() < kStreamChunkBytes; }

  // Sends what it can now, and the rest when it can. With no handler it does not read.
  void watch(Poller& poller, Handler handler);
  void flush();
  // Handles all that has arrived so far.
  void drain(const Handler& handler);

 private:
  bool read(const Handler& handler);
  void close_with(const pb::Relay& last_word);
  void begin_frame(std::size_t size);

  Descriptor socket_;
  FrameReader reader_;
  std::string output_;
  std::size_t sent_ = 0;
  bool is_deaf_ = false;  // The other end takes nothing more.
};

}  // namespace sluice
