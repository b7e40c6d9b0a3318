#include "commands/interactive/broadcast.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>

#include "base/random.h"
#include "base/text.h"
#include "commands/interactive/allocation.h"
#include "commands/interactive/signal_queue.h"
#include "commands/interactive/step_plan.h"
#include "commands/interactive/step_root.h"

namespace sluice {
namespace {

// The words after kReceiveWord. A time of -1 is not to be kept.
enum Word : std::uint8_t { kDestination = 1, kSize, kMode, kForce, kAccessTime, kChangeTime, kWordCount };

Result<> copy_input(int file, std::int64_t size, const std::string& path) {
  std::array<char, kStreamChunkBytes> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled by read.
  for (ssize_t count = 0; !take_signal() && (count = ::read(STDIN_FILENO, buffer.data(), buffer.size())) > 0;
       size -= count) {
    if (!write_all(file, {buffer.data(), static_cast<std::size_t>(count)})) return fail_errno(path);
  }
  if (size != 0) return fail("{}: the source has changed, or has not arrived whole", path);
  return {};
}

}  // namespace

Result<> receive_broadcast(Words words) {
  if (words.size() != kWordCount) return unsupported_option("receive");
  const auto number = [&](Word word) { return parse_number<std::int64_t>(words[word]).value_or(-1); };
  const std::string& path = words[kDestination];
  const bool replaces = number(kForce) == 1;
  if (!replaces && ::access(path.c_str(), F_OK) == 0)
    return refuse(format("{}: File exists; --force replaces it", path));

  // So that the draft is removed if the step is stopped.
  TRY(queue_signals({SIGINT, SIGTERM}));
  // Nobody sees a part of the file, and nodes that share the folder do not write over each other.
  const std::string draft = path_from(parent_folder(path), format(".sbcast-{:016x}", random_number()));
  const Result<Descriptor> file = open_file(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return fail_errno(path);
  Result<> result = copy_input(file->get(), number(kSize), path);
  const std::array<timespec, 2> times{{{number(kAccessTime), 0}, {number(kChangeTime), 0}}};
  if (result && (::fchmod(file->get(), static_cast<mode_t>(number(kMode))) != 0 ||
                 (number(kChangeTime) >= 0 && ::futimens(file->get(), times.data()) != 0) ||
                 ::fsync(file->get()) != 0 || std::rename(draft.c_str(), path.c_str()) != 0))
    result = fail_errno(path);
  if (!result) ::unlink(draft.c_str());
  return result;
}

int broadcast(Console& console, const Broadcast& what) {
  const Result<Descriptor> source = open_file(what.source, O_RDONLY | O_NONBLOCK);
  if (!source) return console.error(source.error(), "Can't open ");
  struct stat status{};
  if (::fstat(source->get(), &status) != 0 || !S_ISREG(status.st_mode))
    return console.error(format("{} is not a regular file", what.source));

  pb::Attend call;
  *call.mutable_existing() = what.job;
  pb::StepRequest& asked = *call.add_steps();
  asked.set_is_unlisted(true);
  asked.set_is_launcher(true);
  asked.mutable_step()->set_name("sbcast");
  asked.mutable_step()->set_overlaps(true);
  asked.mutable_request()->set_no_gres(true);
  asked.mutable_request()->set_required_nodes(what.nodes);
  Attendance attendance{std::move(call)};
  if (const auto granted = await_grant(console, attendance, {.job_id = what.job}); !granted) return granted.error();

  pb::StepPlan plan;

  if (what.fan_out) plan.set_fan_out(*what.fan_out);
  pb::StepPlan::Component& component = add_component(plan, attendance.granted()->components(0).step());
  component.set_runs_own_command(true);
  component.set_work_dir("/");
  pb::Environment& environment = *component.mutable_environment();
  environment.set_variables(attendance.granted()->components(0).variables());
  for (const std::string& word : {std::string{"sbcast"}, std::string{kReceiveWord}, what.destination})
    environment.add_arguments(word);
  for (const std::int64_t number :
       std::initializer_list<std::int64_t>{status.st_size, status.st_mode & ACCESSPERMS, what.force ? 1 : 0,
                                           status.st_atime, what.preserve ? status.st_mtime : -1})
    environment.add_arguments(std::to_string(number));

  StepOutput output{task_count(plan), false};
  return StepRoot{console,
                  plan,
                  output,
                  &attendance,
                  {.input = source->get(),
                   .quiet = true,
                   .names_failures = false,
                   .on_interrupt = StepConduct::Interrupt::kQuit,
                   .terminates_gently = true}}
      .run();
}

}  // namespace sluice
