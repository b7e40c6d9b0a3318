// The job on one row of a listing, as the listing's reader is to see it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/job.h"
#include "model/job_listing.h"
#include "model/step.pb.h"
#include "model/value.h"

namespace sluice {

// A job, or a part of it.
struct ListedRow {
  const JobSnapshot* snapshot = nullptr;
  std::optional<std::uint32_t> task;  // One of a range of tasks.
  std::string_view partition;         // One of several that it waits in.
  const pb::Step* step = nullptr;
};

// As a Value::Kind::kStatus has it.
std::int64_t status_of(const pb::Outcome& outcome);

class JobView {
 public:
  // Both must outlive the view, which is made once and moved from row to row.
  JobView(const pb::ListJobs& query, const ListingContext& context) : query_{&query}, context_{&context} {}
  void move_to(const ListedRow& row) {
    row_ = row;
    job_ = row.snapshot->job.get();
    usage_is_summed_ = false;
  }

  [[nodiscard]] const Job& job() const { return *job_; }
  [[nodiscard]] const pb::JobRecord& record() const { return job_->record; }
  [[nodiscard]] const pb::Terms& terms() const { return record().terms(); }
  [[nodiscard]] const pb::Run& run() const { return record().run(); }
  [[nodiscard]] const pb::Request& request() const { return *job_->request; }
  [[nodiscard]] const pb::Owner& owner() const { return *job_->owner; }
  [[nodiscard]] const JobSnapshot::Forecast* forecast() const { return row_.snapshot->forecast.get(); }
  // Empty on a job's own row.
  [[nodiscard]] const pb::Step& step() const { return is_step() ? *row_.step : pb::Step::default_instance(); }
  [[nodiscard]] const pb::Outcome& outcome() const { return is_step() ? step().outcome() : run().outcome(); }
  const pb::Details& details();  // Unpacked on first use.

  [[nodiscard]] const pb::ListJobs& query() const { return *query_; }
  [[nodiscard]] const ListingContext& context() const { return *context_; }
  [[nodiscard]] bool in_history() const { return query_->has_history(); }
  [[nodiscard]] bool is_step() const { return row_.step != nullptr; }
  [[nodiscard]] bool has_started() const { return record().has_run(); }
  [[nodiscard]] bool may_see_secrets() const;

  // Gives a value to text that was made for it. It lasts until the next call. Empty text is absent.
  Value keep(std::string_view text, Value::Kind kind = Value::Kind::kText);

  [[nodiscard]] std::uint32_t family_id() const { return raw(job_->submission_id()); }
  [[nodiscard]] std::optional<std::uint32_t> task() const;
  // Orders jobs by id, and the tasks of an array by index, with those that are still a range last.
  [[nodiscard]] std::int64_t place() const;
  static constexpr std::int64_t kPlacesPerJob = std::int64_t{1} << 24;
  Value label();      // 12, 12+1, 12_[4-9%2], 12.0 or 12_3.batch.
  Value raw_label();  // The same with the own id of a task or a component.
  Value tasks();      // 3 or 4-9%2.

  [[nodiscard]] std::string_view partition() const;
  [[nodiscard]] pb::JobState state() const;
  [[nodiscard]] pb::Reason reason() const { return row_.snapshot->reason; }
  Value state_in_full();                       // CANCELLED by 1000.
  void append_reason(std::string& out) const;  // ReqNodeNotAvail, UnavailableNodes:n03.
  Value reason_in_full();
  Value nodes_or_reason();
  [[nodiscard]] std::int64_t status() const;

  // The queue gives the expected times of what has yet to happen. History does not, and may truncate.
  [[nodiscard]] std::optional<Time> start() const;
  [[nodiscard]] std::optional<Time> end() const;
  [[nodiscard]] Seconds elapsed() const;
  [[nodiscard]] Seconds suspended() const;
  // How long it waited to start, counted from the given time.
  [[nodiscard]] Seconds waited_since(std::int64_t time) const;

  [[nodiscard]] std::string_view node_list() const;
  [[nodiscard]] std::string_view batch_host() const;
  [[nodiscard]] std::uint32_t node_count() const;
  [[nodiscard]] std::uint32_t cpu_count() const;
  [[nodiscard]] std::uint32_t task_count() const;
  Value requested_resources();
  Value allocated_resources();

  // A job's is that of the steps that have ended. Null if there is none yet, and in a history without steps.
  const pb::Usage* usage();

  // Each stream's absolute path. It is absent for an error stream that follows the output.
  enum class Stream : std::uint8_t { kInput, kOutput, kError };
  Value path(Stream stream);
  Value pattern(Stream stream);

 private:
  [[nodiscard]] std::string range_text() const;
  [[nodiscard]] std::string step_suffix() const;
  [[nodiscard]] std::int64_t start_time() const { return is_step() ? step().start_time() : run().start_time(); }
  [[nodiscard]] std::optional<Time> end_time() const;
  [[nodiscard]] bool truncates() const { return query_->history().truncate(); }
  const std::string& as_given(Stream stream);
  Value resources(std::uint32_t cpus, std::uint64_t memory, std::uint32_t nodes, std::string_view gres);

  const pb::ListJobs* query_;
  const ListingContext* context_;
  ListedRow row_;
  const Job* job_ = nullptr;
  std::shared_ptr<const std::string> unpacked_from_;
  pb::Details details_;
  pb::Usage summed_usage_;
  bool usage_is_summed_ = false;
  std::string kept_;
};

}  // namespace sluice
