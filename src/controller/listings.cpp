#include "controller/listings.h"

#include <sys/socket.h>

#include <algorithm>

#include "model/listed_steps.h"
#include "model/problem.h"
#include "store/history.h"
#include "wire/command.pb.h"

namespace sluice {
namespace {

// Listing this many takes about as long as starting a thread.
constexpr std::size_t kMostJobsOnTheLoop = 200;
constexpr std::size_t kMostStepsOfAJobOnTheLoop = 8;
constexpr std::ptrdiff_t kMostWorkersOfOneUser = 256;

void answer(const std::function<Result<>(const RowSink&)>& work, const std::function<bool(const pb::Reply&)>& send) {
  const Result<> result = work([&](pb::Rows rows) {
    pb::Reply part;
    *part.mutable_rows() = std::move(rows);
    part.set_more(true);
    return send(part);
  });
  pb::Reply last;
  if (!result) *last.mutable_problem() = to_problem(result.error());
  send(last);
}

void answer_on_the_loop(Link& link, const std::function<Result<>(const RowSink&)>& work) {
  answer(work, [&](const pb::Reply& reply) {
    link.queue(reply);
    return true;
  });
  link.close_when_sent();
}

}  // namespace

Listings::~Listings() {
  for (const Worker& worker : workers_) ::shutdown(worker.socket.get(), SHUT_RDWR);
  for (Worker& worker : workers_) worker.thread.join();
}

void Listings::on_a_thread(Link& link, std::uint32_t uid, Work work) {
  if (std::ranges::count(workers_, uid, &Worker::uid) >= kMostWorkersOfOneUser) {
    return answer_on_the_loop(link, [](const RowSink&) -> Result<> {
      return fail("you have {} long listings open already, which is the limit", kMostWorkersOfOneUser);
    });
  }
  const auto worker = workers_.insert(workers_.end(), Worker{uid, link.detach()});
  worker->thread = std::thread{[this, worker, socket = worker->socket.get(), work = std::move(work)]() mutable {
    answer(std::exchange(work, nullptr), [&](const pb::Reply& reply) { return send_frame(socket, reply); });
    loop_.post([this, worker] {
      worker->thread.join();
      workers_.erase(worker);
    });
  }};
}

void Listings::send_queue(Link& link, pb::ListJobs query, ListingContext context, std::vector<JobSnapshot> jobs) {
  if (query.only_steps() && !query.measure()) choose_steps(query, jobs);
  const auto has_many_steps = [](const JobSnapshot& each) { return each.steps->size() > kMostStepsOfAJobOnTheLoop; };
  const bool expands = query.expand_arrays() &&
                       std::ranges::any_of(jobs, [](const JobSnapshot& each) { return each.job->is_task_range(); });
  const bool is_long =
      jobs.size() > kMostJobsOnTheLoop || expands || (query.only_steps() && std::ranges::any_of(jobs, has_many_steps));
  const std::uint32_t uid = context.viewer_uid;
  Work work = [query = std::move(query), context = std::move(context), jobs = std::move(jobs)](
                  const RowSink& sink) mutable { return list_queue(query, context, std::move(jobs), sink); };
  is_long ? on_a_thread(link, uid, std::move(work)) : answer_on_the_loop(link, work);
}

void Listings::send_history(Link& link, pb::ListJobs query, ListingContext context) {
  const std::uint32_t uid = context.viewer_uid;
  on_a_thread(link, uid,
              [this, query = std::move(query), context = std::move(context)](const RowSink& sink) -> Result<> {
                TRY_ASSIGN(Database database, Database::open(store_path_, Database::Access::kRead));
                TRY_ASSIGN(HistoryCursor cursor, HistoryCursor::open(database, query));
                const HistorySource source{std::bind_front(&HistoryCursor::next, &cursor),
                                           std::bind_front(&HistoryCursor::steps, &cursor)};
                return list_history(query, context, source, sink);
              });
}

}  // namespace sluice
