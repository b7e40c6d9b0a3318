// The typed value of one field of one job, and its form as a cell of a listing.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sluice {

struct Value {
  enum class Kind : std::uint8_t {
    kAbsent,
    kNumber,
    kPriority,  // Shown as a fraction of the highest.
    kTime,      // Seconds since the epoch.
    kDuration,  // Seconds.
    kCpuTime,   // Microseconds.
    kMemory,    // Mebibytes.
    kSize,      // Bytes of memory.
    kTraffic,   // Bytes read or written.
    kStatus,    // 256 times an exit status, plus a signal.
    // The rest have text, and no number.
    kText,
    kHosts,      // Sorts as host names do.
    kResources,  // cpu=2,mem=3072M,node=1, where memory is in mebibytes with the M, and in bytes without.
  };
  static constexpr std::int64_t kStatusBase = 256;

  [[nodiscard]] bool is_absent() const { return kind == Kind::kAbsent; }
  [[nodiscard]] bool is_text() const { return kind >= Kind::kText; }

  Kind kind = Kind::kAbsent;
  std::int64_t number = 0;
  std::string_view text;

  friend bool operator==(const Value&, const Value&) = default;
};

// A cell is the kind in one byte, then a varint: the number, or the length of the text that follows.
void append_value(std::string& cells, const Value& value);

// Takes a cell from the front. The value's text points into the cells. False if they are cut short or malformed.
bool take_value(std::string_view& cells, Value& value);

}  // namespace sluice
