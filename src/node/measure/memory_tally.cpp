#include "node/measure/memory_tally.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "node/kernel_files.h"

namespace sluice {
namespace {

std::uint64_t own_limit(const pb::Confinement& confinement) {
  return (confinement.has_own_memory() ? confinement.own_memory() : confinement.job_memory()).bytes();
}

}  // namespace

MemoryTally::MemoryTally(const pb::Confinement& confinement)
    : confinement_{confinement}, allowance_{own_limit(confinement)} {}

std::optional<MemoryOverrun> MemoryTally::record(std::uint64_t bytes) {
  const std::string& folder = confinement_.tally_folder();
  held_ = bytes;
  if (!file_) file_ = open_file(path_from(folder, confinement_.run_group()), O_WRONLY | O_CREAT).value_or(Descriptor{});
  // Always of one length, so that a reader never finds it empty.
  if (::lseek(file_.get(), 0, SEEK_SET) == 0) write_all(file_.get(), format("{:020}", bytes));

  std::uint64_t others = 0;
  std::uint64_t largest_other = 0;
  const std::string of_the_job = confinement_.job_group() + '.';
  for (const std::string& name : list_folder(folder)) {
    if (!name.starts_with(of_the_job) || name == confinement_.run_group()) continue;
    const std::uint64_t theirs = parse_number<std::uint64_t>(read_setting(folder, name)).value_or(0);
    others += theirs;
    largest_other = std::max(largest_other, theirs);
  }
  const std::uint64_t job_limit = confinement_.job_memory().bytes();
  allowance_ = std::min(own_limit(confinement_), job_limit - std::min(others, job_limit));

  using enum MemoryOverrun::Limit;
  if (confinement_.has_own_memory() && bytes > own_limit(confinement_))
    return {{kStep, own_limit(confinement_), bytes}};
  if (bytes + others > job_limit && bytes >= largest_other) return {{kJob, job_limit, bytes + others}};
  return std::nullopt;
}

void MemoryTally::remove() {
  if (std::exchange(file_, {})) ::unlink(path_from(confinement_.tally_folder(), confinement_.run_group()).c_str());
}

std::chrono::microseconds MemoryTally::safe_time() const {
  using namespace std::chrono_literals;
  constexpr std::uint64_t kBytesAMicrosecond = 2000;
  const std::chrono::microseconds time{(allowance_ - std::min(held_, allowance_)) / kBytesAMicrosecond};
  return std::clamp<std::chrono::microseconds>(time, 50ms, 1s);
}

}  // namespace sluice
