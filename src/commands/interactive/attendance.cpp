#include "commands/interactive/attendance.h"

#include <sys/socket.h>

#include <cerrno>

#include "base/limits.h"
#include "base/random.h"
#include "base/text.h"
#include "model/messages.h"
#include "model/problem.h"
#include "wire/client.h"
#include "wire/socket.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestPause = 500ms;
constexpr auto kLongestCatchingUp = 2s;

}  // namespace

Attendance::Attendance(pb::Attend call) : patient_until_{wall_clock() + controller_patience()} {
  // A script must not fail because the controller is away. Its job's time limit bounds the wait.
  if (call.has_existing() && environment_variable("SLURMD_NODENAME")) patient_until_ = kNever;
  call.set_step_key(random_number() | 1U);
  call_.set_key(random_number());
  *call_.mutable_attend() = std::move(call);
  if (const Result<> fits = check_size(call_); !fits) error_ = fits.error();
}

void Attendance::connect() {
  const Instant now = wall_clock();
  next_attempt_ = now + pause_;
  pause_ = std::min<std::chrono::milliseconds>(2 * pause_, kLongestPause);
  Result<Descriptor> socket = connect_to(ClusterFolder::find().command_socket());
  if (!socket) {
    const bool may_return = errno == ECONNREFUSED || patient_until_ >= kNever;
    if (!may_return || now >= patient_until_) error_ = no_controller(socket.error()).error();
    return;
  }
  socket_ = std::move(*socket);
  reader_ = {};
  // If this fails, the controller may still have said why.
  send_frame(socket_.get(), call_);
  call_.set_is_repeat(call_.attend().has_submit());
}

void Attendance::take(pb::Reply& reply) {
  patient_until_ = kNever;
  pause_ = 2ms;
  if (reply.has_problem()) error_ = to_error(reply.problem());
  if (reply.has_submitted()) {
    submitted_ = reply.submitted();
    call_.mutable_attend()->mutable_existing()->set_id(submitted_.id());
    call_.clear_is_repeat();
  }
  const pb::News& news = reply.news();
  if (news.has_job_waits()) job_waits_ = news.job_waits();
  if (news.has_step_waits()) step_waits_ = news.step_waits();
  if (news.has_ended()) ended_ = news.ended();
  if (!news.has_granted() || granted_) return;
  granted_ = std::move(*reply.mutable_news()->mutable_granted());
  call_.mutable_attend()->set_had_steps(!call_.attend().steps().empty());
}

void Attendance::read() {
  if (reader_.fill(socket_.get()) == FrameReader::Status::kClosed) return socket_.close();
  while (true) {
    const auto frame = reader_.next();
    if (frame && !*frame) return;
    pb::Reply reply;
    if (!frame || !parse_frame(**frame, reply)) {
      error_ = frame ? Error{"the controller's answer is malformed"} : frame.error();
      return;
    }
    take(reply);
  }
}

void Attendance::watch(Poller& poller) {
  if (is_over()) return;
  if (!socket_ && wall_clock() >= next_attempt_) connect();
  if (socket_) return poller.watch(socket_.get(), POLLIN, [this] { read(); });
  poller.wake_at(error_ ? Instant{} : next_attempt_);
}

void Attendance::wait_briefly() {
  const Instant deadline = wall_clock() + kLongestCatchingUp;
  for (Poller poller; socket_ && !is_over() && wall_clock() < deadline; poller.wait()) {
    poller.wake_at(deadline);
    watch(poller);
  }
  socket_.close();
}

void Attendance::await_end() { wait_briefly(); }

void Attendance::leave() {
  if (socket_) ::shutdown(socket_.get(), SHUT_WR);
  wait_briefly();
}

}  // namespace sluice
