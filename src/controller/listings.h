// Answers squeue and sacct. A long listing gets a thread, so that neither its length nor a slow reader holds up the
// loop.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <string>
#include <thread>

#include "daemon/event_loop.h"
#include "daemon/link.h"
#include "model/job_listing.h"

namespace sluice {

class Listings {
 public:
  Listings(EventLoop& loop, std::string store_path) : loop_{loop}, store_path_{std::move(store_path)} {}
  Listings(const Listings&) = delete;
  Listings& operator=(const Listings&) = delete;
  ~Listings();

  // Each answers on the link, and closes it.
  void send_queue(Link& link, pb::ListJobs query, ListingContext context, std::vector<JobSnapshot> jobs);
  void send_history(Link& link, pb::ListJobs query, ListingContext context);

  [[nodiscard]] std::size_t thread_count() const { return workers_.size(); }

 private:
  using Work = std::function<Result<>(const RowSink&)>;
  struct Worker {
    std::uint32_t uid = 0;
    Descriptor socket;
    std::thread thread;
  };

  void on_a_thread(Link& link, std::uint32_t uid, Work work);

  EventLoop& loop_;
  std::string store_path_;
  std::list<Worker> workers_;
};

}  // namespace sluice
