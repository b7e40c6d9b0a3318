// scontrol: its options, its verbs, and the loop that reads them from standard input.
#include <unistd.h>

#include <array>
#include <cstdint>

#include "base/time.h"
#include "base/version.h"
#include "commands/commands.h"
#include "commands/input.h"
#include "commands/listing/setters.h"
#include "commands/output/json.h"
#include "commands/scontrol/session.h"
#include "wire/client.h"

namespace sluice {
namespace {

using enum Argument;

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS] [COMMAND]",
    .about =
        "Shows and changes jobs, nodes and partitions. With no COMMAND it reads commands from standard input.\n\n"
        "Commands:\n"
        "  show job|step|node|partition|lic [NAME]   describe one or all\n"
        "  show config                               list the settings in force\n"
        "  show hostnames|hostlist[sorted] LIST      expand or fold a list of hosts\n"
        "  update JobId=JOBS KEY=VALUE...            change jobs: TimeLimit, Partition, Dependency...\n"
        "  update NodeName=NODES KEY=VALUE...        change nodes: State, Reason, Weight, Features...\n"
        "  update PartitionName=P KEY=VALUE...       change a partition, with the keys of slurm.conf\n"
        "  create PartitionName=P KEY=VALUE...       add one\n"
        "  delete PartitionName=P                    remove one that has no jobs\n"
        "  hold|uhold|release JOBS                   keep jobs waiting, or let them go\n"
        "  requeue|requeuehold JOBS                  stop jobs and put them back in the queue\n"
        "  suspend|resume JOBS                       pause running jobs, or continue them\n"
        "  notify JOB MESSAGE                        write a message into a job's errors\n"
        "  write batch_script JOB [FILE|-]           get a job's script back\n"
        "  reconfigure                               read the configuration file again\n"
        "  ping                                      see whether the controller is up",
    .examples =
        "  scontrol show job 12\n"
        "  scontrol update JobId=12 TimeLimit=+1:00:00\n"
        "  scontrol update NodeName=n[01-04] State=DRAIN Reason='new disks'\n",
};

template <bool ShowStyle::* kMember, bool kValue = true>
Result<> set_style(Session& session, std::string_view /*value*/) {
  session.style.*kMember = kValue;
  return {};
}

template <bool kQuiet>
Result<> set_quiet(Session& session, std::string_view /*value*/) {
  session.quiet = kQuiet;
  session.verbose = !kQuiet;
  return {};
}

Result<> add_detail(Session& session, std::string_view /*value*/) {
  ++session.style.detail;
  return {};
}

Result<> set_json(Session& session, std::string_view version) {
  session.style.json = true;
  return check_json_version(version);
}

constexpr auto kOptions = std::to_array<Option<Session>>({
    {{"all", 'a', kNone, "", "show hidden partitions and their jobs too", "SCONTROL_ALL"}, set_style<&ShowStyle::all>},
    {{"hide", 0, kNone, "", "do not show them"}, set_style<&ShowStyle::all, false>},
    {{"details", 'd', kNone, "", "show more about jobs"}, add_detail},
    {{"oneliner", 'o', kNone, "", "print each record on one line"}, set_style<&ShowStyle::one_line>},
    {{"json", 0, kOptional, "VERSION", "print JSON"}, set_json},
    {{"quiet", 'Q', kNone, "", "leave refusals to the exit status"}, set_quiet<true>},
    {{"verbose", 'v', kNone, "", "name each job that is changed"}, set_quiet<false>},
    {{"clusters", 'M', kRequired, "NAME", "act only if this is the cluster's name", "SLURM_CLUSTERS"},
     set_text<&Session::clusters>},
    {{"federation"}, moot},
    {{"local"}, moot},
    {{"sibling"}, moot},
    {{"future", 'F', kNone, "", "show nodes in state FUTURE too", "SCONTROL_FUTURE"}, set_style<&ShowStyle::future>},
    {{"uid", 'u', kRequired}},
    {{"yaml", 0, kOptional}},
});

// Some options are also verbs, which hold for the rest of an interactive session.
template <auto kApply>
int as_verb(Session& session, Words words) {
  return kApply(session, words.empty() ? "" : words.front()) ? 0 : 1;
}

int help(Session& session, Words /*words*/) {
  const std::array<std::string, 1> request{"--help"};
  return read_words(*session.console, kSynopsis, specs_of(kOptions), request).error();
}

int version(Session& session, Words /*words*/) {
  session.console->print(format("slurm {}\n", kSlurmVersion));
  return 0;
}

int ping(Session& session, Words /*words*/) {
  const Instant start = wall_clock();
  const Result<pb::Pong> pong = ping_controller();
  const std::string host = pong ? pong->host() : "localhost";
  const std::string_view state = pong ? "UP" : "DOWN";
  if (session.style.json) {
    JsonDocument json{*session.console};
    json.key("pings").begin_array();
    json.object([&] {
      json.key("hostname").text(host);
      json.key("pinged").text(state);
      json.key("responding").boolean(pong.has_value());
      json.key("latency").number((wall_clock() - start).count());
      json.key("mode").text("primary");
      json.key("primary").boolean(true);
    });
    json.end_array();
    json.finish(pong ? pong->cluster() : "", session.command_line);
  } else {
    session.console->print(format("Slurmctld(primary) at {} is {}\n", host, state));
  }
  if (!pong) session.console->hint(pong.error().hint.empty() ? pong.error().message : pong.error().hint);
  return pong ? 0 : 1;
}

