// scontrol show: picks the listing, and holds those that need no controller.
#include <array>

#include "base/display.h"
#include "base/host_list.h"
#include "commands/host_file.h"
#include "commands/output/json.h"
#include "commands/scontrol/session.h"

namespace sluice {
namespace {

int report_bad_list(Console& console, std::string_view list, const Error& error) {
  console.error(error);
  console.complain(format("Invalid hostlist: {}", list));
  return 1;
}

int show_host_names(Console& console, const ShowStyle& /*style*/, std::string_view list) {
  if (list.empty()) list = environment_variable("SLURM_JOB_NODELIST").value_or("");
  if (list.empty()) list = environment_variable("SLURM_NODELIST").value_or("");
  if (list.empty()) return console.error("host list is empty");
  const Result<std::vector<std::string>> names = expand_hosts(list);
  if (!names) return report_bad_list(console, list, names.error());
  for (const std::string& name : *names) console.print(printable(name) + '\n');
  return 0;
}

enum class Order : bool { kAsGiven, kSorted };

template <Order kOrder>
int show_host_list(Console& console, const ShowStyle& /*style*/, std::string_view text) {
  if (text.empty()) return console.error("host list is empty");
  const Result<std::string> list = host_list_or_file(text == "-" ? "/dev/stdin" : text);
  if (!list) {
    console.hint(list.error().message);
    console.complain(format("Can not open {}", text));
    return 1;
  }
  Result<std::vector<std::string>> names = expand_hosts(*list);
  if (!names) return report_bad_list(console, text, names.error());
  if (kOrder == Order::kSorted) std::ranges::sort(*names, host_less);
  console.print(printable(fold_hosts(*names)) + '\n');
  return 0;
}

// None can be made, but tools ask all the same.
int show_reservations(Console& console, const ShowStyle& style, std::string_view name) {
  if (!name.empty()) {
    console.print(format("Reservation {} not found\n", printable(name)));
    return 1;
  }
  if (!style.json) {
    console.print("No reservations in the system\n");
    return 0;
  }
  const Result<std::string> cluster = check_cluster_names("all");
  if (!cluster) return console.error(cluster.error());
  JsonDocument json{console};
  json.key("reservations").array([] {});
  json.finish(*cluster, std::vector<std::string>{"show", "reservations", "--json"});
  return 0;
}

struct Entity {
  std::string_view name;
  std::size_t least;
  int (*show)(Console& console, const ShowStyle& style, std::string_view name) = nullptr;  // Null: we refuse it.
  bool has_json = false;
};

constexpr auto kEntities = std::to_array<Entity>({
    {"jobs", 1, show_jobs, true},
    {"jobid", 4, show_jobs, true},
    {"steps", 2, show_steps, true},
    {"nodes", 1, show_nodes, true},
    {"nodename", 5, show_nodes, true},
    {"partitions", 2, show_partitions, true},
    {"partitionname", 10, show_partitions, true},
    {"config", 1, show_config, true},
    {"licenses", 2, show_licenses, true},
    {"reservations", 1, show_reservations, true},
    {"reservationname", 12, show_reservations, true},
    {"hostnames", 5, show_host_names},
    {"hostlist", 5, show_host_list<Order::kAsGiven>},
    {"hostlistsorted", 9, show_host_list<Order::kSorted>},
    {"aliases", 2},
    {"assoc_mgr", 2},
    {"bbstat", 2},
    {"burstbuffer", 2},
    {"cache", 2},
    {"daemons", 1},
    {"dwstat", 2},
    {"federations", 1},
    {"frontendname", 2},
    {"resources", 4},
    {"slurmd", 2},
    {"topoconf", 5},
    {"topology", 1},
});

}  // namespace

// show ENTITY [NAME], or ENTITY=NAME.
int show(Session& session, Words words) {
  auto [word, name] = split_once(words.front(), '=');
  const Entity* const entity = find_keyword(kEntities, word);
  if (entity == nullptr) return session.complain(format("invalid entity:{} for keyword:show ", word));
  if (entity->show == nullptr) return session.refuse_unsupported(format("show {}", entity->name));
  if (session.style.json && !entity->has_json) return session.refuse_unsupported(format("--json for {}", entity->name));
  if (words.size() > (name.empty() ? 2 : 1)) return session.complain("too many arguments for keyword:show");
  if (words.size() == 2) name = words[1];
  return entity->show(*session.console, session.style, name);
}

}  // namespace sluice
