// A daemon's one thread of events. Asio is behind it, and only event_loop.cpp pays for compiling that.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>

#include "base/files.h"

namespace sluice {

class EventLoop {
 public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  void run();
  void stop();

  // Runs the task after the events that are ready now. Any thread may call this.
  void post(std::function<void()> task);

  void on_signals(std::initializer_list<int> signals, std::function<void()> handler);

 private:
  friend class Timer;
  friend class Watch;
  struct Implementation;
  std::unique_ptr<Implementation> self_;
};

// Its handler is never called after it has been cancelled, set again or destroyed.
class Timer {
 public:
  Timer(EventLoop& loop, std::function<void()> handler);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer();

  void set(std::chrono::microseconds delay);
  void cancel();
  [[nodiscard]] bool is_set() const;

 private:
  struct Implementation;
  std::shared_ptr<Implementation> self_;
};

// Owns a descriptor, and says when it is ready. No handler is called after it has been destroyed or released.
class Watch {
 public:
  enum class For : std::uint8_t { kReading, kWriting };

  Watch(EventLoop& loop, Descriptor descriptor);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  [[nodiscard]] int descriptor() const;
  // Once.
  void wait(For readiness, std::function<void()> handler);
  Descriptor release();

 private:
  struct Implementation;
  std::shared_ptr<Implementation> self_;
};

}  // namespace sluice
