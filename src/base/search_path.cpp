#include "base/search_path.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

namespace sluice {

std::optional<std::string> find_program(const std::string& name, std::string_view folders) {
  if (name.contains('/')) return name;
  for (const std::string_view folder : split(folders, ":")) {
    std::string path = path_from(folder, name);
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && ::access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace sluice
