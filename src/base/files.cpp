#include "base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>

namespace sluice {

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  if (this != &other) {
    close();
    number_ = other.release();
  }
  return *this;
}

void Descriptor::close() {
  if (number_ < 0) return;
  const int earlier_error = errno;
  ::close(release());
  errno = earlier_error;
}

Result<Descriptor> open_file(const std::string& path, int flags, mode_t mode) {
  Descriptor file{::open(path.c_str(), flags | O_CLOEXEC, mode)};
  if (!file) return fail_errno(path);
  return file;
}

Result<std::string> read_all(int descriptor, std::string_view name, std::size_t limit) {
  std::string content;
  std::array<char, 16384> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled by read.
  while (true) {
    const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return fail_errno(name);
    if (count == 0) return content;
    content.append(buffer.data(), static_cast<std::size_t>(count));
    if (content.size() > limit) {
      errno = EFBIG;
      return fail("{} is larger than the limit of {} bytes", name, limit);
    }
  }
}

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  TRY_ASSIGN(const Descriptor file, open_file(path, O_RDONLY));
  return read_all(file.get(), path, limit);
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

Result<> replace_file(const std::string& path, std::string_view content, mode_t mode) {
  const std::string draft = format("{}.{}", path, ::getpid());
  TRY_ASSIGN(const Descriptor file, open_file(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW));
  if (write_all(file.get(), content) && ::fchmod(file.get(), mode) == 0 && ::fdatasync(file.get()) == 0 &&
      std::rename(draft.c_str(), path.c_str()) == 0) {
    return {};
  }
  const Failure failure = fail_errno(path);
  ::unlink(draft.c_str());
  return failure;
}

Result<> make_folders(const std::string& path, mode_t mode) {
  if (::mkdir(path.c_str(), mode) == 0 || errno == EEXIST) return {};
  const std::string parent = parent_folder(path);
  if (errno != ENOENT || parent == path) return fail_errno(path);
  TRY(make_folders(parent, mode));
  if (::mkdir(path.c_str(), mode) == 0 || errno == EEXIST) return {};
  return fail_errno(path);
}

Result<std::string> current_folder() {
  std::array<char, PATH_MAX> buffer{};
  if (::getcwd(buffer.data(), buffer.size()) == nullptr) return fail_errno("cannot find the current folder");
  return buffer.data();
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  DIR* const folder = ::opendir(path.c_str());
  if (folder == nullptr) return names;
  while (const dirent* entry = ::readdir(folder)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  ::closedir(folder);
  return names;
}

Result<std::string> read_link(const std::string& path) {
  std::string target(PATH_MAX, '\0');
  const ssize_t length = ::readlink(path.c_str(), target.data(), target.size());
  if (length < 0) return fail_errno(path);
  target.resize(static_cast<std::size_t>(length));
  return target;
}

std::string parent_folder(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string{path.substr(0, slash == 0 ? 1 : slash)};
}

std::string path_from(std::string_view folder, std::string_view path) {
  if (path.starts_with('/')) return std::string{path};
  return format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", path);
}

}  // namespace sluice
