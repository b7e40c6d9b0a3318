// Messages on a byte stream: each is its length, in four little-endian bytes, and then its bytes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/result.h"

namespace google::protobuf {
class MessageLite;
}

namespace sluice {

using Message = google::protobuf::MessageLite;

void append_frame(std::string& out, const Message& message);

// Blocks until all of it is written. False, with errno set, if the socket fails or its send time-out passes.
bool send_frame(int socket, const Message& message);

bool parse_frame(std::string_view frame, Message& message);

class FrameReader {
 public:
  enum class Status : std::uint8_t { kRead, kWouldBlock, kClosed };

  // One read from the descriptor. Memory grows with the bytes that arrive, not with the length that they claim.
  // A descriptor that comes with them is added to `passed`, if that is given.
  Status fill(int descriptor, std::vector<Descriptor>* passed = nullptr, std::size_t most = SIZE_MAX);

  // The next whole frame, if it has arrived. It stays valid until the next fill. Fails past kMaxMessageBytes.
  Result<std::optional<std::string_view>> next();

  // What has arrived of a frame that is not yet whole, from its length on. After `skip`, the rest is the caller's to
  // read.
  [[nodiscard]] std::string_view unfinished() const { return {buffer_.get() + begin_, end_ - begin_}; }
  void skip() { begin_ = end_; }

  // Blocks until a whole message has arrived. False if the stream ends, times out or is malformed.
  bool receive(int descriptor, Message& message);

 private:
  std::unique_ptr<char[]> buffer_;  // NOLINT(modernize-avoid-c-arrays): a vector would zero what read overwrites.
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace sluice
