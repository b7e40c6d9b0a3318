#include "wire/frames.h"

#include <endian.h>
#include <google/protobuf/message_lite.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/limits.h"
#include "wire/socket.h"

namespace sluice {
namespace {

constexpr std::size_t kHeaderBytes = sizeof(std::uint32_t);
constexpr std::size_t kLeastBuffer = 8192;
constexpr std::size_t kLargestIdleBuffer = 262144;

}  // namespace

void append_frame(std::string& out, const Message& message) {
  const std::size_t size = message.ByteSizeLong();
  const std::uint32_t header = htole32(static_cast<std::uint32_t>(size));
  const std::size_t start = out.size();
  out.resize(start + kHeaderBytes + size);
  std::memcpy(&out[start], &header, kHeaderBytes);
  message.SerializeWithCachedSizesToArray(reinterpret_cast<std::uint8_t*>(out.data() + start + kHeaderBytes));
}

bool send_frame(int socket, const Message& message) {
  std::string frame;
  append_frame(frame, message);
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count = ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    rest.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

bool parse_frame(std::string_view frame, Message& message) {
  return message.ParseFromArray(frame.data(), static_cast<int>(frame.size()));
}

FrameReader::Status FrameReader::fill(int descriptor, std::vector<Descriptor>* passed, std::size_t most) {
  const std::size_t held = end_ - begin_;
  std::size_t capacity = std::max(capacity_, kLeastBuffer);
  if (held > capacity / 2) capacity *= 2;
  if (held == 0 && capacity > kLargestIdleBuffer) capacity = kLeastBuffer;
  if (capacity != capacity_) {
    auto buffer = std::make_unique_for_overwrite<char[]>(capacity);  // NOLINT(modernize-avoid-c-arrays)
    std::copy_n(buffer_.get() + begin_, held, buffer.get());
    buffer_ = std::move(buffer);
    capacity_ = capacity;
  } else if (begin_ > 0) {
    std::memmove(buffer_.get(), buffer_.get() + begin_, held);
  }
  begin_ = 0;
  end_ = held;

  while (true) {
    const std::span<char> room{buffer_.get() + end_, std::min(capacity_ - end_, most)};
    Descriptor enclosed;
    const ssize_t count = passed != nullptr ? receive_with_descriptor(descriptor, room, enclosed)
                                            : ::read(descriptor, room.data(), room.size());
    if (enclosed) passed->push_back(std::move(enclosed));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0 && errno == EAGAIN) return Status::kWouldBlock;
    if (count <= 0) return Status::kClosed;
    end_ += static_cast<std::size_t>(count);
    return Status::kRead;
  }
}

Result<std::optional<std::string_view>> FrameReader::next() {
  if (end_ - begin_ < kHeaderBytes) return std::nullopt;
  std::uint32_t header = 0;
  std::memcpy(&header, buffer_.get() + begin_, kHeaderBytes);
  const std::size_t size = le32toh(header);
  if (size > kMaxMessageBytes) {
    return fail("a message of {} bytes is larger than the limit of {}", size, kMaxMessageBytes);
  }
  if (end_ - begin_ < kHeaderBytes + size) return std::nullopt;
  const std::string_view frame{buffer_.get() + begin_ + kHeaderBytes, size};
  begin_ += kHeaderBytes + size;
  return frame;
}

bool FrameReader::receive(int descriptor, Message& message) {
  while (true) {
    const auto frame = next();
    if (!frame) return false;
    if (*frame) return parse_frame(**frame, message);
    if (fill(descriptor) != Status::kRead) return false;
  }
}

}  // namespace sluice
