// srun's or salloc's line to the controller. If it is cut, it is made again, and the call goes on where it was.
#pragma once

#include <functional>

#include "base/files.h"
#include "base/poller.h"
#include "wire/command.pb.h"
#include "wire/frames.h"

namespace sluice {

class Attendance {
 public:
  explicit Attendance(pb::Attend call);

  void watch(Poller& poller);

  // What it has heard so far.
  [[nodiscard]] std::uint32_t job() const { return call_.attend().existing().id(); }
  [[nodiscard]] const pb::Submitted& submitted() const { return submitted_; }
  [[nodiscard]] const std::optional<pb::Reason>& job_waits() const { return job_waits_; }
  [[nodiscard]] const std::optional<std::string>& step_waits() const { return step_waits_; }
  [[nodiscard]] const std::optional<pb::Granted>& granted() const { return granted_; }
  [[nodiscard]] const std::optional<pb::JobState>& ended() const { return ended_; }
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }
  [[nodiscard]] bool is_over() const { return ended_ || error_; }

  // Both wait a little for the controller to catch up, so that the next command finds the job as this one left it.
  void await_end();
  void leave();

 private:
  void connect();
  void read();
  void take(pb::Reply& reply);
  void wait_briefly();

  pb::Call call_;
  Descriptor socket_;
  FrameReader reader_;
  std::chrono::milliseconds pause_{2};
  Instant next_attempt_;
  Instant patient_until_;

  pb::Submitted submitted_;
  std::optional<pb::Reason> job_waits_;
  std::optional<std::string> step_waits_;
  std::optional<pb::Granted> granted_;
  std::optional<pb::JobState> ended_;
  std::optional<Error> error_;
};

}  // namespace sluice
