# How a folder of src/ becomes a library, and a main file a program.

set(SLUICE_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${SLUICE_GENERATED})

# sluice_library(FOLDER DEPENDENCY...) builds sluice_FOLDER from the folder's sources and messages, less its main files.
function(sluice_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "${SLUICE_WARNINGS}")

  file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.proto)
  foreach(proto IN LISTS protos)
    string(REGEX REPLACE "\\.proto$" ".pb" stem ${SLUICE_GENERATED}/${proto})
    add_custom_command(OUTPUT ${stem}.cc ${stem}.h DEPENDS ${proto} VERBATIM
      COMMAND protobuf::protoc --cpp_out=${SLUICE_GENERATED} -I${CMAKE_CURRENT_SOURCE_DIR} ${proto})
    list(APPEND sources ${stem}.cc ${stem}.h)
  endforeach()

  add_library(sluice_${folder} STATIC ${sources})
  target_include_directories(sluice_${folder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(sluice_${folder} SYSTEM PUBLIC ${SLUICE_GENERATED})
  target_link_libraries(sluice_${folder} PUBLIC ${ARGN})
  if(folder MATCHES "^(schedule|core)$")
    target_precompile_headers(sluice_${folder} REUSE_FROM container_headers)
  elseif(NOT folder STREQUAL base)
    target_precompile_headers(sluice_${folder} REUSE_FROM common_headers)
  endif()
endfunction()

# sluice_program(NAME MAIN file LIBRARIES targets FOLDER where [STATIC]). The build tree has the installed layout.
# STATIC is for programs whose start-up users wait for: it spares them the dynamic loader. They must not use NSS.
function(sluice_program name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "STATIC" "MAIN;FOLDER" "LIBRARIES")
  add_executable(${name} ${ARG_MAIN})
  target_compile_options(${name} PRIVATE ${SLUICE_WARNINGS})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ARG_FOLDER})
  if(NOT SLUICE_SANITIZE)
    target_link_options(${name} PRIVATE $<IF:$<BOOL:${ARG_STATIC}>,-static,-Wl$<COMMA>--as-needed>)
  endif()
  install(TARGETS ${name} RUNTIME DESTINATION ${ARG_FOLDER})
endfunction()