int reconfigure(Session& session, Words /*words*/) {
  pb::Call call;
  call.mutable_reconfigure();
  const Result<pb::Reply> reply = call_controller(call);
  return reply ? 0 : session.complain(reply.error(), "slurm_reconfigure error: ");
}

struct Keyword {
  std::string_view name;
  std::size_t least;
  Verb* run = nullptr;  // Null: Slurm has it, and we refuse it.
  std::size_t least_words = 0;
  std::size_t most_words = 0;
};

// What is updated is told by a key, which may stand anywhere among the others.
int update(Session& session, Words words) {
  constexpr auto kEntities = std::to_array<Keyword>({
      {"JobId", 3, update_jobs},
      {"JobName", 4, update_jobs},
      {"NodeName", 3, update_nodes},
      {"ReservationName", 3},
      {"PartitionName", 3, update_partition},
      {"StepId", 4},
      {"SuspendExcNodes", 11},
      {"SuspendExcParts", 11},
      {"SuspendExcStates", 11},
      {"SlurmctldDebug", 2},
      {"Name", 4, update_jobs},
  });
  for (const Keyword& entity : kEntities) {
    const auto names_it = [&](std::string_view word) {
      return abbreviates(split_once(word, '=').before, entity.name, entity.least);
    };
    if (std::ranges::none_of(words, names_it)) continue;
    return entity.run != nullptr ? entity.run(session, words)
                                 : session.refuse_unsupported(format("update {}", entity.name));
  }
  return session.complain(
      "No valid entity in update command\nInput line must include \"NodeName\", \"PartitionName\" or \"JobId\"");
}

constexpr std::size_t kAny = SIZE_MAX;

constexpr auto kVerbs = std::to_array<Keyword>({
    {"show", 3, show, 1, kAny},
    {"update", 1, update, 1, kAny},
    {"create", 2, create_entity, 1, kAny},
    {"delete", 3, delete_entity, 1, 2},
    {"hold", 4, hold, 1, kAny},
    {"uhold", 2, user_hold, 1, kAny},
    {"holdu", 5, user_hold, 1, kAny},
    {"release", 3, release, 1, kAny},
    {"requeue", 3, requeue, 1, kAny},
    {"requeuehold", 8, requeue_hold, 1, kAny},
    {"suspend", 2, suspend, 1, kAny},
    {"resume", 3, resume, 1, kAny},
    {"notify", 1, notify, 2, kAny},
    {"write", 2, write_out, 1, 3},
    {"reconfigure", 3, reconfigure},
    {"ping", 3, ping},
    {"version", 4, version},
    {"help", 2, help},
    {"all", 2, as_verb<set_style<&ShowStyle::all>>},
    {"hide", 2, as_verb<set_style<&ShowStyle::all, false>>},
    {"details", 3, as_verb<add_detail>},
    {"oneliner", 1, as_verb<set_style<&ShowStyle::one_line>>},
    {"quiet", 4, as_verb<set_quiet<true>>},
    {"verbose", 4, as_verb<set_quiet<false>>},
    {"cluster", 2, as_verb<set_text<&Session::clusters, Session>>, 1, 1},
    {"abort", 5},
    {"cancel_reboot", 3},
    {"completing", 2},
    {"errnumstr", 2},
    {"fsdampeningfactor", 3},
    {"getaddrs", 8},
    {"gethost", 7},
    {"listjobs", 5},
    {"listpids", 1},
    {"liststeps", 5},
    {"pidinfo", 3},
    {"power", 3},
    {"reboot_nodes", 3},
    {"schedloglevel", 3},
    {"setdebug", 2},
    {"setdebugflags", 9},
    {"shutdown", 8},
    {"takeover", 8},
    {"token", 3},
    {"top", 3},
    {"wait_job", 2},
});

int run_verb(Session& session, Words words) {
  const Keyword* const verb = find_keyword(kVerbs, words.front());
  if (verb == nullptr) return session.complain(format("invalid keyword: {}", words.front()));
  if (verb->run == nullptr) return session.refuse_unsupported(verb->name);
  const Words rest = words.subspan(1);
  if (rest.size() < verb->least_words)
    return session.complain(format("too few arguments for keyword:{}", words.front()));
  if (rest.size() > verb->most_words)
    return session.complain(format("too many arguments for keyword:{}", words.front()));
  if (session.clusters) {
    const Result<std::string> cluster = check_cluster_names(*std::exchange(session.clusters, std::nullopt));
    if (!cluster) return session.console->error(cluster.error());
  }
  return verb->run(session, rest);
}

// The status is 1 if any command failed.
int converse(Session& session) {
  const bool prompts = ::isatty(STDIN_FILENO) == 1;
  int status = 0;
  while (true) {
    if (prompts) session.console->print("scontrol: ");
    session.console->flush();
    const std::optional<std::string> line = read_input_line();
    if (!line) return status;
    const Result<std::vector<std::string>> words = split_quoted(*line);
    if (!words) status = session.console->error(words.error());
    if (!words || words->empty()) continue;
    if (abbreviates(words->front(), "exit", 2) || equals_ignoring_case(words->front(), "quit")) return status;
    status |= run_verb(session, *words);
  }
}

}  // namespace

int run_scontrol(Console& console, Words words) {
  Session session{.console = &console, .command_line = words};
  const auto operands = read_command_line(console, kSynopsis, kOptions, words, session);
  if (!operands) return operands.error();
  return operands->empty() ? converse(session) : run_verb(session, *operands);
}

}  // namespace sluice
