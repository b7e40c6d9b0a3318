#include "node/confine/cpu_dealer.h"

#include <algorithm>

namespace sluice {
namespace {

using Method = Distribution::Method;

// Sockets, or the cores of one, with a mark at the one whose turn it is.
template <class Part>
struct Ring {
  std::vector<Part> parts;
  std::size_t turn = 0;

  [[nodiscard]] Part& current() { return parts[turn]; }
  void pass() { turn = (turn + 1) % parts.size(); }
  // Goes once round at most.
  template <class Test>
  bool pass_until(Test is_fit) {
    for (std::size_t passed = 0; passed < parts.size(); ++passed, pass()) {
      if (is_fit(current())) return true;
    }
    return false;
  }
};

struct Socket {
  Ring<Cpus> cores;
  std::size_t left = 0;
};

class Dealer {
 public:
  Dealer(std::span<const Cpu> cpus, const Deal& deal) : cpus_{cpus}, deal_{deal} { refill(); }

  Cpus next_task() {
    const std::size_t count = std::min<std::size_t>(deal_.cpus_per_task, cpus_.size());
    if (deal_.over_sockets == Method::kCyclic)
      sockets_.pass_until([&](const Socket& socket) { return socket.left >= count; });
    Cpus dealt;
    while (dealt.size() < count) {
      dealt.push_back(take());
      pass_where(Method::kFullyCyclic);
    }
    pass_where(Method::kCyclic);
    return dealt;
  }

 private:
  void refill() {
    sockets_ = {};
    for (const Cpus& socket : group_by(cpus_, deal_.socket))
      sockets_.parts.push_back({{group_by(socket, &Cpu::core)}, socket.size()});
  }

  Cpu take() {
    if (!sockets_.pass_until([](const Socket& socket) { return socket.left > 0; })) refill();
    last_socket_ = &sockets_.current();
    last_socket_->cores.pass_until([](const Cpus& core) { return !core.empty(); });
    --last_socket_->left;
    Cpus& core = last_socket_->cores.current();
    const Cpu cpu = core.front();
    core.erase(core.begin());
    return cpu;
  }

  void pass_where(Method method) {
    if (deal_.over_cores == method) last_socket_->cores.pass();
    if (deal_.over_sockets == method) sockets_.pass();
  }

  std::span<const Cpu> cpus_;
  const Deal& deal_;
  Ring<Socket> sockets_;
  Socket* last_socket_ = nullptr;
};

}  // namespace

std::vector<Cpus> deal_cpus(std::span<const Cpu> cpus, const Deal& deal) {
  Dealer dealer{cpus, deal};
  std::vector<Cpus> dealt(deal.tasks);
  std::ranges::generate(dealt, [&] { return dealer.next_task(); });
  return dealt;
}

std::vector<Cpus> deal_evenly(std::span<const Cpu> cpus, std::uint32_t tasks) {
  std::vector<Cpus> dealt(tasks);
  const std::size_t turns = std::max<std::size_t>(tasks, cpus.size());
  for (std::size_t turn = 0; turn < turns; ++turn) dealt[turn * tasks / turns].push_back(cpus[turn % cpus.size()]);
  return dealt;
}

}  // namespace sluice
