#include "commands/submitting.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/time_text.h"
#include "commands/host_file.h"

namespace sluice {

std::optional<std::string> value_of_variable(const OptionSpec& option, const char* variable) {
  const std::optional<std::string_view> value = environment_variable(variable);
  if (!value || (option.argument == Argument::kRequired && value->empty())) return std::nullopt;
  if (option.argument == Argument::kRequired) return std::string{*value};
  const std::optional<int> number = parse_number<int>(*value);
  if (value->empty() || equals_ignoring_case(*value, "yes")) return "";
  if (number == 0 || (!number && option.argument == Argument::kNone)) return std::nullopt;
  // A number is the value of an option that can take one, such as --immediate.
  return number && (option.argument == Argument::kNone || number == 1) ? "" : std::string{*value};
}

Result<> settle_and_warn(Console& console, JobOptions& options, bool shows_hints) {
  TRY(settle_host_lists(*options.spec.mutable_request()));
  TRY_ASSIGN(const std::optional<std::string> warning, settle_job_options(options));
  if (options.quiet) return {};
  if (warning) console.complain(format("{}: warning: {}", console.program(), *warning));
  for (const std::string& text : options.warnings) {
    if (shows_hints) console.hint(format("warning: {}", text));
  }
  return {};
}

Result<> describe_origin(pb::Details& details, std::string_view program, Words words) {
  constexpr std::size_t kLongestSubmitLine = kMaxJobOptionBytes / 4;
  TRY_ASSIGN(const std::string folder, current_folder());
  details.set_submit_dir(folder);
  details.set_work_dir(details.work_dir().empty() ? folder : path_from(folder, details.work_dir()));
  details.set_submit_line(
      format("{}{}{}", program, words.empty() ? "" : " ", join(words, " ")).substr(0, kLongestSubmitLine));
  details.set_submit_session(static_cast<std::uint32_t>(::getsid(0)));
  if (utsname system{}; ::uname(&system) == 0) details.set_submit_host(system.nodename);
  return {};
}

void print_estimate(Console& console, const pb::Submitted& job) {
  console.complain(format("{}: Job {} to start at {} using {} processors on nodes {} in partition {}",
                          console.program(), job.id(), format_time(to_time(job.start_time())), job.cpus(), job.nodes(),
                          job.partition()));
}

int report_failure(Console& console, const Error& error, std::string_view lead_in) {
  console.error(error, lead_in);
  return failure_status();
}

int report_failed_test(Console& console, const Error& error) {
  if (!error.preface.empty()) console.error(error.preface);
  if (!error.hint.empty()) console.hint(error.hint);
  console.complain(format("allocation failure: {}", error.message));
  return failure_status();
}

int failure_status(const char* variable) {
  return std::max<int>(parse_number<std::uint8_t>(environment_variable(variable).value_or("")).value_or(1), 1);
}

}  // namespace sluice
