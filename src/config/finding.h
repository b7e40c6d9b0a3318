// What the reader has to say about a place in slurm.conf.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace sluice {

// Something in a file that loads, which its author should know.
struct Finding {
  enum class Kind : std::uint8_t {
    kNoEffect,     // Retired, or plumbing that Sluice does not need.
    kUnsupported,  // A feature that Sluice does not have.
    kNotEnforced,  // Restricts access or use, and Sluice does not enforce it. Always shown.
    kSuspect,      // Probably a mistake. Always shown.
  };
  Kind kind = Kind::kNoEffect;
  std::string file;
  int line = 0;
  std::string key;
  std::string message;  // Whole: it names the key.
};

namespace conf {

struct Place {
  std::shared_ptr<const std::string> file;  // Null for the words of a command.
  int line = 0;

  [[nodiscard]] std::string to_string() const { return format("{}:{}", *file, line); }
  [[nodiscard]] Failure error(std::string_view cause) const {
    return file ? fail("{}: {}", to_string(), cause) : refuse(cause);
  }
  [[nodiscard]] Finding finding(Finding::Kind kind, std::string_view key, std::string message) const {
    return {kind, file ? *file : "", line, std::string{key}, std::move(message)};
  }
};

// The file's own text for a message: printable, and cut short if it is long.
std::string excerpt(std::string_view text);

}  // namespace conf
}  // namespace sluice
