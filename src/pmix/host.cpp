#include "pmix/host.h"

#include <sys/eventfd.h>

#include <memory>
#include <span>

#include "base/format.h"
#include "pmix/world.h"

namespace sluice {
namespace {

PmixHost* the_host = nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

}  // namespace

PmixHost::PmixHost(RelayLink& supervisor, const pb::StepPlan& plan, std::uint32_t part)
    : supervisor_{supervisor}, plan_{plan}, part_{part}, bell_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)} {
  the_host = this;
  for (std::uint32_t number = 0; const pb::StepPlan::Part& each : plan.parts()) {
    for (const std::uint32_t rank : each.ranks()) part_of_rank_[rank] = number;
    ++number;
  }
}

pmix_server_module_t PmixHost::module() {
  pmix_server_module_t module{};
  module.client_connected = on_connected;
  module.client_finalized = on_finalized;
  module.abort = on_abort;
  module.fence_nb = on_fence;
  module.direct_modex = on_lookup;
  // The library itself removes the files that ranks register for that, but only if the host has this function.
  module.job_control = [](auto... /*request*/) -> pmix_status_t { return PMIX_ERR_NOT_SUPPORTED; };
  return module;
}

// The data must stay until the library says that it has done with it.
void PmixHost::Delivery::make(pmix_status_t status) && {
  auto* const kept = std::make_unique<std::string>(std::move(data)).release();
  callback(
      status, kept->empty() ? nullptr : kept->data(), kept->size(), context,
      [](void* done) { const std::unique_ptr<std::string> owner{static_cast<std::string*>(done)}; }, kept);
}

pmix_status_t PmixHost::post(std::function<void(PmixHost&)> task) {
  const std::scoped_lock lock{the_host->mutex_};
  the_host->posted_.push_back(std::move(task));
  ::eventfd_write(the_host->bell_.get(), 1);
  return PMIX_SUCCESS;
}

void PmixHost::watch(Poller& poller) {
  poller.watch(bell_.get(), POLLIN, [this] {
    eventfd_t rings = 0;
    ::eventfd_read(bell_.get(), &rings);
    std::unique_lock lock{mutex_};
    const auto tasks = std::exchange(posted_, {});
    lock.unlock();
    for (const auto& task : tasks) task(*this);
  });
}

// The rank goes on only once the supervisor can read this, so its exit is never seen first.
pmix_status_t PmixHost::tell(pb::Relay message, pmix_op_cbfunc_t callback, void* context) {
  return post([message = std::move(message), callback, context](PmixHost& host) {
    if (message.has_rank_finished_mpi()) host.has_finished_rank_ = true;
    host.supervisor_.send(message);
    host.supervisor_.flush();
    if (callback != nullptr) callback(PMIX_SUCCESS, context);
  });
}

pmix_status_t PmixHost::on_connected(const pmix_proc_t* client, void* /*object*/, pmix_op_cbfunc_t callback,
                                     void* context) {
  pb::Relay message;
  message.set_rank_began_mpi(client->rank);
  return tell(std::move(message), callback, context);
}

pmix_status_t PmixHost::on_finalized(const pmix_proc_t* client, void* /*object*/, pmix_op_cbfunc_t callback,
                                     void* context) {
  pb::Relay message;
  message.set_rank_finished_mpi(client->rank);
  return tell(std::move(message), callback, context);
}

pmix_status_t PmixHost::on_abort(const pmix_proc_t* client, void* /*object*/, int status, const char* /*text*/,
                                 pmix_proc_t* /*victims*/, std::size_t /*victim_count*/, pmix_op_cbfunc_t callback,
                                 void* context) {
  pb::Relay message;
  message.mutable_abort()->set_rank(client->rank);
  message.mutable_abort()->set_code(status);
  return tell(std::move(message), callback, context);
}

