#include "node/measure/children.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "node/kernel_files.h"

namespace sluice {
namespace {

std::uint64_t to_count(long number) { return static_cast<std::uint64_t>(number); }
std::uint64_t to_microseconds(timeval time) { return to_count(time.tv_sec) * 1'000'000 + to_count(time.tv_usec); }
std::uint64_t less(std::uint64_t amount, std::uint64_t part) { return amount - std::min(amount, part); }

std::string read_again(const Descriptor& file) {
  std::array<char, 512> buffer{};
  return {buffer.data(), to_count(std::max(::pread(file.get(), buffer.data(), buffer.size(), 0), 0L))};
}

}  // namespace

Amounts& Amounts::operator+=(const Amounts& more) {
  user_microseconds += more.user_microseconds;
  system_microseconds += more.system_microseconds;
  major_faults += more.major_faults;
  bytes_read += more.bytes_read;
  bytes_written += more.bytes_written;
  return *this;
}

Children::Children()
    : process_io_{open_file("/proc/self/io", O_RDONLY).value_or(Descriptor{})},
      thread_io_{open_file("/proc/thread-self/io", O_RDONLY).value_or(Descriptor{})},
      children_bytes_{read_children_bytes()} {}

// `wait4` does not give bytes, and only root may read a dead child's file. But a process's figures take in those of
// the children that it has waited for, and its thread's do not.
Amounts Children::read_children_bytes() const {
  const std::string thread = read_again(thread_io_);
  const std::string process = read_again(process_io_);
  const auto difference = [&](std::string_view label) {
    return less(number_after(process, label).value_or(0), number_after(thread, label).value_or(0));
  };
  return {.bytes_read = less(difference("rchar:"), thread.size()), .bytes_written = difference("wchar:")};
}

std::optional<EndedChild> Children::collect() {
  EndedChild child;
  rusage used{};
  child.pid = ::wait4(-1, &child.status, WNOHANG | __WALL, &used);
  are_left_ = child.pid >= 0;
  if (child.pid <= 0) return std::nullopt;
  const Amounts before = std::exchange(children_bytes_, read_children_bytes());
  child.amounts = {.user_microseconds = to_microseconds(used.ru_utime),
                   .system_microseconds = to_microseconds(used.ru_stime),
                   .major_faults = to_count(used.ru_majflt),
                   .bytes_read = less(children_bytes_.bytes_read, before.bytes_read),
                   .bytes_written = less(children_bytes_.bytes_written, before.bytes_written)};
  child.peak_resident_bytes = to_count(used.ru_maxrss) * 1024;
  return child;
}

}  // namespace sluice
