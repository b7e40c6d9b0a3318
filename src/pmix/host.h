// Our side of OpenPMIx's server: what the library cannot do within one node goes into the step's tree.
#pragma once

#include <pmix_server.h>

#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "wire/relay_link.h"

namespace sluice {

// There is one, since the library's callbacks carry no context.
class PmixHost {
 public:
  // The link and the plan must outlive this.
  PmixHost(RelayLink& supervisor, const pb::StepPlan& plan, std::uint32_t part);

  static pmix_server_module_t module();

  void take(const pb::Relay& message);
  // The library calls on a thread of its own. All that it asks is done here, on ours.
  void watch(Poller& poller);
  [[nodiscard]] bool has_finished_rank() const { return has_finished_rank_; }

 private:
  struct Delivery {
    pmix_modex_cbfunc_t callback = nullptr;
    void* context = nullptr;
    std::string data;

    void make(pmix_status_t status) &&;
  };

  static pmix_status_t post(std::function<void(PmixHost&)> task);
  static pmix_status_t tell(pb::Relay message, pmix_op_cbfunc_t callback, void* context);

  static pmix_status_t on_connected(const pmix_proc_t* client, void* object, pmix_op_cbfunc_t callback, void* context);
  static pmix_status_t on_finalized(const pmix_proc_t* client, void* object, pmix_op_cbfunc_t callback, void* context);
  static pmix_status_t on_abort(const pmix_proc_t* client, void* object, int status, const char* text,
                                pmix_proc_t* victims, std::size_t victim_count, pmix_op_cbfunc_t callback,
                                void* context);
  static pmix_status_t on_fence(const pmix_proc_t* members, std::size_t member_count, const pmix_info_t* options,
                                std::size_t option_count, char* data, std::size_t size, pmix_modex_cbfunc_t callback,
                                void* context);
  static pmix_status_t on_lookup(const pmix_proc_t* process, const pmix_info_t* options, std::size_t option_count,
                                 pmix_modex_cbfunc_t callback, void* context);

  void fence(const std::set<pmix_rank_t>& ranks, Delivery own);
  void ask(pmix_rank_t rank, Delivery delivery);
  void answer(const pb::Lookup& question);

  RelayLink& supervisor_;
  const pb::StepPlan& plan_;
  std::uint32_t part_;
  std::map<pmix_rank_t, std::uint32_t> part_of_rank_;
  std::map<std::string, std::deque<Delivery>> fences_;  // By group, the oldest first.
  std::map<std::uint32_t, Delivery> questions_;
  std::uint32_t last_question_ = 0;
  bool has_finished_rank_ = false;

  std::mutex mutex_;
  std::vector<std::function<void(PmixHost&)>> posted_;
  Descriptor bell_;
};

}  // namespace sluice
