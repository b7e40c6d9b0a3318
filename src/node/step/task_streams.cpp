#include "node/step/task_streams.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>

#include "base/channels.h"
#include "base/limits.h"

namespace sluice {
namespace {

// The most that an ordinary user could ask for.
constexpr std::size_t kLargestPipe = kMebibyte;
// A longer line is passed on in pieces.
constexpr std::size_t kLongestLine = 65536;

Result<Channel> make_output(bool unbuffered) {
  // Terminals are few, so a pipe may have to do.
  if (Result<Channel> terminal = unbuffered ? make_terminal() : Failure{Error{}}) {
    termios modes{};
    ::tcgetattr(terminal->theirs.get(), &modes);
    ::cfmakeraw(&modes);
    ::tcsetattr(terminal->theirs.get(), TCSANOW, &modes);
    return terminal;
  }
  TRY_ASSIGN(Pipe pipe, make_pipe());
  return Channel{std::move(pipe.read_end), std::move(pipe.write_end)};
}

}  // namespace

Result<> TaskEnds::give_to(uid_t owner) const {
  if (owner == ::geteuid()) return {};
  for (const Descriptor& stream : streams) {
    if (stream && ::fchown(stream.get(), owner, static_cast<gid_t>(-1)) != 0)
      return fail_errno("cannot give a task its streams");
  }
  return {};
}

Result<TaskEnds> TaskStreams::open_pipes(Wanted wanted) {
  TaskEnds ends;
  if (wanted.input) {
    TRY_ASSIGN(Pipe pipe, make_pipe());
    input_ = std::move(pipe.write_end);
    ends.streams[0] = std::move(pipe.read_end);
    set_non_blocking(input_.get());
  }
  for (Output& output : outputs_) {
    const bool is_output = output.lane == Lane::kOutput;
    if (!(is_output ? wanted.output : wanted.error)) continue;
    TRY_ASSIGN(Channel channel, make_output(is_output && wanted.unbuffered));
    output.from = std::move(channel.ours);
    ends.streams.at(is_output ? 1 : 2) = std::move(channel.theirs);
    set_non_blocking(output.from.get());
  }

  return ends;
}

Result<TaskEnds> TaskStreams::open_terminal(const pb::WindowSize& size) {
  TRY_ASSIGN(Channel terminal, make_terminal());

  const auto copy = [](const Descriptor& original) { return Descriptor{::fcntl(original.get(), F_DUPFD_CLOEXEC, 0)}; };
  set_non_blocking(terminal.ours.get());
  is_terminal_ = true;
  input_ = copy(terminal.ours);
  outputs_[0].from = std::move(terminal.ours);
  resize(size);
  return TaskEnds{{copy(terminal.theirs), copy(terminal.theirs), copy(terminal.theirs)}, true};
}

void TaskStreams::resize(const pb::WindowSize& size) const {
  const winsize window{.ws_row = static_cast<std::uint16_t>(size.rows()),
                       .ws_col = static_cast<std::uint16_t>(size.columns())};
  if (is_terminal_) ::ioctl(outputs_[0].from.get(), TIOCSWINSZ, &window);
}

void TaskStreams::add_input(std::shared_ptr<const std::string> data) {
  if (!input_) return;
  // A terminal has no end but the key that stands for one.
  if (is_terminal_ && data->empty()) data = std::make_shared<const std::string>("\x04");
  queued_bytes_ += data->size();
  input_queue_.push_back(std::move(data));
  write_input();
}

std::size_t TaskStreams::splice_input(int socket, std::size_t size) {
  if (!input_ || !input_queue_.empty() || is_terminal_) return 0;
  if (!std::exchange(is_input_wide_, true)) widen_pipe(input_.get());
  return static_cast<std::size_t>(
      std::max<ssize_t>(::splice(socket, nullptr, input_.get(), nullptr, size, SPLICE_F_NONBLOCK), 0));
}

void TaskStreams::close_input() {
  input_.close();
  input_queue_.clear();
  queued_bytes_ = 0;
}

void TaskStreams::write_input() {
  while (!input_queue_.empty()) {
    const std::string_view rest = std::string_view{*input_queue_.front()}.substr(input_written_);
    if (rest.empty()) return close_input();
    const ssize_t count = ::write(input_.get(), rest.data(), rest.size());
    if (count < 0 && errno != EAGAIN) close_input();
    if (count < 0) return;
    input_written_ += static_cast<std::size_t>(count);
    if (count < std::ssize(rest)) return;
    queued_bytes_ -= input_queue_.front()->size();
    input_queue_.pop_front();
    input_written_ = 0;
  }
}

void TaskStreams::close(Output& output, Sink& sink) const {
  if (!output.unfinished_line.empty()) sink.take_output(output.lane, rank_, std::exchange(output.unfinished_line, {}));
  output.from.close();
}

std::size_t TaskStreams::read(Output& output, Sink& sink) const {
  if (!output.from) return 0;
  std::array<char, kStreamChunkBytes> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled by read.
  const std::size_t held = output.unfinished_line.copy(buffer.data(), kLongestLine);
  const ssize_t count = ::read(output.from.get(), buffer.data() + held, buffer.size() - held);
  if (count == 0 || (count < 0 && errno != EAGAIN)) close(output, sink);
  if (count <= 0) return 0;

  const std::string_view data{buffer.data(), held + static_cast<std::size_t>(count)};
  std::size_t end = whole_lines_ ? data.rfind('\n') + 1 : data.size();
  if (data.size() - end > kLongestLine) end = data.size();
  if (end > 0) sink.take_output(output.lane, rank_, data.substr(0, end));
  output.unfinished_line = data.substr(end);
  return static_cast<std::size_t>(count);
}

void TaskStreams::watch(Poller& poller, Sink& sink) {
  if (!input_queue_.empty()) poller.watch(input_.get(), POLLOUT, [this] { write_input(); });
  if (!sink.has_room()) return;
  for (Output& output : outputs_) {
    if (!output.from) continue;
    poller.watch(output.from.get(), POLLIN, [this, &output, &sink] {
      if (!sink.has_room()) return;
      const bool is_bulk = !whole_lines_ && output.bytes_read >= kBulkBytes;
      if (!is_bulk || !sink.splice_output(output.from.get(), output.lane, rank_))
        output.bytes_read += read(output, sink);
    });
  }
}

void TaskStreams::drain(Sink& sink) {
  for (Output& output : outputs_) {
    // No more than a pipe holds, in case something that the task left behind goes on writing.
    for (std::size_t total = 0, count = 1; count > 0 && total <= kLargestPipe; total += count)
      count = read(output, sink);
  }
}

void TaskStreams::close(Sink& sink) {
  drain(sink);
  for (Output& output : outputs_) close(output, sink);
  close_input();
}

}  // namespace sluice
