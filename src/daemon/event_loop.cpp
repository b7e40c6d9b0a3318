#include "daemon/event_loop.h"

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <list>

namespace sluice {
namespace {

struct Signals {
  Signals(asio::io_context& context, std::function<void()> on_signal) : set{context}, handler{std::move(on_signal)} {}
  asio::signal_set set;
  std::function<void()> handler;

  void wait() {
    set.async_wait([this](asio::error_code error, int /*signal*/) {
      if (error) return;
      wait();
      handler();
    });
  }
};

}  // namespace

struct EventLoop::Implementation {
  asio::io_context context{1};
  std::list<Signals> signals;
};

EventLoop::EventLoop() : self_{std::make_unique<Implementation>()} {}
EventLoop::~EventLoop() = default;

void EventLoop::run() { self_->context.run(); }
void EventLoop::stop() { self_->context.stop(); }
void EventLoop::post(std::function<void()> task) { asio::post(self_->context, std::move(task)); }

void EventLoop::on_signals(std::initializer_list<int> signals, std::function<void()> handler) {
  Signals& watched = self_->signals.emplace_back(self_->context, std::move(handler));
  for (const int signal : signals) watched.set.add(signal);
  watched.wait();
}

struct Timer::Implementation {
  Implementation(asio::io_context& context, std::function<void()> on_time)
      : timer{context}, handler{std::move(on_time)} {}
  asio::steady_timer timer;
  std::function<void()> handler;
  std::uint64_t generation = 0;  // Asio cannot take back an expiry that it has already queued.
  bool is_set = false;
};

Timer::Timer(EventLoop& loop, std::function<void()> handler)
    : self_{std::make_shared<Implementation>(loop.self_->context, std::move(handler))} {}

Timer::~Timer() = default;

void Timer::set(std::chrono::microseconds delay) {
  self_->is_set = true;
  self_->timer.expires_after(delay);
  self_->timer.async_wait([weak = std::weak_ptr{self_}, generation = ++self_->generation](asio::error_code /*error*/) {
    const auto self = weak.lock();
    if (!self || self->generation != generation) return;
    self->is_set = false;
    self->handler();
  });
}

void Timer::cancel() {
  ++self_->generation;
  if (std::exchange(self_->is_set, false)) self_->timer.cancel();
}

bool Timer::is_set() const { return self_->is_set; }

// Asio learns of the descriptor only at the first wait. Many are done with before that.
struct Watch::Implementation {
  Implementation(asio::io_context& context, Descriptor descriptor)
      : unwatched{std::move(descriptor)}, stream{context} {}
  Descriptor unwatched;
  asio::posix::stream_descriptor stream;
};

Watch::Watch(EventLoop& loop, Descriptor descriptor)
    : self_{std::make_shared<Implementation>(loop.self_->context, std::move(descriptor))} {}

Watch::~Watch() = default;

int Watch::descriptor() const { return self_->unwatched ? self_->unwatched.get() : self_->stream.native_handle(); }

void Watch::wait(For readiness, std::function<void()> handler) {
  using Stream = asio::posix::stream_descriptor;
  if (self_->unwatched) self_->stream.assign(self_->unwatched.release());
  self_->stream.async_wait(readiness == For::kReading ? Stream::wait_read : Stream::wait_write,
                           [weak = std::weak_ptr{self_}, handler = std::move(handler)](asio::error_code /*error*/) {
                             if (!weak.expired()) handler();
                           });
}

Descriptor Watch::release() {
  const auto self = std::move(self_);
  return self->unwatched ? std::move(self->unwatched) : Descriptor{self->stream.release()};
}

}  // namespace sluice
