#include "config/companion.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/files.h"

namespace sluice::conf {

Result<> read_companion(const std::string& main_file, std::string_view name, LineSink& sink) {
  const std::string path = path_from(parent_folder(main_file), name);
  struct stat found{};
  if (::lstat(path.c_str(), &found) != 0) return errno == ENOENT || errno == ENOTDIR ? Result<>{} : fail_errno(path);
  // Nobody named this file, and in a shared folder anyone could have put it there.
  struct stat named{};
  if (found.st_uid != 0 && found.st_uid != ::geteuid() &&
      (::lstat(main_file.c_str(), &named) != 0 || found.st_uid != named.st_uid)) {
    return fail("{} belongs to another user (uid {}) than {} does", path, found.st_uid, main_file);
  }
  TRY_ASSIGN(const std::string text, read_file(path, kMaxBytes));
  return read_lines(text, path, sink);
}

}  // namespace sluice::conf
