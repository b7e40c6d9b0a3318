// The options for GPUs and other generic resources.
#include <algorithm>

#include "base/text.h"
#include "model/gpu_binding.h"
#include "model/gres.h"
#include "model/job_option_readers.h"
#include "model/messages.h"

namespace sluice::reader {
namespace {

using pb::GresRequest;
using Entries = std::vector<GresRequest>;

Result<Entries> parse_list(std::string_view text, GresRequest::Per per, std::string_view prefix = {}) {
  Entries entries;
  for (const std::string_view item : split(text)) {
    const bool is_whole = item.starts_with("gres/") || item.starts_with("gres:");
    TRY_ASSIGN(entries.emplace_back(), parse_gres(format("{}{}", is_whole ? "" : prefix, item), per));
    if (entries.size() > kMostGresKinds) return refuse(message::kBadGres, format("at most {} kinds", kMostGresKinds));
  }
  return entries;
}

// An option's list replaces what the option said before, and what another said of the same resources.
void replace(JobOptions& options, GresRequest::Per per, const Entries& entries, auto is_options_own) {
  pb::Request& request = *options.spec.mutable_request();
  const auto is_replaced = [&](const GresRequest& old) {
    return old.per() == per &&
           (is_options_own(old) || std::ranges::find(entries, old.name(), &GresRequest::name) != entries.end());
  };
  auto& known = *request.mutable_gres();
  known.erase(std::remove_if(known.begin(), known.end(), is_replaced), known.end());
  for (const GresRequest& entry : entries) restate_gres(request, entry);
}

// [TYPE:]COUNT,...
Result<> gpu_list(JobOptions& options, OptionValue value, GresRequest::Per per) {
  TRY_ASSIGN(const Entries entries, parse_list(value.text, per, "gpu:"));
  replace(options, per, entries, [](const GresRequest& old) { return old.name() == kGpu; });
  return {};
}

// --cpus-per-task and --cpus-per-gpu clash only if they come from the same source, and not from the environment, where
// a job may have left them.
void note_cpus(JobOptions& options, bool has_other_kind) {
  const bool is_same_source = options.cpus_source == options.source && options.source != OptionSource::kEnvironment;
  options.cpus_clash = is_same_source && (options.cpus_clash || has_other_kind);
  options.cpus_source = options.source;
}

// verbose, or [graphics=|memory=]FREQUENCY
bool is_gpu_frequency(std::string_view item) {
  if (item == "verbose") return true;
  if (item.starts_with("graphics=") || item.starts_with("memory=")) item = split_once(item, '=').after;
  return item == "low" || item == "medium" || item == "high" || item == "highm1" ||
         parse_number<std::uint32_t>(item).has_value();
}

}  // namespace

Result<> gres(JobOptions& options, OptionValue value) {
  if (value.text == "help" || value.text == "list") {
    options.lists_gres = true;
  } else if (equals_ignoring_case(value.text, "none")) {
    options.spec.mutable_request()->clear_gres();
    options.spec.mutable_request()->set_no_gres(true);
  } else {
    TRY_ASSIGN(const Entries entries, parse_list(value.text, GresRequest::NODE));
    replace(options, GresRequest::NODE, entries,
            [&](const GresRequest& old) { return old.name() != kGpu || !options.has_gpus_per_node; });
  }
  return {};
}

Result<> gpus(JobOptions& options, OptionValue value) { return gpu_list(options, value, GresRequest::JOB); }

Result<> gpus_per_node(JobOptions& options, OptionValue value) {
  options.has_gpus_per_node = true;
  options.variables.emplace_back("SLURM_GPUS_PER_NODE", value.text);
  return gpu_list(options, value, GresRequest::NODE);
}

Result<> gpus_per_socket(JobOptions& options, OptionValue value) {
  return gpu_list(options, value, GresRequest::SOCKET);
}

Result<> gpus_per_task(JobOptions& options, OptionValue value) { return gpu_list(options, value, GresRequest::TASK); }

Result<> cpus_per_task(JobOptions& options, OptionValue value) {
  TRY(count<&pb::Request::set_cpus_per_task>(options, value));
  note_cpus(options, options.spec.request().has_cpus_per_gpu());
  options.spec.mutable_request()->clear_cpus_per_gpu();
  return {};
}

Result<> cpus_per_gpu(JobOptions& options, OptionValue value) {
  TRY(count<&pb::Request::set_cpus_per_gpu>(options, {value.name, without_gpu_prefix(value.text)}));
  note_cpus(options, options.spec.request().has_cpus_per_task());
  options.spec.mutable_request()->clear_cpus_per_task();
  return {};
}

// cpu=4,gres/gpu:a100=1
Result<> tres_per_task(JobOptions& options, OptionValue value) {
  Entries entries;
  for (const std::string_view item : split(value.text)) {
    if (item.starts_with("cpu=") || item.starts_with("cpu:")) {
      TRY(cpus_per_task(options, {value.name, item.substr(std::string_view{"cpu="}.size())}));
    } else if (item.starts_with("gres/") || item.starts_with("gres:")) {
      TRY_ASSIGN(entries.emplace_back(), parse_gres(item, GresRequest::TASK));
    } else {
      return unsupported(value);
    }
  }
  replace(options, GresRequest::TASK, entries, [](const GresRequest& old) { return old.name() != kGpu; });
  return {};
}

Result<> gres_flags(JobOptions& options, OptionValue value) {
  for (const std::string_view flag : split(value.text)) {
    const std::string word = to_lower(flag);
    if (word == "enforce-binding" || word == "disable-binding") {
      options.spec.mutable_request()->set_cores_near_gres(word == "enforce-binding");
    } else if (word.ends_with("-per-sharing")) {
      return unsupported({value.name, flag});
    } else if (word != "allow-task-sharing") {  // The tasks of a step can always open each other's GPUs.
      return invalid(value, "enforce-binding, disable-binding or allow-task-sharing");
    }
  }
  return {};
}

Result<> gpu_binding(JobOptions& options, OptionValue value) {
  const std::string text = to_lower(value.text);
  if (!parse_gpu_binding(text)) {
    return refuse(format("Invalid --gpu-bind argument: gres/gpu:{}", value.text),
                  "--gpu-bind takes closest, none, single:TASKS, per_task:GPUS, map_gpu:LIST or mask_gpu:LIST, perhaps "
                  "after \"verbose,\"");
  }
  options.binding.set_gpus(text);
  options.spec.mutable_details()->set_gpu_binding(text);
  return {};
}

Result<> gpu_frequency(JobOptions& options, OptionValue value) {
  const std::string text = to_lower(value.text);
  const std::vector<std::string_view> items = split(text);
  if (items.empty() || !std::ranges::all_of(items, is_gpu_frequency)) {
    return refuse(format("Invalid --gpu-freq argument: gpu:{}", value.text),
                  "--gpu-freq takes low, medium, high, highm1 or megahertz, as in high,memory=877,verbose");
  }
  options.variables.emplace_back("SLURM_GPU_FREQ", value.text);
  options.warnings.emplace_back("--gpu-freq has no effect: the GPUs keep their clocks");
  return {};
}

Result<> tres_binding(JobOptions& options, OptionValue value) {
  const std::string_view binding = without_gpu_prefix(value.text);
  if (binding == value.text || binding.contains('+')) return unsupported(value);
  return gpu_binding(options, {value.name, binding});
}

std::string_view without_gpu_prefix(std::string_view text) {
  for (const std::string_view prefix : {"gres/gpu:", "gres/gpu=", "gres:gpu:", "gpu:"}) {
    if (text.starts_with(prefix)) return text.substr(prefix.size());
  }
  return text;
}

}  // namespace sluice::reader
