#include "commands/interactive/step_output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace sluice {

StepOutput::StepOutput(std::uint32_t tasks, bool labels) : label_width_{labels ? std::to_string(tasks - 1).size() : 0} {
  const auto own = [&](const std::string& name, int descriptor) { return &(by_name_[name] = {name, descriptor}); };
  targets_.assign(tasks, {own("standard output", STDOUT_FILENO), own("standard error", STDERR_FILENO)});
}

Result<> StepOutput::send_to_file(std::uint32_t rank, Lane lane, const std::string& path, bool append) {
  Target& target = by_name_[path];
  if (!target.file) {
    TRY(make_folders(parent_folder(path)));
    TRY_ASSIGN(target.file, open_file(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | (append ? 0 : O_TRUNC), 0666));
    target.name = path;
    target.descriptor = target.file.get();
  }
  target_of(rank, lane) = &target;
  return {};
}

void StepOutput::discard(std::uint32_t rank, Lane lane) { target_of(rank, lane) = nullptr; }

std::string_view StepOutput::label(Target& target, std::uint32_t rank, std::string_view data) {
  const std::string prefix = format("{:>{}}: ", rank, label_width_);
  labelled_.clear();
  if (target.unfinished_line_of.value_or(rank) != rank) labelled_ += '\n';
  bool is_mid_line = target.unfinished_line_of == rank;
  while (!data.empty()) {
    const std::size_t end = std::min<std::size_t>(std::ranges::find(data, '\n') - data.begin() + 1, data.size());
    if (!is_mid_line) labelled_ += prefix;
    labelled_ += data.substr(0, end);
    is_mid_line = data[end - 1] != '\n';
    data.remove_prefix(end);
  }
  target.unfinished_line_of = is_mid_line ? std::optional{rank} : std::nullopt;
  return labelled_;
}

Result<> StepOutput::write(std::uint32_t rank, Lane lane, std::string_view data, const std::function<bool()>& goes_on) {
  Target* const target = rank < targets_.size() ? target_of(rank, lane) : nullptr;
  if (target == nullptr || target->descriptor < 0) return {};
  if (label_width_ > 0) data = label(*target, rank, data);
  while (true) {
    const ssize_t count = ::write(target->descriptor, data.data(), data.size());
    if (count == std::ssize(data)) return {};
    if (count < 0 && errno != EINTR && errno != EAGAIN) {
      target->descriptor = -1;
      return fail_errno(format("cannot write to {}", target->name));
    }
    // Another program may have left the stream non-blocking.
    if (pollfd room{target->descriptor, POLLOUT}; count < 0 && errno == EAGAIN) ::poll(&room, 1, -1);
    data.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    if (goes_on()) continue;
    target->descriptor = -1;
    return {};
  }
}

std::size_t StepOutput::splice(Lane lane, int socket, std::size_t size) {
  Target* const target = targets_.size() == 1 && label_width_ == 0 ? target_of(0, lane) : nullptr;
  if (target == nullptr || target->descriptor < 0) return 0;
  if (!target->is_pipe) {
    widen_pipe(target->descriptor);
    target->is_pipe = ::fcntl(target->descriptor, F_GETPIPE_SZ) > 0;
  }
  // Whether the socket or the pipe was in the way, a failed splice would not say.
  if (pollfd room{target->descriptor, POLLOUT}; !*target->is_pipe || ::poll(&room, 1, -1) != 1) return 0;
  return static_cast<std::size_t>(
      std::max<ssize_t>(::splice(socket, nullptr, target->descriptor, nullptr, size, SPLICE_F_NONBLOCK), 0));
}

void StepOutput::finish() {
  for (auto& [name, target] : by_name_) {
    if (std::exchange(target.unfinished_line_of, std::nullopt)) write_all(target.descriptor, "\n");
  }
}

}  // namespace sluice
