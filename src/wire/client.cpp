#include "wire/client.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "base/limits.h"
#include "base/random.h"
#include "base/text.h"
#include "base/time.h"
#include "model/messages.h"
#include "wire/frames.h"
#include "wire/socket.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestPause = 200ms;

// Calls whose answers take as long as something else does.
bool is_long(const pb::Call& call) { return call.has_await_job() || call.list_jobs().has_history(); }

struct Attempt {
  Result<> result;
  bool reached = false;     // The controller took the connection.
  bool repeatable = false;  // It was away, or went away, before any of the answer came.
};

Attempt attempt(const pb::Call& call, const ReplySink& sink, const ClusterFolder& folder) {
  const Result<Descriptor> socket = connect_to(folder.command_socket());
  if (!socket) {
    // `sluice down` removes the socket. One that is there and refuses belongs to a controller that died.
    const bool died = errno == ECONNREFUSED;
    return {.result = no_controller(socket.error()), .repeatable = died};
  }
  if (!is_long(call)) {
    const timeval limit{.tv_sec = controller_patience().count()};
    ::setsockopt(socket->get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  }
  // If this fails, the controller may still have said why.
  send_frame(socket->get(), call);

  FrameReader reader;
  pb::Reply reply;
  for (bool first = true;; first = false) {
    errno = 0;
    if (!reader.receive(socket->get(), reply)) {
      if (errno == EAGAIN) return {.result = refuse(message::kTimedOut), .reached = true};
      return {.result = refuse(message::kNoController), .reached = true, .repeatable = first};
    }
    if (reply.has_problem()) return {.result = Failure{to_error(reply.problem())}, .reached = true};
    const bool more = reply.more();
    if (Result<> taken = sink(reply); !taken || !more) return {.result = std::move(taken), .reached = true};
  }
}

}  // namespace

// How long a controller may be away or silent before a command gives up.
Seconds controller_patience() {
  const auto asked = parse_number<unsigned>(environment_variable("SLUICE_TIMEOUT").value_or(""));
  return std::min(asked ? Seconds{std::max(*asked, 1U)} : 60s, kLongestRetry);
}

Result<> check_size(const pb::Call& call) {
  const std::size_t size = call.ByteSizeLong();
  if (size > kMaxMessageBytes)
    return fail("the request is {} bytes, larger than the limit of {}", size, kMaxMessageBytes);
  return {};
}

Failure no_controller(const Error& cause) {
  return refuse(message::kNoController, format("{}; `sluice up` starts a cluster", cause.message));
}

Result<> call_controller(pb::Call call, const ReplySink& sink, const ClusterFolder& folder) {
  call.set_key(random_number());
  TRY(check_size(call));
  auto deadline = std::chrono::steady_clock::now() + controller_patience();
  bool has_explained = false;
  for (auto pause = 2ms;; pause = std::min(pause * 2, kLongestPause)) {
    Attempt outcome = attempt(call, sink, folder);
    const auto now = std::chrono::steady_clock::now();
    if (outcome.reached) call.set_is_repeat(true);
    if (outcome.reached && call.has_await_job()) deadline = now + controller_patience();
    if (!outcome.repeatable || now >= deadline) return std::move(outcome.result);
    if (pause == kLongestPause && !std::exchange(has_explained, true) && ::isatty(STDERR_FILENO) == 1) {
      write_all(STDERR_FILENO, "Waiting for the controller, which has stopped. `sluice up` starts it again.\n");
    }
    std::this_thread::sleep_for(pause);
  }
}

Result<pb::Reply> call_controller(pb::Call call, const ClusterFolder& folder) {
  pb::Reply reply;
  const auto keep = [&](pb::Reply& part) -> Result<> {
    reply.Swap(&part);
    return {};
  };
  TRY(call_controller(std::move(call), keep, folder));
  return reply;
}

Result<pb::Pong> ping_controller(const ClusterFolder& folder) {
  pb::Call call;
  call.mutable_ping();
  pb::Pong pong;
  const auto keep = [&](pb::Reply& part) -> Result<> {
    pong = part.pong();
    return {};
  };
  TRY(attempt(call, keep, folder).result);
  return pong;
}

}  // namespace sluice
