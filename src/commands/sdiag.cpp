// sdiag: what the controller has counted, under the labels that monitoring tools read.
#include <algorithm>
#include <array>
#include <ctime>

#include "base/time.h"
#include "commands/commands.h"
#include "commands/listing/setters.h"
#include "commands/output/json.h"
#include "wire/client.h"

namespace sluice {
namespace {

using enum Argument;
using Timing = pb::Statistics::Timing;

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS]",
    .about =
        "Shows what the controller has done since it started or last read its configuration. Times are microseconds.\n"
        "One pass both starts jobs in order and backfills, so the two sections time the same passes.",
};

enum class Order : std::uint8_t { kByCount, kById, kByTotal, kByMean };

struct Settings {
  std::optional<std::string> clusters;
  Order order = Order::kByCount;
  bool reset = false;
  bool json = false;
};

constexpr auto kOptions = std::to_array<Option<Settings>>({
    {{"all", 'a', kNone, "", "show the counts (the default)"}, set_to<&Settings::reset, false>},
    {{"reset", 'r', kNone, "", "start the counts again (operators)"}, set_to<&Settings::reset>},
    {{"cluster", 'M', kRequired, "NAME", "must name this cluster", "SLURM_CLUSTERS"}, set_text<&Settings::clusters>},
    {{"json", 0, kOptional, "VERSION", "print JSON"}, set_json},
    {{"sort-by-id", 'i', kNone, "", "order calls by their number"}, set_to<&Settings::order, Order::kById>},
    {{"sort-by-time", 't', kNone, "", "by their total time"}, set_to<&Settings::order, Order::kByTotal>},
    {{"sort-by-time2", 'T', kNone, "", "by their mean time"}, set_to<&Settings::order, Order::kByMean>},
    {{"yaml", 0, kOptional}},
});

std::uint64_t mean(const Timing& timing) { return timing.total() / std::max<std::uint64_t>(timing.count(), 1); }

void sort_timings(google::protobuf::RepeatedPtrField<Timing>& timings, Order order) {
  const auto key = [order](const Timing* timing) {
    // In the order of the enumeration.
    const std::array<std::uint64_t, 4> keys{~timing->count(), timing->id(), ~timing->total(), ~mean(*timing)};
    return keys.at(std::to_underlying(order));
  };
  std::stable_sort(timings.pointer_begin(), timings.pointer_end(),
                   [&](const Timing* left, const Timing* right) { return key(left) < key(right); });
}

struct Figure {
  std::string_view label;  // With all that comes before it in the text. Empty if only the JSON has the figure.
  std::string_view key;
  std::uint64_t value;
};

std::vector<Figure> figures_of(const pb::Statistics& counts) {
  const Timing& passes = counts.passes();
  return {
      {"Server thread count:  ", "server_thread_count", counts.threads()},
      {"Agent queue size:     ", "agent_queue_size", counts.undelivered_orders()},
      // Orders go out from the one loop, and history is in the one store.
      {"Agent count:          ", "agent_count", 0},
      {"Agent thread count:   ", "agent_thread_count", 0},
      {"DBD Agent queue size: ", "dbd_agent_queue_size", 0},
      {"\nJobs submitted: ", "jobs_submitted", counts.submitted()},
      {"Jobs started:   ", "jobs_started", counts.started()},
      {"Jobs completed: ", "jobs_completed", counts.completed()},
      {"Jobs canceled:  ", "jobs_canceled", counts.cancelled()},
      {"Jobs failed:    ", "jobs_failed", counts.failed()},
      {"\nJobs pending:   ", "jobs_pending", counts.pending()},
      {"Jobs running:   ", "jobs_running", counts.running()},
      {"\nMain schedule statistics (microseconds):\n\tLast cycle:   ", "schedule_cycle_last", passes.last()},
      {"\tMax cycle:    ", "schedule_cycle_max", passes.longest()},
      {"\tTotal cycles: ", "schedule_cycle_total", passes.count()},
      {"\tMean cycle:   ", "schedule_cycle_mean", mean(passes)},
      {"\tCycles per minute: ", "schedule_cycle_per_minute",
       passes.count() * 60 /
           static_cast<std::uint64_t>(
               std::max<std::int64_t>(epoch_seconds(to_time(wall_clock())) - counts.since(), 60))},
      {"\tLast queue length: ", "schedule_queue_length", counts.pending()},
      {"\nBackfilling stats\n\tTotal backfilled jobs (since last slurm start): ", "bf_backfilled_jobs",
       counts.ever_backfilled()},
      {"\tTotal backfilled jobs (since last stats cycle start): ", "bf_last_backfilled_jobs", counts.backfilled()},
      {"\tTotal backfilled heterogeneous job components: ", "bf_backfilled_het_jobs", counts.backfilled_components()},
      {"\tTotal cycles: ", "bf_cycle_counter", passes.count()},
      {"\tLast cycle: ", "bf_cycle_last", passes.last()},
      {"\tMax cycle:  ", "bf_cycle_max", passes.longest()},
      {"\tMean cycle: ", "bf_cycle_mean", mean(passes)},
      {"\tLast depth cycle: ", "bf_last_depth", counts.plans().last()},
      {"\tDepth Mean: ", "bf_depth_mean", mean(counts.plans())},
      {"\tLast queue length: ", "bf_queue_len", counts.pending()},
      {"", "bf_cycle_sum", passes.total()},
  };
}

