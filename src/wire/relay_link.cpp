#include "wire/relay_link.h"

#include <endian.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace sluice {
namespace {

constexpr std::size_t kStreamHeaderBytes = 1 + sizeof(std::uint32_t);

void append_number(std::string& out, std::size_t number) {
  const std::uint32_t little = htole32(static_cast<std::uint32_t>(number));
  out.append(reinterpret_cast<const char*>(&little), sizeof little);
}

bool unwrap(std::string_view frame, Parcel& parcel) {
  if (frame.empty() || static_cast<std::uint8_t>(frame.front()) > std::to_underlying(Lane::kError)) return false;
  parcel.frame = frame;
  parcel.lane = static_cast<Lane>(frame.front());
  if (parcel.lane == Lane::kMessage) return parse_frame(frame.substr(1), parcel.message);
  if (frame.size() < kStreamHeaderBytes) return false;
  std::memcpy(&parcel.rank, &frame[1], sizeof parcel.rank);
  parcel.rank = le32toh(parcel.rank);
  parcel.data = frame.substr(kStreamHeaderBytes);
  return true;
}

}  // namespace

pb::Relay empty_answer_to(const pb::Lookup& question) {
  pb::Relay reply;
  *reply.mutable_answer() = question;
  reply.set_to_part(question.asking_part());
  return reply;
}

RelayLink::RelayLink(Descriptor socket) : socket_{std::move(socket)} { set_non_blocking(socket_.get()); }

void RelayLink::close() {
  socket_.close();
  output_.clear();
  sent_ = 0;
}

void RelayLink::refuse(std::string cause) {
  pb::Relay refusal;
  refusal.set_refusal(std::move(cause));
  close_with(refusal);
}

void RelayLink::finish() {
  pb::Relay done;
  done.set_done(true);
  close_with(done);
}

void RelayLink::close_with(const pb::Relay& last_word) {
  send(last_word);
  flush();
  close();
}

void RelayLink::begin_frame(std::size_t size) {
  if (sent_ > output_.size() / 2) output_.erase(0, std::exchange(sent_, 0));
  append_number(output_, size);
}

void RelayLink::send(const Message& message) {
  if (socket_ && !is_deaf_) append_frame(output_, message);
}

void RelayLink::send(const pb::Relay& message) {
  if (!socket_ || is_deaf_) return;
  begin_frame(1 + message.ByteSizeLong());
  output_ += static_cast<char>(Lane::kMessage);
  message.AppendToString(&output_);
}

void RelayLink::send(Lane lane, std::uint32_t rank, std::string_view data) {
  if (!socket_ || is_deaf_) return;
  begin_frame(kStreamHeaderBytes + data.size());
  output_ += static_cast<char>(lane);
  append_number(output_, rank);
  output_ += data;
}

void RelayLink::forward(std::string_view frame) {
  if (!socket_ || is_deaf_) return;
  begin_frame(frame.size());
  output_ += frame;
}

void RelayLink::flush() {
  while (backlog() > 0) {
    const ssize_t count = ::send(socket_.get(), &output_[sent_], backlog(), MSG_NOSIGNAL);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    // What has already arrived is still to be read, and then comes the end.
    is_deaf_ = count < 0;
    sent_ = is_deaf_ ? output_.size() : sent_ + static_cast<std::size_t>(count);
  }
  output_.clear();
  sent_ = 0;
}

bool RelayLink::read(const Handler& handler) {
  if (!socket_) return false;
  const FrameReader::Status status = reader_.fill(socket_.get());
  if (status == FrameReader::Status::kClosed) close();
  while (socket_) {
    const auto frame = reader_.next();
    if (frame && !*frame) break;
    Parcel parcel;
    frame&& unwrap(**frame, parcel) ? handler(parcel) : close();
  }
  return status == FrameReader::Status::kRead;
}

void RelayLink::drain(const Handler& handler) {
  // Enough for what a socket holds, so that a peer that never pauses cannot keep us here.
  constexpr int kMostReads = 64;
  for (int reads = 0; reads < kMostReads && read(handler);) ++reads;
}

void RelayLink::watch(Poller& poller, Handler handler) {
  flush();
  const auto events = static_cast<short>((handler ? POLLIN : 0) | (backlog() > 0 ? POLLOUT : 0));
  if (!socket_ || events == 0) return;
  poller.watch(socket_.get(), events, [this, handler = std::move(handler)] {
    flush();
    if (handler) read(handler);
  });
}

}  // namespace sluice
