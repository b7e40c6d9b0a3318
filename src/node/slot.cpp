#include "node/slot.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "wire/frames.h"

namespace sluice {

std::vector<std::uint64_t> Slot::numbers_in(const std::string& spool) {
  std::vector<std::uint64_t> numbers;
  for (const std::string& name : list_folder(spool)) {
    if (const auto number = parse_number<std::uint64_t>(name)) numbers.push_back(*number);
  }
  return numbers;
}

Result<> Slot::create() const {
  constexpr std::size_t kStatusBytes = 4096;
  if (::mkdir(folder_.c_str(), 0711) != 0) return fail_errno(folder_);
  TRY_ASSIGN(const Descriptor file, open_file(status(), O_WRONLY | O_CREAT | O_EXCL));
  // Zeros read as an empty status.
  if (!write_all(file.get(), std::string(kStatusBytes, '\0'))) return fail_errno(status());
  return {};
}

void Slot::remove() const {
  for (const std::string& file : {script(), socket(), socket() + ".new", status()}) ::unlink(file.c_str());
  ::rmdir(folder_.c_str());
}

Result<> Slot::write_script(std::string_view text, const pb::Owner& owner) const {
  // Always a new file: the last job's owner may still have the old one open.
  const std::string path = script();
  TRY_ASSIGN(const Descriptor file, open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0500));
  if (write_all(file.get(), text) &&
      (owner.uid() == ::geteuid() || ::fchown(file.get(), owner.uid(), owner.gid()) == 0))
    return {};
  const Failure failure = fail_errno(path);
  remove_script();
  return failure;
}

void Slot::remove_script() const { ::unlink(script().c_str()); }

Result<Descriptor> Slot::open_status() const { return open_file(status(), O_RDWR); }

bool Slot::write_status(int status_file, const pb::RunStatus& status) {
  std::string frame;
  append_frame(frame, status);
  return ::pwrite(status_file, frame.data(), frame.size(), 0) == std::ssize(frame);
}

pb::RunStatus Slot::read_status() const {
  pb::RunStatus last;
  const Result<Descriptor> file = open_status();
  if (!file || !FrameReader{}.receive(file->get(), last)) last.Clear();
  return last;
}

}  // namespace sluice
