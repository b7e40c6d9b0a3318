// What squeue and sinfo do for --iterate and --long.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "commands/console.h"

namespace sluice {

// The value of --iterate: a positive number of seconds.
Result<Seconds> parse_interval(std::string_view text);

// Prints the listing once or, given an interval, until that fails. Returns the last status that `print` gave.
int iterate(Console& console, std::optional<Seconds> interval, const std::function<int()>& print);

// "Sat Jan 02 07:42:41 2027", which stands above the headings of a long or repeated listing.
void print_date_line(Console& console);

}  // namespace sluice
