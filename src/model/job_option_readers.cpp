#include "model/job_option_readers.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/resource_limits.h"
#include "base/signals.h"
#include "base/text.h"
#include "model/usage.h"

namespace sluice::reader {
namespace {

constexpr std::int32_t kMostNice = 2'147'483'645;
constexpr std::uint32_t kTopPriority = 4'294'967'293;

struct MailType {
  std::string_view name;
  std::uint32_t events;
};
constexpr auto kMailTypes = std::to_array<MailType>({
    {"ALL", pb::MAIL_BEGIN | pb::MAIL_END | pb::MAIL_FAIL | pb::MAIL_REQUEUE | pb::MAIL_INVALID_DEPEND},
    {"ARRAY_TASKS", pb::MAIL_ARRAY_TASKS},
    {"BEGIN", pb::MAIL_BEGIN},
    {"END", pb::MAIL_END},
    {"FAIL", pb::MAIL_FAIL},
    {"INVALID_DEPEND", pb::MAIL_INVALID_DEPEND},
    {"NONE", 0},
    {"REQUEUE", pb::MAIL_REQUEUE},
    {"STAGE_OUT", 0},  // No job has a burst buffer to stage out.
    {"TIME_LIMIT", pb::MAIL_TIME_LIMIT},
    {"TIME_LIMIT_50", pb::MAIL_TIME_LIMIT_50},
    {"TIME_LIMIT_80", pb::MAIL_TIME_LIMIT_80},
    {"TIME_LIMIT_90", pb::MAIL_TIME_LIMIT_90},
});

std::optional<std::uint32_t> parse_node_count(std::string_view text) {
  const std::int64_t nodes = parse_count(text).value_or(0);
  if (nodes < 1 || nodes > std::numeric_limits<std::int32_t>::max()) return std::nullopt;
  return static_cast<std::uint32_t>(nodes);
}

}  // namespace

Failure invalid(OptionValue value, std::string_view expected) {
  return refuse(format("Invalid --{} specification", value.name), format("'{}' is not {}", value.text, expected));
}

Failure unsupported(OptionValue value) { return unsupported_option(format("{}={}", value.name, value.text)); }

Result<std::uint32_t> to_count(OptionValue value) {
  const auto count = parse_number<std::int32_t>(trim(value.text)).value_or(0);
  if (count > 0) return static_cast<std::uint32_t>(count);
  return refuse(format("Invalid numeric value \"{}\" for --{}.", value.text, value.name),
                "a whole number above 0 is needed");
}

Result<bool> to_yes_or_no(OptionValue value) {
  const std::string word = to_lower(value.text);
  if (word.empty() || word == "yes" || word == "y" || word == "on" || word == "1") return true;
  if (word == "no" || word == "n" || word == "off" || word == "0") return false;
  return invalid(value, "yes or no");
}

Result<std::int64_t> to_time_limit(OptionValue value) {
  const std::optional<Seconds> limit = parse_time_limit(value.text);
  if (!limit) return invalid(value, "a duration such as 90 (minutes), 1:30:00 or 2-12 (days and hours)");
  return (*limit == Seconds{0} ? kUnlimited : *limit).count();
}

Result<std::uint64_t> to_mebibytes(OptionValue value) {
  const std::optional<std::uint64_t> amount = parse_mebibytes(value.text);
  if (!amount) return invalid(value, "a size such as 500M, 4G or 1.5T");
  return *amount;
}

Result<std::int64_t> to_moment(OptionValue value, Time now) {
  const std::optional<Time> time = parse_time(value.text, now);
  if (!time) return invalid(value, "a time such as 16:00, now+2hours, tomorrow or 2030-01-31T09:00");
  return epoch_seconds(*time);
}

Result<> exclusive(JobOptions& options, OptionValue value) {
  const std::string scope = to_lower(value.text);
  if (scope == "user" || scope == "mcs" || scope == "topo") return unsupported(value);
  if (!scope.empty() && scope != "exclusive") return invalid(value, "user, mcs or topo");
  options.spec.mutable_request()->set_exclusive(true);
  options.spec.mutable_request()->clear_oversubscribe();
  return {};
}

Result<> oversubscribe(JobOptions& options, OptionValue value) {
  TRY_ASSIGN(const bool shares, to_yes_or_no(value));
  options.spec.mutable_request()->set_oversubscribe(shares);
  if (shares) options.spec.mutable_request()->set_exclusive(false);
  return {};
}

// SOCKETS[:CORES[:THREADS]], each a least count, a range or * for any.
Result<> extra_node_info(JobOptions& options, OptionValue value) {
  constexpr std::array kSetters{&pb::Request::set_sockets_per_node, &pb::Request::set_cores_per_socket,
                                &pb::Request::set_threads_per_core};
  std::string_view rest = value.text;
  for (const auto setter : kSetters) {
    const auto [level, later_levels] = split_once(rest, ':');
    rest = later_levels;
    if (level.empty() || level == "*") continue;
    TRY_ASSIGN(const std::uint32_t least, to_count({value.name, split_once(level, '-').before}));
    (options.spec.mutable_request()->*setter)(least);
  }
  if (!rest.empty()) return invalid(value, "SOCKETS[:CORES[:THREADS]]");
  return {};
}

// Uses add up, until NONE. As in Slurm, a list is refused only if none of its words is known.
Result<> mail_type(JobOptions& options, OptionValue value) {
  std::uint32_t events = options.spec.terms().mail_events();
  bool understood = value.text.empty();
  for (const std::string_view word : split(value.text)) {
    const auto* const type = std::ranges::find(kMailTypes, to_upper(word), &MailType::name);
    if (type == kMailTypes.end()) {
      options.warnings.push_back(format("--mail-type has no event called {}", word));
      continue;
    }
    understood = true;
    events = type->name == "NONE" ? 0 : events | type->events;
    if (type->name == "NONE") break;
  }
  if (!understood) return invalid(value, "a list of events such as BEGIN, END, FAIL, REQUEUE, TIME_LIMIT or ALL");
  options.spec.mutable_terms()->set_mail_events(events);
  return {};
}

// --mem, --mem-per-cpu and --mem-per-gpu clash only if they come from the same source.
Result<> memory(JobOptions& options, OptionValue value) {
  const bool is_per_gpu = value.name == "mem-per-gpu";
  if (is_per_gpu) value.text = without_gpu_prefix(value.text);
  TRY_ASSIGN(const std::uint64_t amount, to_mebibytes(value));
  pb::Request& request = *options.spec.mutable_request();
  const auto earlier_kind = request.memory_case();
  // Zero means all of a node's memory, whichever option says it.
  if (value.name == "mem" || amount == 0) {
    request.set_memory_per_node(amount);
  } else if (is_per_gpu) {
    request.set_memory_per_gpu(amount);
  } else {
    request.set_memory_per_cpu(amount);
  }
  options.memory_clash =
      options.memory_source == options.source && (options.memory_clash || earlier_kind != request.memory_case());
  options.memory_source = options.source;
  return {};
}

Result<> nice(JobOptions& options, OptionValue value) {
  constexpr std::int32_t kDefault = 100;
  const auto adjustment = value.text.empty()
                              ? kDefault
                              : parse_number<std::int32_t>(value.text.substr(value.text.starts_with('+') ? 1 : 0));
  if (!adjustment || *adjustment < -kMostNice || *adjustment > kMostNice) {
    return fail("Invalid --nice value, out of range (+/- {})", kMostNice);
  }
  options.spec.mutable_terms()->set_nice(*adjustment);
  return {};
}

Result<> requeue(JobOptions& options, OptionValue value) {
  if (equals_ignoring_case(value.text, "expedite")) return unsupported(value);
  return flag<&pb::Terms::set_requeue>(options, value);
}

Result<> no_requeue(JobOptions& options, OptionValue /*value*/) {
  options.spec.mutable_terms()->set_requeue(false);
  return {};
}

// A host list with a slash in it names a file, which the command reads.
Result<> node_file(JobOptions& options, OptionValue value) {
  options.spec.mutable_request()->set_required_nodes(format("{}{}", value.text.contains('/') ? "" : "./", value.text));
  return {};
}

Result<> nodes(JobOptions& options, OptionValue value) {
  if (value.text.contains(',') || value.text.contains(':')) return unsupported(value);
  const auto [low, high] = split_once(value.text, '-');
  const auto least = low.empty() && !high.empty() ? 1 : parse_node_count(low);
  const auto most = value.text.contains('-') ? parse_node_count(high) : least;
  if (!least || !most) {
    return refuse(format("\"{}\" is not a valid node count", value.text), "--nodes takes a count, or a range like 2-4");
  }
  if (*most < *least) return fail("Maximum node count {} is less than minimum node count {}", *most, *least);
  options.spec.mutable_request()->set_min_nodes(*least);
  options.spec.mutable_request()->set_max_nodes(*most);
  return {};
}

// For a feature that we lack: asking for none of it is granted.
Result<> only_none(JobOptions& /*options*/, OptionValue value) {
  if (value.text.empty() || equals_ignoring_case(value.text, "none")) return {};
  return unsupported(value);
}

Result<> open_mode(JobOptions& options, OptionValue value) {
  const std::string initial = to_lower(value.text.substr(0, 1));
  if (initial != "a" && initial != "t") return invalid(value, "append or truncate");
  options.spec.mutable_details()->set_append_output(initial == "a");
  options.variables.emplace_back("SLURM_OPEN_MODE", initial);
  return {};
}

Result<> priority(JobOptions& options, OptionValue value) {
  const auto number = equals_ignoring_case(value.text, "TOP") ? kTopPriority : parse_number<std::uint32_t>(value.text);
  if (value.text.starts_with('-')) return fail("Priority must be >= 0");
  if (!number || *number > kTopPriority) return invalid(value, format("TOP or a number up to {}", kTopPriority));
  options.spec.mutable_terms()->set_fixed_priority(*number);
  return {};
}

Result<> propagate(JobOptions& options, OptionValue value) {
  const std::optional<std::uint32_t> limits = parse_resource_limits(value.text.empty() ? "ALL" : value.text);
  if (!limits) {
    return refuse(format("--propagate={} is not valid.", value.text),
                  "--propagate takes ALL, NONE, or a list of limits such as CORE,MEMLOCK,NOFILE,STACK");
  }
  options.propagated_limits = limits;
  return {};
}

// [B:]SIGNAL[@SECONDS]
Result<> signal(JobOptions& options, OptionValue value) {
  constexpr std::uint16_t kDefaultSeconds = 60;
  const std::size_t colon = value.text.find(':');
  const std::string prefix = colon == std::string_view::npos ? "" : to_upper(value.text.substr(0, colon + 1));
  if (prefix == "R:" || prefix == "RB:" || prefix == "BR:") return unsupported(value);

  const auto [name, lead] = split_once(value.text.substr(prefix.size()), '@');
  const std::optional<int> number = parse_signal(name);
  const auto seconds = value.text.contains('@') ? parse_number<std::uint16_t>(lead) : kDefaultSeconds;
  if (!number || !seconds || (!prefix.empty() && prefix != "B:")) {
    return invalid(value, "[B:]SIGNAL[@SECONDS], such as B:USR1@90, with at most 65535 seconds");
  }
  pb::Warning& warning = *options.spec.mutable_details()->mutable_warning();
  warning.set_signal(static_cast<std::uint32_t>(*number));
  warning.set_seconds_before_end(*seconds);
  warning.set_to_batch_shell(!prefix.empty());
  return {};
}

// task=SECONDS, or the seconds alone. Nothing else is sampled, so the other kinds can only be turned off.
Result<> sample_interval(JobOptions& options, OptionValue value) {
  const std::optional<SampleIntervals> intervals = parse_sample_intervals(value.text);
  if (!intervals)
    return refuse(format("Invalid --acctg-freq specification: {}", value.text), "--acctg-freq takes task=SECONDS");
  if (intervals->asks_for_profiles) return unsupported(value);
  if (intervals->task) options.spec.mutable_details()->set_sample_interval(*intervals->task);
  options.variables.emplace_back("SLURM_ACCTG_FREQ", value.text);
  return {};
}

// Nodes are never given to a job before they are ready, so both values mean the same.
Result<> wait_all_nodes(JobOptions& /*options*/, OptionValue value) {
  if (value.text != "0" && value.text != "1") return invalid(value, "0 or 1");
  return {};
}

}  // namespace sluice::reader
