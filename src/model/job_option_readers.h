// How the rows of the job option table read their values.
#pragma once

#include <optional>
#include <type_traits>

#include "base/memory_text.h"
#include "base/time_text.h"
#include "model/job_options.h"

namespace sluice::reader {

// "Invalid --NAME specification", with what was expected as the hint.
Failure invalid(OptionValue value, std::string_view expected);
Failure unsupported(OptionValue value);

Result<std::uint32_t> to_count(OptionValue value);
Result<bool> to_yes_or_no(OptionValue value);  // An empty value means yes.
Result<std::int64_t> to_time_limit(OptionValue value);
Result<std::uint64_t> to_mebibytes(OptionValue value);
Result<std::int64_t> to_moment(OptionValue value, Time now);

// The part of the options that has the member.
template <class Part, class Member>
Part& part_with(JobOptions& options, Member Part::* /*member*/) {
  if constexpr (std::is_same_v<Part, pb::Request>) return *options.spec.mutable_request();
  if constexpr (std::is_same_v<Part, pb::Owner>) return *options.spec.mutable_owner();
  if constexpr (std::is_same_v<Part, pb::Terms>) return *options.spec.mutable_terms();
  if constexpr (std::is_same_v<Part, pb::Details>) return *options.spec.mutable_details();
  if constexpr (std::is_same_v<Part, pb::JobSpec>) return options.spec;
  if constexpr (std::is_same_v<Part, JobOptions>) return options;
}

// The target is a member of JobOptions, or a message's set_x or mutable_x.
template <auto kTarget, class Value>
Result<> store(JobOptions& options, Result<Value> value) {
  if (!value) return Failure{std::move(value.error())};
  auto& part = part_with(options, kTarget);
  if constexpr (std::is_member_object_pointer_v<decltype(kTarget)>) {
    part.*kTarget = *value;
  } else if constexpr (std::is_same_v<Value, std::string_view>) {
    *(part.*kTarget)() = *value;
  } else {
    (part.*kTarget)(*value);
  }
  return {};
}

template <auto kTarget>
Result<> text(JobOptions& options, OptionValue value) {
  return store<kTarget, std::string_view>(options, value.text);
}

template <auto kTarget>
Result<> stream(JobOptions& options, OptionValue value) {
  return store<kTarget, std::string_view>(options, value.text == "none" ? "/dev/null" : value.text);
}

template <auto kTarget>
Result<> flag(JobOptions& options, OptionValue value) {
  return store<kTarget>(options, to_yes_or_no(value));
}

template <auto kTarget>
Result<> count(JobOptions& options, OptionValue value) {
  return store<kTarget>(options, to_count(value));
}

template <auto kTarget>
Result<> time_limit(JobOptions& options, OptionValue value) {
  return store<kTarget>(options, to_time_limit(value));
}

template <auto kTarget>
Result<> moment(JobOptions& options, OptionValue value) {
  return store<kTarget>(options, to_moment(value, options.now));
}

template <auto kTarget>
Result<> mebibytes(JobOptions& options, OptionValue value) {
  return store<kTarget>(options, to_mebibytes(value));
}

using Reader = Result<>(JobOptions& options, OptionValue value);

Reader exclusive, extra_node_info, mail_type, memory, nice, no_requeue, node_file, nodes, only_none, open_mode,
    oversubscribe, priority, propagate, requeue, sample_interval, signal, wait_all_nodes;

// These are in gres_option_readers.cpp.
Reader cpus_per_gpu, cpus_per_task, gpu_binding, gpu_frequency, gpus, gpus_per_node, gpus_per_socket, gpus_per_task,
    gres, gres_flags, tres_binding, tres_per_task;
// scontrol and --tres-bind name the resource before the value: gres/gpu:4.
std::string_view without_gpu_prefix(std::string_view text);

// These say where tasks run, and are in step_option_readers.cpp.
Reader cpu_binding, cpu_frequency, distribution, hint, memory_binding;

}  // namespace sluice::reader
