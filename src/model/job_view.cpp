#include "model/job_view.h"

#include <algorithm>

#include "base/files.h"
#include "base/format.h"
#include "model/gres_text.h"
#include "model/job_words.h"
#include "model/step.h"
#include "model/usage.h"

namespace sluice {
namespace {

using Kind = Value::Kind;

bool ended_by_itself(const pb::Outcome& outcome) {
  return outcome.kind() == pb::Outcome::EXITED || outcome.kind() == pb::Outcome::NOT_STARTED;
}

template <class Amount>
Amount total(const pb::Step& step, Amount (pb::Share::*amount)() const) {
  Amount sum = 0;
  for (const pb::Share& share : step.shares()) sum += (share.*amount)();
  return sum;
}

bool has_failed(pb::JobState state) {
  return state == pb::JOB_FAILED || state == pb::JOB_TIMEOUT || state == pb::JOB_DEADLINE ||
         state == pb::JOB_OUT_OF_MEMORY;
}

}  // namespace

std::int64_t status_of(const pb::Outcome& outcome) {
  return (outcome.exit_status() * Value::kStatusBase) + outcome.signal();
}

const pb::Details& JobView::details() {
  // Jobs that were submitted alike share their details, and are mostly listed together.
  if (unpacked_from_ != job_->packed_details) {
    unpacked_from_ = job_->packed_details;
    details_.ParseFromString(*unpacked_from_);
  }
  return details_;
}

bool JobView::may_see_secrets() const {
  return context_->viewer_is_administrator || context_->viewer_uid == owner().uid();
}

Value JobView::keep(std::string_view text, Kind kind) {
  if (text.empty()) return {};
  kept_ = text;
  return {.kind = kind, .text = kept_};
}

std::optional<std::uint32_t> JobView::task() const {
  return record().has_array_index() ? record().array_index() : row_.task;
}

std::int64_t JobView::place() const { return (family_id() * kPlacesPerJob) + task().value_or(kPlacesPerJob - 1); }

std::string JobView::range_text() const {
  constexpr std::string_view kEllipsis = "...";
  std::string text = job_->task_range().to_string();
  if (const std::size_t limit = query_->max_indices_bytes(); limit > kEllipsis.size() && text.size() >= limit) {
    // Slurm's limit counts a closing zero byte.
    text.replace(limit - 1 - kEllipsis.size(), std::string::npos, kEllipsis);
  }
  return job_->array_throttle > 0 ? format("{}%{}", text, job_->array_throttle) : text;
}

std::string JobView::step_suffix() const {
  if (!is_step()) return {};
  return step().id().has_step() ? '.' + std::to_string(step().id().step()) : ".batch";
}

Value JobView::label() {
  if (record().has_het()) return keep(job_->label() + step_suffix());
  if (!job_->is_in_array()) return raw_label();
  if (!task()) return keep(format("{}_[{}]", family_id(), range_text()));
  return keep(std::to_string(family_id()) + '_' + std::to_string(*task()) + step_suffix());
}

Value JobView::raw_label() {
  if (is_step()) return keep(std::to_string(record().id()) + step_suffix());
  return {.kind = Kind::kNumber, .number = record().id()};
}

Value JobView::tasks() {
  if (const auto index = task()) return {.kind = Kind::kNumber, .number = *index};
  return job_->is_task_range() ? keep(range_text()) : Value{};
}

std::string_view JobView::partition() const { return row_.partition.empty() ? job_->partition() : row_.partition; }

pb::JobState JobView::state() const {
  pb::JobState state = in_history() ? record().state() : job_->shown_state();
  if (is_step() && (step().has_end_time() || state != pb::JOB_SUSPENDED)) state = step().state();
  if (!truncates()) return state;
  const Time to = to_time(query_->history().to());
  if (has_started() && to_time(start_time()) > to) return pb::JOB_PENDING;
  if (end_time() > to) return has_started() ? pb::JOB_RUNNING : pb::JOB_PENDING;
  return state;
}

Value JobView::state_in_full() {
  const bool is_known = is_step() ? step().has_cancelled_by() : record().has_cancelled_by();
  if (state() != pb::JOB_CANCELLED || !is_known) return keep(state_name(state()));
  return keep(format("{} by {}", state_name(state()), is_step() ? step().cancelled_by() : record().cancelled_by()));
}

void JobView::append_reason(std::string& out) const {
  out += reason_name(reason());
  if (const auto& nodes = row_.snapshot->unavailable_nodes) out.append(", UnavailableNodes:").append(*nodes);
}

Value JobView::reason_in_full() {
  kept_.clear();
  append_reason(kept_);
  return {.kind = Kind::kText, .text = kept_};
}

Value JobView::nodes_or_reason() {
  if (!job_->is_pending() && !has_failed(record().state())) return {.kind = Kind::kHosts, .text = node_list()};
  kept_.clear();
  kept_ += '(';
  append_reason(kept_);
  kept_ += ')';
  return {.kind = Kind::kText, .text = kept_};
}

std::int64_t JobView::status() const {
  // Slurm gives this in place of a signal.
  constexpr std::int64_t kOutOfMemory = 125;
  if (state() == pb::JOB_OUT_OF_MEMORY) return kOutOfMemory;
  // In history, the signal that stopped a job shows on its steps alone.
  if (in_history() && !is_step() && !ended_by_itself(outcome())) return 0;
  return status_of(outcome());
}

std::optional<Time> JobView::end_time() const {
  if (step().has_end_time()) return to_time(step().end_time());
  return job_->has_ended() ? std::optional{to_time(record().end_time())} : std::nullopt;
}

std::optional<Time> JobView::start() const {
  if (has_started()) {
    const pb::HistoryQuery& period = query_->history();
    const Time start = to_time(start_time());
    return truncates() ? std::min(std::max(start, to_time(period.from())), to_time(period.to())) : start;
  }
  if (in_history()) return std::nullopt;
  if (job_->has_ended()) return to_time(record().end_time());
  if (forecast() != nullptr) return std::max(forecast()->start, context_->now);
  if (to_time(terms().begin_time()) > context_->now) return to_time(terms().begin_time());
  return std::nullopt;
}

std::optional<Time> JobView::end() const {
  const Time cut = truncates() ? to_time(query_->history().to()) : kNever;
  if (const std::optional<Time> ended = end_time()) return std::min(*ended, cut);
  if (in_history()) return has_started() && cut <= context_->now ? std::optional{cut} : std::nullopt;
  if (has_started()) return job_->limit_time(context_->now);
  const std::optional<Time> expected = start();
  return expected ? std::optional{std::min(*expected + job_->time_limit(), kNever)} : std::nullopt;
}

Seconds JobView::elapsed() const {
  const Seconds whole =
      is_step() ? std::max(end_time().value_or(context_->now) - to_time(start_time()) - suspended(), Seconds{0})
                : job_->elapsed(context_->now);
  const std::optional<Time> began = truncates() ? start() : std::nullopt;
  if (!began) return whole;
  return std::clamp(end().value_or(context_->now) - *began, Seconds{0}, whole);
}

Seconds JobView::suspended() const {
  if (step().has_end_time()) return Seconds{step().suspended_for()};
  const std::int64_t until = job_->has_ended() ? record().end_time() : epoch_seconds(context_->now);
  const std::int64_t present = run().has_suspended_since() ? until - run().suspended_since() : 0;
  return Seconds{run().suspended_for() + present - step().suspended_for()};
}

Seconds JobView::waited_since(std::int64_t time) const {
  std::int64_t until = job_->has_ended() ? record().end_time() : epoch_seconds(context_->now);
  if (has_started()) until = run().start_time();
  return Seconds{std::max<std::int64_t>(until - time, 0)};
}

std::string_view JobView::node_list() const { return is_step() ? step().node_list() : run().node_list(); }

std::uint32_t JobView::node_count() const {
  return is_step() ? static_cast<std::uint32_t>(step().shares_size()) : job_->node_count();
}

std::string_view JobView::batch_host() const {
  return run().shares().empty() ? std::string_view{} : run().shares(0).node();
}

std::uint32_t JobView::cpu_count() const { return is_step() ? total(step(), &pb::Share::cpus) : job_->cpu_count(); }

std::uint32_t JobView::task_count() const {
  if (is_step()) return sluice::task_count(step());
  return request().has_tasks() ? request().tasks() : node_count() * std::max(request().tasks_per_node(), 1U);
}

Value JobView::resources(std::uint32_t cpus, std::uint64_t memory, std::uint32_t nodes, std::string_view gres) {
  const std::string others = format("{},node={}", memory > 0 ? format(",mem={}M", memory) : "", nodes);
  const std::string billing = is_step() ? "" : format("billing={}", cpus);
  // sacct has them in the order of their names.
  return keep(in_history() ? format("{}{}cpu={}{}{}", billing, is_step() ? "" : ",", cpus, gres, others)
                           : format("cpu={}{}{}{}{}", cpus, others, is_step() ? "" : ",", billing, gres),
              Kind::kResources);
}

Value JobView::requested_resources() {
  return resources(request().least_cpus(), request().least_memory(), request().least_nodes(), gres_tres(request()));
}

Value JobView::allocated_resources() {
  if (!has_started()) return {};
  return resources(cpu_count(), is_step() ? total(step(), &pb::Share::memory) : job_->memory(), node_count(),
                   gres_tres(is_step() ? step().shares() : run().shares(), request().tracked_gres()));
}

const pb::Usage* JobView::usage() {
  if (!query_->history().steps() && !query_->measure()) return nullptr;
  const pb::Usage* own = outcome().has_usage() ? &outcome().usage() : nullptr;
  if (is_step()) return step().has_end_time() || query_->measure() ? own : nullptr;

  if (!job_->has_script()) own = nullptr;
  if (!run().steps_outcome().has_usage()) return own;
  if (!std::exchange(usage_is_summed_, true)) {
    summed_usage_ = run().steps_outcome().usage();
    if (own != nullptr) add_usage(summed_usage_, *own);
  }
  return &summed_usage_;
}

const std::string& JobView::as_given(Stream stream) {
  if (stream == Stream::kInput) return details().input();
  return stream == Stream::kOutput ? details().output() : details().error();
}

Value JobView::path(Stream stream) {
  if (!job_->is_batch() || (stream == Stream::kError && as_given(stream).empty())) return {};
  std::optional<Job> one_task;
  if (row_.task) one_task.emplace(*job_).record.set_array_index(*row_.task);
  const StreamPaths paths = stream_paths(one_task ? *one_task : *job_, details());
  if (stream == Stream::kInput) return keep(paths.input);
  return keep(stream == Stream::kOutput ? paths.output : paths.error);
}

Value JobView::pattern(Stream stream) {
  if (query_->expand_patterns() || !job_->is_batch() || !as_given(stream).contains('%')) return path(stream);
  return keep(path_from(details().work_dir(), as_given(stream)));
}

}  // namespace sluice
