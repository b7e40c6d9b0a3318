#include "wire/relay_link.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace sluice {
namespace {

constexpr std::size_t kLengthBytes = sizeof(std::uint32_t);
constexpr std::size_t kStreamHeaderBytes = 1 + sizeof(std::uint32_t);
constexpr std::size_t kWholeHeaderBytes = kLengthBytes + kStreamHeaderBytes;

std::uint32_t number_at(std::string_view bytes) {
  std::uint32_t little = 0;
  std::memcpy(&little, bytes.data(), sizeof little);
  return le32toh(little);
}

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
  parcel.rank = number_at(frame.substr(1));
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

void widen_pipe(int descriptor) {
  constexpr int kWideBytes = 1 << 18;
  if (const int size = ::fcntl(descriptor, F_GETPIPE_SZ); size >= 0 && size < kWideBytes)
    ::fcntl(descriptor, F_SETPIPE_SZ, kWideBytes);
}

RelayLink::RelayLink(Descriptor socket) : socket_{std::move(socket)} { set_non_blocking(socket_.get()); }

void RelayLink::close() {
  socket_.close();
  output_.clear();
  sent_ = staged_ = 0;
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

bool RelayLink::prepare_to_send() {
  if (!socket_ || is_deaf_) return false;
  if (sent_ > output_.size() / 2) output_.erase(0, std::exchange(sent_, 0));
  if (const std::size_t staged = std::exchange(staged_, 0); staged > 0) {
    output_.resize(output_.size() + staged);
    if (std::cmp_not_equal(::read(stage_->read_end.get(), &output_[output_.size() - staged], staged), staged)) close();
  }
  return is_open();
}

void RelayLink::append_header(Lane lane, std::uint32_t rank, std::size_t size) {
  append_number(output_, kStreamHeaderBytes + size);
  output_ += static_cast<char>(lane);
  append_number(output_, rank);
}

void RelayLink::send(const Message& message) {
  if (prepare_to_send()) append_frame(output_, message);
}

void RelayLink::send(const pb::Relay& message) {
  if (!prepare_to_send()) return;
  append_number(output_, 1 + message.ByteSizeLong());
  output_ += static_cast<char>(Lane::kMessage);
  message.AppendToString(&output_);
}

void RelayLink::send(Lane lane, std::uint32_t rank, std::string_view data) {
  if (!prepare_to_send()) return;
  append_header(lane, rank, data.size());
  output_ += data;
}

void RelayLink::forward(std::string_view frame) {
  if (!prepare_to_send()) return;
  append_number(output_, frame.size());
  output_ += frame;
}

// By way of a pipe of our own, since a frame starts with its length, and only taking the bytes tells that for sure.
bool RelayLink::splice_from(int source, Lane lane, std::uint32_t rank) {
  if (!stage_) {
    Result<Pipe> pipe = make_pipe();
    if (!pipe) return false;
    widen_pipe(stage_.emplace(std::move(*pipe)).write_end.get());
    widen_pipe(source);
  }
  if (!prepare_to_send()) return false;
  const ssize_t count =
      ::splice(source, nullptr, stage_->write_end.get(), nullptr, kStreamChunkBytes, SPLICE_F_NONBLOCK);
  if (count <= 0) return false;
  staged_ = static_cast<std::size_t>(count);
  append_header(lane, rank, staged_);
  flush();
  return true;
}

void RelayLink::flush() {
  while (backlog() > 0) {
    const bool is_staged = sent_ == output_.size();
    const ssize_t count =
        is_staged ? ::splice(stage_->read_end.get(), nullptr, socket_.get(), nullptr, staged_, SPLICE_F_NONBLOCK)
                  : ::send(socket_.get(), &output_[sent_], output_.size() - sent_, MSG_NOSIGNAL);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    // What has already arrived is still to be read, and then comes the end.
    if ((is_deaf_ = count <= 0)) break;
    is_staged ? staged_ -= static_cast<std::size_t>(count) : sent_ += static_cast<std::size_t>(count);
  }
  output_.clear();
  sent_ = staged_ = 0;
}

bool RelayLink::read_rest(const Handler& handler) {
  std::size_t taken = outlet_(rest_.lane, socket_.get(), rest_.bytes);
  if (taken == 0) {
    std::array<char, kStreamChunkBytes> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled by read.
    const ssize_t count = ::read(socket_.get(), buffer.data(), std::min(buffer.size(), rest_.bytes));
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) close();
    if (count <= 0) return false;
    taken = static_cast<std::size_t>(count);
    handler({.lane = rest_.lane, .rank = rest_.rank, .data = {buffer.data(), taken}});
  }
  rest_.bytes -= taken;
  if (rest_.bytes == 0 && rest_.lane == Lane::kInput) ++input_count_;
  return true;
}

void RelayLink::begin_rest(const Handler& handler) {
  const std::string_view start = reader_.unfinished();
  if (start.size() < kWholeHeaderBytes || static_cast<Lane>(start[kLengthBytes]) == Lane::kMessage) return;
  Parcel parcel;
  if (!unwrap(start.substr(kLengthBytes), parcel)) return close();
  rest_ = {parcel.lane, parcel.rank, kLengthBytes + number_at(start) - start.size()};
  reader_.skip();
  parcel.frame = {};
  if (!parcel.data.empty()) handler(parcel);
  if (socket_) read_rest(handler);
}

bool RelayLink::read(const Handler& handler) {
  if (!socket_) return false;
  if (rest_.bytes > 0) return read_rest(handler);
  const bool wants_header = outlet_ && reader_.unfinished().size() < kWholeHeaderBytes;
  const FrameReader::Status status = reader_.fill(socket_.get(), nullptr, wants_header ? kWholeHeaderBytes : SIZE_MAX);
  if (status == FrameReader::Status::kClosed) close();
  while (socket_) {
    const auto frame = reader_.next();
    if (frame && !*frame) break;
    Parcel parcel;
    frame&& unwrap(**frame, parcel) ? handler(parcel) : close();
    if (parcel.lane == Lane::kInput) ++input_count_;
  }
  if (outlet_ && socket_) begin_rest(handler);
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
