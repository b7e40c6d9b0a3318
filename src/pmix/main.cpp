// sluice-pmix: the PMIx server of one node's part of a step. Its supervisor starts it, as the step's user, when a task
// first connects. It leaves when its clients have finished, or when the supervisor closes the link.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "pmix/forwarder.h"
#include "pmix/host.h"
#include "pmix/world.h"
#include "wire/pmix_server.h"

namespace sluice {
namespace {

Result<> serve(RelayLink& supervisor, const std::string& folder) {
  Poller poller;
  std::vector<pb::Relay> early;
  while (supervisor.is_open() && early.empty()) {
    supervisor.watch(poller, [&](const Parcel& parcel) { early.push_back(parcel.message); });
    poller.wait();
  }
  pb::StepPlan plan;
  if (early.empty() || !plan.ParseFromString(early.front().begin().plan())) return {};
  const std::uint32_t part = early.front().begin().part();

  PmixHost host{supervisor, plan, part};
  pmix_server_module_t module = PmixHost::module();
  TRY_ASSIGN(const std::uint16_t port, start_library(module, plan, static_cast<int>(part), folder));
  for (const pb::Relay& message : early) host.take(message);
  for (Forwarder forwarder{kPmixListener, port}; supervisor.is_open(); poller.wait()) {
    if (host.has_finished_rank()) forwarder.stop_accepting();
    if (forwarder.is_done()) break;
    host.watch(poller);
    forwarder.watch(poller);
    supervisor.watch(poller, [&](const Parcel& parcel) { host.take(parcel.message); });
  }
  PMIx_server_finalize();
  return {};
}

}  // namespace
}  // namespace sluice

int main() {
  using namespace sluice;
  RelayLink supervisor{Descriptor{kPmixLink}};
  set_non_blocking(kPmixListener);
  std::string folder = "/tmp/sluice-pmix-XXXXXX";
  const bool has_folder = ::mkdtemp(folder.data()) != nullptr;
  const Result<> served = has_folder ? serve(supervisor, folder) : fail_errno("/tmp");
  if (std::error_code ignored; has_folder) std::filesystem::remove_all(folder, ignored);
  if (!served) supervisor.refuse("the PMIx server cannot start: " + served.error().message);
  // The library's thread may still be running.
  ::_exit(served ? 0 : 1);
}
