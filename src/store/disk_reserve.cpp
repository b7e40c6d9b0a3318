#include "store/disk_reserve.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/files.h"
#include "base/limits.h"

namespace sluice {

DiskReserve::DiskReserve(std::string folder) : folder_{std::move(folder)}, path_{path_from(folder_, "reserve")} {
  give_up();
}

bool DiskReserve::take(std::uint64_t bytes) {
  const Result<Descriptor> file = open_file(path_, O_WRONLY | O_CREAT);
  if (file && (errno = ::posix_fallocate(file->get(), 0, static_cast<off_t>(bytes))) == 0) return true;
  const int error = errno;
  ::unlink(path_.c_str());
  errno = error;
  return false;
}

Result<> DiskReserve::check_room(std::size_t bytes) {
  struct statvfs disk{};
  if (::statvfs(folder_.c_str(), &disk) != 0) return fail_errno(folder_);
  // A file system with no fixed size reports no blocks.
  if (disk.f_blocks == 0) return {};
  const std::uint64_t reserve = std::min<std::uint64_t>(16 * kMebibyte, disk.f_blocks * disk.f_frsize / 16);
  const std::uint64_t margin = reserve / 4;
  const std::uint64_t available = disk.f_bavail * disk.f_frsize;

  const std::scoped_lock lock{mutex_};
  errno = ENOSPC;
  // New work is stored twice for a while: in the log and in the file.
  const std::uint64_t needed = margin + 2 * bytes;
  if (is_held_ ? available >= needed : available >= reserve + margin + needed && (is_held_ = take(reserve))) return {};
  const Failure failure = fail_errno(format("the controller cannot store new jobs in {}", folder_));
  if (available < margin && std::exchange(is_held_, false)) ::unlink(path_.c_str());
  return failure;
}

void DiskReserve::give_up() {
  const std::scoped_lock lock{mutex_};
  is_held_ = false;
  ::unlink(path_.c_str());
}

}  // namespace sluice
