// scontrol show config.
#include "base/display.h"
#include "base/time_text.h"
#include "commands/inventory/snapshot.h"
#include "commands/scontrol/show.h"
#include "wire/client.h"

namespace sluice {

// Like Slurm, it lists every key even when one is named: scripts that name one pipe the list to grep.
int show_config(Console& console, const ShowStyle& style, std::string_view /*name*/) {
  if (style.json) return console.error("option --json is not supported by Sluice for show config");
  pb::Call call;
  call.mutable_get_config();
  const Result<pb::Reply> reply = call_controller(call);
  if (!reply) return inventory::report_load_failure(console, "slurm_load_ctl_conf error", reply.error());

  console.print(format("Configuration data as of {}\n", format_time(to_time(wall_clock()))));
  for (const pb::Setting& setting : reply->config().settings()) {
    console.print(format("{:<23} = {}\n", setting.key(), printable(setting.value())));
  }
  return 0;
}

}  // namespace sluice
