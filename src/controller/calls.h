// What the controller does for each kind of call, and who may make it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "controller/attendants.h"
#include "controller/callers.h"
#include "controller/durable_cluster.h"
#include "controller/listings.h"
#include "controller/measurements.h"
#include "daemon/users.h"

namespace sluice {

using ConfigLoader = std::function<Result<std::shared_ptr<const Config>>()>;

class Calls {
 public:
  Calls(EventLoop& loop, DurableCluster& cluster, Measurements& measurements, Database reader, std::string store_path,
        ConfigLoader load_config);

  void accept(Descriptor socket) { callers_.accept(std::move(socket)); }

  // Answers the calls that were waiting for these endings, or for the cluster to reach a state.
  void announce(const std::vector<Ending>& endings);
  void check_conditions();
  Attendants& attendants() { return attendants_; }

 private:
  struct Request {
    CallId id{};
    Caller caller;
    pb::Call call;
  };
  // A reply goes out when the call's changes are durable. Empty: the handler has arranged for the answer itself.
  using Answer = Result<std::optional<pb::Reply>>;
  struct Rule;
  static const Rule* rule_for(const pb::Call& call);

  void receive(CallId id, const Peer& peer, pb::Call call);
  void dispatch(Request& request, const Rule& rule);
  Caller identify(const Peer& peer);
  void forget_waiter(CallId id);
  Answer answer_when_registered(CallId id, pb::Reply reply);
  void end_registration_grace();
  static std::optional<Receipt> receipt_for(const Request& request, const pb::Reply& reply);

  Result<pb::Reply> admit_job(const Caller& caller, pb::Submit call);
  Answer list_measured(Request& request, ListingContext context, std::vector<JobSnapshot> jobs);

  Answer ping(Request& request);
  Answer submit(Request& request);
  Answer await_job(Request& request);
  Answer attend(Request& request);
  Answer give_back(Request& request);
  Answer find_step(Request& request);
  Answer change_jobs(Request& request);
  Answer list_jobs(Request& request);
  Answer get_script(Request& request);
  Answer get_cluster(Request& request);
  Answer update_nodes(Request& request);
  Answer edit_partition(Request& request);
  Answer get_statistics(Request& request);
  Answer get_config(Request& request);
  Answer reconfigure(Request& request);
  Answer manage_accounts(Request& request);
  Answer stop_jobs(Request& request);

  EventLoop& loop_;
  DurableCluster& cluster_;
  Measurements& measurements_;
  Database reader_;
  ConfigLoader load_config_;
  Time started_ = to_time(wall_clock());
  Users users_;
  Callers callers_;
  Attendants attendants_;
  Listings listings_;

  std::set<std::pair<JobId, CallId>> waiters_;
  std::map<CallId, JobId> awaited_;
  struct Condition {
    bool (*holds)(const Cluster&) = nullptr;
    pb::Reply reply;
  };
  std::map<CallId, Condition> conditions_;
  std::vector<CallId> reconfiguring_;
  Timer registration_grace_;
  bool is_stopping_ = false;
};

}  // namespace sluice
