# In layer order: a folder uses only those above it.

sluice_library(base ${UTF8PROC_ARCHIVE})
target_compile_definitions(sluice_base PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")
sluice_library(model sluice_base ${PROTOBUF_LITE_ARCHIVE} Threads::Threads)
sluice_library(config sluice_model)
sluice_library(schedule sluice_model absl::btree absl::flat_hash_map absl::flat_hash_set absl::node_hash_map)
sluice_library(core sluice_config sluice_schedule OpenSSL::Crypto)
sluice_library(store sluice_core SQLite::SQLite3)
sluice_library(wire sluice_model)
sluice_library(daemon sluice_wire spdlog::spdlog)
target_include_directories(sluice_daemon SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
sluice_library(controller sluice_store sluice_daemon)
# The supervisor is static and uses neither daemon/ nor hwloc, so only the agent's program links those.
sluice_library(node sluice_wire)
target_include_directories(sluice_node SYSTEM PRIVATE ${hwloc_INCLUDE_DIRS})
sluice_library(pmix sluice_wire PkgConfig::pmix)
sluice_library(commands sluice_wire)
target_include_directories(sluice_commands SYSTEM PUBLIC ${RAPIDJSON_INCLUDE_DIR})
sluice_library(local sluice_commands sluice_controller sluice_node sluice_config PkgConfig::hwloc)

sluice_program(sluice MAIN commands/main.cpp LIBRARIES sluice_commands FOLDER bin STATIC)
sluice_program(sluiced MAIN local/main.cpp LIBRARIES sluice_local FOLDER libexec/sluice)
sluice_program(sluice-agent MAIN node/agent_main.cpp LIBRARIES sluice_node sluice_daemon PkgConfig::hwloc
  FOLDER libexec/sluice)
sluice_program(sluice-pmix MAIN pmix/main.cpp LIBRARIES sluice_pmix FOLDER libexec/sluice)
sluice_program(sluice-supervisor MAIN node/supervisor_main.cpp LIBRARIES sluice_node FOLDER libexec/sluice STATIC)

foreach(name sacct sacctmgr salloc sattach sbatch sbcast scancel scontrol sdiag sinfo squeue srun sshare sstat)
  add_custom_command(TARGET sluice POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink sluice bin/${name}
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
  install(FILES ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION bin)
endforeach()