pmix_status_t PmixHost::on_fence(const pmix_proc_t* members, std::size_t member_count, const pmix_info_t* /*options*/,
                                 std::size_t /*option_count*/, char* data, std::size_t size,
                                 pmix_modex_cbfunc_t callback, void* context) {
  std::set<pmix_rank_t> ranks;
  for (const pmix_proc_t& member : std::span{members, member_count}) ranks.insert(member.rank);
  return post([ranks = std::move(ranks), own = Delivery{callback, context, size > 0 ? std::string{data, size} : ""}](
                  PmixHost& host) { host.fence(ranks, own); });
}

pmix_status_t PmixHost::on_lookup(const pmix_proc_t* process, const pmix_info_t* /*options*/,
                                  std::size_t /*option_count*/, pmix_modex_cbfunc_t callback, void* context) {
  if (process->nspace != the_host->plan_.mpi_name()) return PMIX_ERR_NOT_FOUND;
  return post([rank = process->rank, callback, context](PmixHost& host) { host.ask(rank, {callback, context}); });
}

void PmixHost::fence(const std::set<pmix_rank_t>& ranks, Delivery own) {
  std::string group = "PMIx";
  std::set<std::uint32_t> parts;
  const bool is_everyone = ranks.contains(PMIX_RANK_WILDCARD);
  for (const auto& [rank, part] : part_of_rank_) {
    if (!is_everyone && !ranks.contains(rank)) continue;
    parts.insert(part);
    if (!is_everyone) group += format(",{}", rank);
  }
  if (parts.size() <= 1) return std::move(own).make(PMIX_SUCCESS);
  pb::Relay message;
  pb::Gathering& gather = *message.mutable_gather();
  gather.set_group(group);
  gather.set_data(std::exchange(own.data, {}));
  gather.set_part(part_);
  gather.set_parts_in_all(static_cast<std::uint32_t>(parts.size()));
  supervisor_.send(message);
  fences_[group].push_back(std::move(own));
}

void PmixHost::ask(pmix_rank_t rank, Delivery delivery) {
  const auto owner = part_of_rank_.find(rank);
  if (owner == part_of_rank_.end() || owner->second == part_) return std::move(delivery).make(PMIX_ERR_NOT_FOUND);
  pb::Relay message;
  message.set_to_part(owner->second);
  message.mutable_question()->set_rank(rank);
  message.mutable_question()->set_asking_part(part_);
  message.mutable_question()->set_number(++last_question_);
  supervisor_.send(message);
  questions_[last_question_] = std::move(delivery);
}

void PmixHost::answer(const pb::Lookup& question) {
  const pmix_dmodex_response_fn_t respond = [](pmix_status_t status, char* data, std::size_t size, void* context) {
    const std::unique_ptr<pb::Relay> reply{static_cast<pb::Relay*>(context)};
    if (status == PMIX_SUCCESS) reply->mutable_answer()->set_data(data, size);
    tell(std::move(*reply), nullptr, nullptr);
  };
  pb::Relay* const reply = std::make_unique<pb::Relay>(empty_answer_to(question)).release();
  const pmix_proc_t process = process_named(plan_.mpi_name(), question.rank());
  if (const pmix_status_t status = PMIx_server_dmodex_request(&process, respond, reply); status != PMIX_SUCCESS)
    respond(status, nullptr, 0, reply);
}

void PmixHost::take(const pb::Relay& message) {
  if (message.has_question()) answer(message.question());
  if (auto asked =
          message.has_answer() ? questions_.extract(message.answer().number()) : decltype(questions_)::node_type{}) {
    asked.mapped().data = message.answer().data();
    std::move(asked.mapped()).make(message.answer().has_data() ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND);
  }
  const auto waiting = message.has_gathered() ? fences_.find(message.gathered().group()) : fences_.end();
  if (waiting == fences_.end()) return;
  waiting->second.front().data += message.gathered().data();
  if (message.gathered().more()) return;
  std::move(waiting->second.front()).make(PMIX_SUCCESS);
  waiting->second.pop_front();
  if (waiting->second.empty()) fences_.erase(waiting);
}

}  // namespace sluice
