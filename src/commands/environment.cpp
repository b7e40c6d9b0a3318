#include "commands/environment.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/files.h"
#include "base/limits.h"
#include "base/resource_limits.h"
#include "base/text.h"

namespace sluice {
namespace {

// Ordered, so that equal environments are equal bytes and are stored once.
using Variables = std::map<std::string_view, std::string_view>;

void assign(Variables& variables, std::string_view assignment) {
  const auto [name, value] = split_once(assignment, '=');
  if (!name.empty() && assignment.contains('=')) variables.insert_or_assign(name, value);
}

// Splits at commas outside quotes. As in Slurm, the quotes stay in the values.
std::vector<std::string_view> split_export_list(std::string_view list) {
  std::vector<std::string_view> entries;
  std::size_t start = 0;
  for (std::size_t place = 0; place <= list.size(); ++place) {
    if (place == list.size() || list[place] == ',') {
      if (place > start) entries.push_back(list.substr(start, place - start));
      start = place + 1;
    } else if (list[place] == '"' || list[place] == '\'') {
      const std::size_t closing = list.find(list[place], place + 1);
      if (closing != std::string_view::npos) place = closing;
    }
  }
  return entries;
}

// Returns whether the job should also get its owner's login environment.
bool export_variables(std::string_view list, Variables& variables) {
  const std::vector<std::string_view> entries = split_export_list(list);
  const auto has_word = [&](std::string_view word) {
    return std::ranges::any_of(entries, [&](std::string_view entry) { return equals_ignoring_case(entry, word); });
  };
  const bool takes_all = entries.empty() || has_word("ALL");
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    if (takes_all || assignment.starts_with("SLURM_")) assign(variables, assignment);
  }
  // The count that the submitting job was given by default says nothing about the new job.
  if (environment_variable("OMP_NUM_THREADS") == environment_variable("SLUICE_OMP_NUM_THREADS"))
    variables.erase("OMP_NUM_THREADS");
  for (const std::string_view entry : entries) {
    if (entry.contains('=')) {
      assign(variables, entry);
    } else if (const auto value = environment_variable(std::string{entry}.c_str())) {
      variables.insert_or_assign(entry, *value);
    }
  }
  return !takes_all && !has_word("NIL");
}

Result<std::string> read_export_file(const std::string& name) {
  const int descriptor = parse_number<int>(name).value_or(0);
  Result<std::string> content = descriptor > STDERR_FILENO ? read_all(descriptor, name, kMaxEnvironmentBytes)
                                                           : read_file(name, kMaxEnvironmentBytes);
  if (!content) return refuse(format("Could not open user environment file {}", name), "", content.error().message);
  return content;
}

Result<> capture_variables(const JobOptions& options, pb::Environment& environment) {
  Variables variables;
  bool from_login = options.get_user_env;
  if (options.export_list || !options.export_file) {
    from_login |= export_variables(options.export_list ? std::string_view{*options.export_list} : "", variables);
  }
  std::string from_file;
  if (options.export_file) {
    TRY_ASSIGN(from_file, read_export_file(*options.export_file));
    for (const std::string_view entry : split(from_file, {"\0", 1})) assign(variables, entry);
  }
  if (options.export_list) variables.insert_or_assign("SLURM_EXPORT_ENV", *options.export_list);
  const std::string niceness = std::to_string(::getpriority(PRIO_PROCESS, 0));
  variables.insert_or_assign("SLURM_PRIO_PROCESS", niceness);
  if (from_login) variables.insert_or_assign("SLURM_GET_USER_ENV", "1");
  for (const auto& [name, value] : options.variables) variables.insert_or_assign(name, value);

  if (from_login) environment.set_from_login(true);
  std::string& packed = *environment.mutable_variables();
  for (const auto& [name, value] : variables) packed.append(name).append(1, '=').append(value).append(1, '\0');
  return {};
}

void capture_limits(const JobOptions& options, pb::Environment& environment) {
  const std::uint32_t wanted = options.propagated_limits.value_or(all_resource_limits());
  for (std::uint32_t resource = 0; resource < RLIM_NLIMITS; ++resource) {
    rlimit current{};
    if ((wanted >> resource & 1U) == 0 || ::getrlimit(static_cast<int>(resource), &current) != 0) continue;
    pb::Environment::Limit& limit = *environment.add_limits();
    limit.set_resource(resource);
    limit.set_soft(current.rlim_cur);
    if (options.propagated_limits) limit.set_on_request(true);
  }
}

mode_t current_umask() {
  constexpr int kOctal = 8;
  mode_t mask = ::umask(0);
  ::umask(mask);
  const std::string_view chosen = environment_variable("SLURM_UMASK").value_or("");
  std::from_chars(chosen.begin(), chosen.end(), mask, kOctal);
  return mask & ACCESSPERMS;
}

}  // namespace

Result<pb::Environment> capture_environment(const JobOptions& options, std::span<const std::string> arguments) {
  pb::Environment environment;
  TRY(capture_variables(options, environment));
  capture_limits(options, environment);
  environment.set_umask(current_umask());
  for (const std::string& argument : arguments) environment.add_arguments(argument);

  if (const std::size_t size = environment.ByteSizeLong(); size > kMaxEnvironmentBytes) {
    return fail("the job's environment and arguments are {} bytes, larger than the limit of {} bytes", size,
                kMaxEnvironmentBytes);
  }
  return environment;
}

}  // namespace sluice
