// The controller's links to the nodes' agents.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "controller/durable_cluster.h"
#include "controller/measurements.h"
#include "daemon/link.h"

namespace sluice {

class Agents {
 public:
  // `on_change` is called when an agent has come or gone.
  Agents(EventLoop& loop, DurableCluster& cluster, std::function<void()> on_change)
      : loop_{loop}, cluster_{cluster}, on_change_{std::move(on_change)} {}

  void accept(Descriptor socket);
  void send(std::span<const NodeOrder> orders);
  // Makes every agent register again.
  void drop_all();
  Measurements& measurements() { return measurements_; }

 private:
  struct Connection {
    std::shared_ptr<Link> link;
    std::optional<NodeId> node;
  };

  void take_report(Link* link, std::string_view frame);
  void take_registration(Connection& connection, const pb::Registration& registration);
  void drop(Link* link);
  bool send_now(const std::string& node, const pb::Order& order);

  EventLoop& loop_;
  DurableCluster& cluster_;
  std::function<void()> on_change_;
  std::map<Link*, Connection> connections_;
  std::map<NodeId, Link*> by_node_;
  Measurements measurements_{loop_, std::bind_front(&Agents::send_now, this)};
};

}  // namespace sluice
