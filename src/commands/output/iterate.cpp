#include "commands/output/iterate.h"

#include <unistd.h>

#include <array>
#include <ctime>

#include "base/text.h"

namespace sluice {

Result<Seconds> parse_interval(std::string_view text) {
  const auto seconds = parse_number<unsigned>(text);
  if (!seconds || *seconds == 0) return fail("--iterate={} is not a positive number of seconds", text);
  return Seconds{*seconds};
}

int iterate(Console& console, std::optional<Seconds> interval, const std::function<int()>& print) {
  while (true) {
    const int status = print();
    if (status != 0 || !interval) return status;
    console.print("\n");
    console.flush();
    ::sleep(static_cast<unsigned>(interval->count()));
  }
}

void print_date_line(Console& console) {
  const std::time_t now = epoch_seconds(to_time(wall_clock()));
  std::tm local{};
  ::localtime_r(&now, &local);
  std::array<char, 64> line{};
  console.print({line.data(), std::strftime(line.data(), line.size(), "%a %b %d %H:%M:%S %Y\n", &local)});
}

}  // namespace sluice
