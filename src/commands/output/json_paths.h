// Nested JSON objects, from a flat table of paths.
#pragma once

#include <string_view>

#include "commands/output/json.h"

namespace sluice {

// Writes keys such as "cpus/load/minimum", opening and closing the objects on the way to them. Paths that share a
// beginning must come together, and must outlive the writer.
class JsonPaths {
 public:
  // Into the object that is open.
  explicit JsonPaths(JsonDocument& json) : json_{&json} {}
  JsonPaths(const JsonPaths&) = delete;
  JsonPaths& operator=(const JsonPaths&) = delete;
  ~JsonPaths() { close_until(""); }

  JsonDocument& key(std::string_view path);

 private:
  void close_until(std::string_view path);

  JsonDocument* json_;
  std::string_view open_;  // The objects that are open, each with its slash.
};

}  // namespace sluice
