#include "commands/output/json_paths.h"

namespace sluice {

JsonDocument& JsonPaths::key(std::string_view path) {
  close_until(path);
  for (std::size_t slash = 0; (slash = path.find('/', open_.size())) != std::string_view::npos;) {
    json_->key(path.substr(open_.size(), slash - open_.size())).begin_object();
    open_ = path.substr(0, slash + 1);
  }
  return json_->key(path.substr(open_.size()));
}

void JsonPaths::close_until(std::string_view path) {
  while (!path.starts_with(open_)) {
    json_->end_object();
    open_.remove_suffix(1);
    open_ = open_.substr(0, open_.rfind('/') + 1);
  }
}

}  // namespace sluice
