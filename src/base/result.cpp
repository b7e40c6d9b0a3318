#include "base/result.h"

#include <cerrno>
#include <cstring>

namespace sluice {

Failure refuse(std::string_view message, std::string hint, std::string preface) {
  return Failure{Error{std::string{message}, std::move(hint), std::move(preface)}};
}

Failure fail_errno(std::string_view what) { return fail("{}: {}", what, strerrordesc_np(errno)); }

}  // namespace sluice