// Sat Jan 02 10:42:59 2027 (1798886579)
std::string moment(std::time_t time) {
  std::tm local{};
  std::array<char, 64> text{};
  const std::size_t size =
      std::strftime(text.data(), text.size(), "%a %b %d %H:%M:%S %Y", ::localtime_r(&time, &local));
  return format("{} ({})", std::string_view{text.data(), size}, time);
}

void print_text(Console& console, const pb::Statistics& counts) {
  console.print(format("{0:*<55}\nsdiag output at {1}\nData since      {2}\n{0:*<55}\n", "",
                       moment(epoch_seconds(to_time(wall_clock()))), moment(counts.since())));
  for (const Figure& figure : figures_of(counts)) {
    if (!figure.label.empty()) console.print(format("{}{}\n", figure.label, figure.value));
  }
  const auto print_timings = [&](std::string_view title, const auto& timings, int name_width, int id_width) {
    console.print(format("\nRemote Procedure Call statistics by {}\n", title));
    for (const Timing& each : timings) {
      console.print(format("\t{:<{}}({:>{}}) count:{:<6} ave_time:{:<6} total_time:{}\n", each.name(), name_width,
                           each.id(), id_width, each.count(), mean(each), each.total()));
    }
  };
  print_timings("message type", counts.calls(), 40, 5);
  print_timings("user", counts.callers(), 16, 8);
}

void print_json(Console& console, const pb::Statistics& counts, std::string_view cluster, Words words) {
  JsonDocument json{console};
  const auto write_timings = [&](const auto& timings, std::string_view name_key, std::string_view id_key) {
    json.array([&] {
      for (const Timing& each : timings) {
        json.object([&] {
          json.key(id_key).number(each.id());
          json.key(name_key).text(each.name());
          json.key("count").number(static_cast<std::int64_t>(each.count()));
          json.key("total_time").number(static_cast<std::int64_t>(each.total()));
          json.key("average_time").optional_number(mean(each));
        });
      }
    });
  };
  json.key("statistics").object([&] {
    json.key("req_time").optional_number(epoch_seconds(to_time(wall_clock())));
    json.key("req_time_start").optional_number(counts.since());
    for (const Figure& figure : figures_of(counts))
      json.key(figure.key).number(static_cast<std::int64_t>(figure.value));
    json.key("rpcs_by_message_type");
    write_timings(counts.calls(), "message_type", "type_id");
    json.key("rpcs_by_user");
    write_timings(counts.callers(), "user", "user_id");
  });
  json.finish(cluster, words);
}

Result<> report(Console& console, const Settings& settings, Words words) {
  TRY_ASSIGN(const std::string cluster, check_cluster_names(settings.clusters.value_or("all")));
  pb::Call call;
  call.mutable_get_statistics()->set_reset(settings.reset);
  TRY_ASSIGN(pb::Reply reply, call_controller(call));
  pb::Statistics& counts = *reply.mutable_statistics();
  sort_timings(*counts.mutable_calls(), settings.order);
  sort_timings(*counts.mutable_callers(), settings.order);
  if (settings.reset) {
    console.print("Reset scheduling statistics\n");
  } else if (settings.json) {
    print_json(console, counts, cluster, words);
  } else {
    print_text(console, counts);
  }
  return {};
}

}  // namespace

int run_sdiag(Console& console, Words words) {
  Settings settings;
  const auto operands = read_command_line(console, kSynopsis, kOptions, words, settings);
  if (!operands) return operands.error();
  if (!operands->empty()) return console.error(format("Unknown argument: {}", operands->front()));
  const Result<> reported = report(console, settings, words);
  return reported ? 0 : console.error(reported.error());
}

}  // namespace sluice
