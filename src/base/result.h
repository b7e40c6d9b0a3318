// Failures are values. Exceptions are left to the libraries that insist on them.
#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <utility>

#include "base/format.h"

namespace sluice {

struct Error {
  std::string message;  // Where Slurm has words for the failure, exactly those: scripts match them.
  std::string hint;     // Our own explanation or fix. Commands show it on a terminal only.
  std::string preface;  // A line that Slurm prints before the message.
};

template <class T = void>
using Result = std::expected<T, Error>;
using Failure = std::unexpected<Error>;

template <class... Args>
Failure fail(fmt::format_string<Args...> pattern, Args&&... arguments) {
  return Failure{Error{format(pattern, std::forward<Args>(arguments)...)}};
}

Failure refuse(std::string_view message, std::string hint = {}, std::string preface = {});

// "WHAT: " followed by the text for errno.
Failure fail_errno(std::string_view what);

}  // namespace sluice

// Returns from the calling function if a Result holds an error.
#define TRY(...)                                           \
  do {                                                     \
    if (auto tried_ = (__VA_ARGS__); !tried_) {            \
      return ::sluice::Failure{std::move(tried_.error())}; \
    }                                                      \
  } while (false)

#define SLUICE_PASTE_(a, b) a##b
#define SLUICE_PASTE(a, b) SLUICE_PASTE_(a, b)

// TRY_ASSIGN(const int count, parse(text)) declares or assigns the value, or returns the error.
// NOLINTBEGIN(bugprone-macro-parentheses): the target may be a declaration.
#define TRY_ASSIGN(target, ...) SLUICE_TRY_ASSIGN(SLUICE_PASTE(tried_, __COUNTER__), target, __VA_ARGS__)
#define SLUICE_TRY_ASSIGN(result, target, ...)                      \
  auto result = (__VA_ARGS__);                                      \
  if (!result) return ::sluice::Failure{std::move(result.error())}; \
  target = std::move(*result)
// NOLINTEND(bugprone-macro-parentheses)
