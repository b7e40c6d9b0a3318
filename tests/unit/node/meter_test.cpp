#include "node/measure/meter.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "base/process.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;

// A child that connects to this process over loopback, and then waits for an answer that never comes.
class WaitingChild : public testing::Test {
 protected:
  void SetUp() override {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t length = sizeof address;
    ASSERT_EQ(::bind(listener_.get(), generic, length), 0);
    ASSERT_EQ(::listen(listener_.get(), 1), 0);
    ASSERT_EQ(::getsockname(listener_.get(), generic, &length), 0);
    port = ntohs(address.sin_port);
    if ((child = ::fork()) == 0) {
      ::close_range(0, ~0U, 0);
      const int socket = ::socket(AF_INET, SOCK_STREAM, 0);
      char answer = 0;
      ::_exit(::connect(socket, generic, length) != 0 || !write_all(socket, "ask") || ::read(socket, &answer, 1) < 0);
    }
    connection_ = Descriptor{::accept(listener_.get(), nullptr, nullptr)};
    char letter = 0;
    ASSERT_EQ(::read(connection_.get(), &letter, 1), 1);
    while (read_process(child).value().state != 'S') ::usleep(1000);
    meter.add_task(child, 7);
  }

  EndedChild end_child() {
    ::kill(child, SIGKILL);
    await_exit(child, 1min);
    return children.collect().value();
  }

  Children children;
  Meter meter;
  pid_t child = 0;
  std::uint16_t port = 0;

 private:
  Descriptor listener_{::socket(AF_INET, SOCK_STREAM, 0)};
  Descriptor connection_;
};

TEST_F(WaitingChild, EachSampleCountsForTheServiceThatItWaitsFor) {
  for (const auto duration : {1s, 2s})
    meter.add_sample({.processes = descendants_among(likely_descendants()), .duration = duration});
  end_child();
  const pb::Usage usage = meter.usage("n1");
  ASSERT_EQ(usage.waits_size(), 1);
  EXPECT_EQ(usage.waits(0).name(), format("127.0.0.1:{}", port));
  EXPECT_EQ(usage.waits(0).milliseconds(), 3000U);
}

TEST_F(WaitingChild, WhatASampleSawIsNotCountedAgainAtItsEnd) {
  meter.add_sample({.processes = descendants_among(all_processes()), .duration = 1s});
  EXPECT_EQ(meter.usage("n1").bytes_written().total(), 3U);
  meter.add_ended(end_child());
  const pb::Usage usage = meter.usage("n1");
  EXPECT_EQ(usage.bytes_written().total(), 3U);
  EXPECT_EQ(usage.bytes_read().total(), 0U);
  EXPECT_EQ(usage.bytes_written().max_task(), 7U);
}

}  // namespace
}  // namespace sluice
