# In layer order: a folder uses only those above it.

sluice_library(base ${UTF8PROC_ARCHIVE})
target_compile_definitions(sluice_base PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")
sluice_library(model sluice_base ${PROTOBUF_LITE_ARCHIVE} Threads::Threads)
sluice_library(config sluice_model)
sluice_library(core sluice_model)
sluice_library(wire sluice_model)
sluice_library(commands sluice_wire)
target_include_directories(sluice_commands SYSTEM PUBLIC ${RAPIDJSON_INCLUDE_DIR})

sluice_program(sluice MAIN commands/main.cpp LIBRARY sluice_commands FOLDER bin STATIC)

foreach(name sacct sacctmgr sbatch scancel scontrol sinfo squeue)
  add_custom_command(TARGET sluice POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink sluice bin/${name}
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
  install(FILES ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION bin)
endforeach()
