// File descriptors and whole files.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace sluice {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_{number} {}
  Descriptor(Descriptor&& other) noexcept : number_{other.release()} {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  int release() { return std::exchange(number_, -1); }
  void close();

 private:
  int number_ = -1;
};

// open(2), always with O_CLOEXEC. The error is "PATH: cause".
Result<Descriptor> open_file(const std::string& path, int flags, mode_t mode = 0600);

// Reads to the end. Input longer than the limit is refused as soon as it passes it; `name` is for the message.
Result<std::string> read_all(int descriptor, std::string_view name, std::size_t limit);
Result<std::string> read_file(const std::string& path, std::size_t limit);

// False, with errno set, if not all of it could be written.
bool write_all(int descriptor, std::string_view bytes);

// A reader sees the old content or the new, never a part. The mode is not subject to the umask.
Result<> replace_file(const std::string& path, std::string_view content, mode_t mode);

// Makes the folder and any missing parents, subject to the umask.
Result<> make_folders(const std::string& path, mode_t mode = 0777);

Result<std::string> current_folder();

// The names in a folder, without . and .., in no order. Empty if it cannot be read.
std::vector<std::string> list_folder(const std::string& path);

Result<std::string> read_link(const std::string& path);

// All of a path before its last slash: "." if it has none.
std::string parent_folder(std::string_view path);

// The path itself if it is absolute, else the path below the folder.
std::string path_from(std::string_view folder, std::string_view path);

}  // namespace sluice
