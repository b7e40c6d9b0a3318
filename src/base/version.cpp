#include "base/version.h"

namespace sluice {

std::string_view sluice_version() { return SLUICE_VERSION; }

}  // namespace sluice
