# Every library comes from the system's packages; scripts/install-packages names them.

find_package(Threads REQUIRED)
find_package(Protobuf REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(absl REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(pmix REQUIRED IMPORTED_TARGET pmix>=4)
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/writer.h REQUIRED)

# Archives, because the commands are linked statically.
find_library(PROTOBUF_LITE_ARCHIVE libprotobuf-lite.a REQUIRED)
find_library(UTF8PROC_ARCHIVE libutf8proc.a REQUIRED)
