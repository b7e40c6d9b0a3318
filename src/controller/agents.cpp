#include "controller/agents.h"

#include <unistd.h>

#include "controller/welcome.h"
#include "daemon/log.h"
#include "wire/socket.h"

namespace sluice {

void Agents::accept(Descriptor socket) {
  const Result<Peer> peer = peer_of(socket.get());
  if (!peer || peer->uid != ::geteuid()) return log_error("refused an agent that does not run as the cluster's owner");
  // It keeps its results, and comes again.
  if (!cluster_.check_writable()) return;

  const auto link = std::make_shared<Link>(loop_, std::move(socket));
  connections_[link.get()] = {link};
  link->start({.on_frame = [this, key = link.get()](std::string_view frame) { take_report(key, frame); },
               .on_close = [this, key = link.get()] { drop(key); }});
}

void Agents::take_report(Link* link, std::string_view frame) {
  Connection& connection = connections_.at(link);
  pb::Report report;
  if (!parse_frame(frame, report) || report.has_registration() == connection.node.has_value()) {
    log_error("an agent broke the protocol");
    return drop(link);
  }
  if (report.has_registration()) return take_registration(connection, report.registration());
  if (report.has_status())
    measurements_.take(cluster_.as_is().config().nodes[raw(*connection.node)].name(), report.status());
  if (!report.status().has_usage()) cluster_.for_events().take_report(*connection.node, report);
}

void Agents::take_registration(Connection& connection, const pb::Registration& registration) {
  Link* const link = connection.link.get();
  pb::Order answer;
  const Result<NodeId> node = cluster_.as_is().find_node(registration.node());
  if (!node) {
    log_error("refused an agent: {}", node.error().message);
    answer.set_rejection(node.error().message);
    link->queue(answer);
    link->close_when_sent();
    connections_.erase(link);
    return;
  }
  if (const auto earlier = by_node_.find(*node); earlier != by_node_.end()) drop(earlier->second);
  log_debug("node {} has registered, with {} runs", registration.node(), registration.runs_size());
  connection.node = *node;
  by_node_[*node] = link;
  *answer.mutable_welcome() = welcome_for(cluster_.as_is().config(), *node);
  link->send(answer);
  cluster_.for_events().register_node(*node, registration);
  on_change_();
}

void Agents::drop(Link* link) {
  link->close();
  const std::optional<NodeId> node = connections_.at(link).node;
  connections_.erase(link);
  if (!node) return;
  log_info("lost contact with node {}", cluster_.as_is().config().nodes[raw(*node)].name());
  by_node_.erase(*node);
  cluster_.for_events().lose_contact(*node);
  on_change_();
}

void Agents::drop_all() {
  by_node_.clear();
  connections_.clear();
}

bool Agents::send_now(const std::string& node, const pb::Order& order) {
  const Result<NodeId> id = cluster_.as_is().find_node(node);
  const auto link = id ? by_node_.find(*id) : by_node_.end();
  if (link == by_node_.end()) return false;
  link->second->send(order);
  return true;
}

void Agents::send(std::span<const NodeOrder> orders) {
  std::vector<Link*> written;
  for (const NodeOrder& each : orders) {
    const auto link = by_node_.find(each.node);
    if (link == by_node_.end()) continue;
    link->second->queue(each.order);
    written.push_back(link->second);
  }
  for (Link* link : written) link->flush();
}

}  // namespace sluice
