# Two thirds of the time to compile a file goes on other people's headers, so those are compiled once. Ours are not
# among them, and clang-tidy runs without them, so a missing #include is still found.

# sluice_precompile(NAME HEADER...) makes a set that targets with the same flags can REUSE_FROM.
function(sluice_precompile name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/${name}.cpp)
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()

set(SLUICE_COMMON_HEADERS
  <algorithm> <array> <charconv> <chrono> <deque> <expected> <functional> <map> <memory> <optional> <set> <span>
  <string> <unordered_map> <variant> <vector>
  <google/protobuf/extension_set.h> <google/protobuf/generated_enum_util.h> <google/protobuf/generated_message_util.h>
  <google/protobuf/message_lite.h> <google/protobuf/repeated_field.h> <google/protobuf/wire_format_lite.h>)

sluice_precompile(common_headers ${SLUICE_COMMON_HEADERS})
sluice_precompile(container_headers ${SLUICE_COMMON_HEADERS}
  <absl/container/btree_map.h> <absl/container/btree_set.h> <absl/container/flat_hash_map.h>
  <absl/container/flat_hash_set.h> <absl/container/node_hash_map.h>)
