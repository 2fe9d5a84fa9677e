set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The undo and the jobs, which both programs share.
add_library(undo STATIC guard/deadline.cpp guard/undo_actions.cpp guard/job.cpp guard/perform_job.cpp guard/records_json.cpp
                        guard/restore_files.cpp guard/undo.cpp guard/undo_log.cpp)
target_link_libraries(undo PUBLIC hostexec_core nlohmann_json::nlohmann_json)
# Every run parses the ledger.
set_property(SOURCE guard/records_json.cpp PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

add_executable(nodesmith-guard guard/main.cpp)
target_link_libraries(nodesmith-guard PRIVATE undo)
target_link_options(nodesmith-guard PRIVATE -static -s)

# What the sidecar shares with the launcher.
add_library(envd STATIC envd/folder.cpp envd/process.cpp)
target_link_libraries(envd PUBLIC hostexec_core)

add_executable(nodesmith-envd envd/account.cpp envd/container_log.cpp envd/envd_process.cpp envd/main.cpp
                              envd/options.cpp envd/port.cpp envd/start.cpp envd/supervisor.cpp)
target_link_libraries(nodesmith-envd PRIVATE envd)
# The linker warns of a call that would load the image's own C library, as those of NSS do.
target_link_options(nodesmith-envd PRIVATE -static -s -Wl,--fatal-warnings)

file(GLOB sources CONFIGURE_DEPENDS kube/*.cpp)
add_library(kube STATIC ${sources})
target_link_libraries(kube PUBLIC hostexec nlohmann_json::nlohmann_json PRIVATE base_digest render)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS engine/*.cpp)
add_library(engine STATIC ${sources})
target_link_libraries(engine PUBLIC undo hostexec kube render PRIVATE base_digest templates)

file(GLOB sources CONFIGURE_DEPENDS doctor/*.cpp)
add_library(doctor STATIC ${sources})
target_link_libraries(doctor PUBLIC engine)

file(GLOB sources CONFIGURE_DEPENDS pool/*.cpp)
add_library(pool STATIC ${sources})
target_link_libraries(pool PUBLIC kube render PRIVATE base_digest)

file(GLOB sources CONFIGURE_DEPENDS manifests/*.cpp)
add_library(manifests STATIC ${sources})
target_link_libraries(manifests PUBLIC pool PRIVATE base_digest templates)

file(GLOB sources CONFIGURE_DEPENDS controller/*.cpp)
add_library(controller STATIC ${sources})
target_link_libraries(controller PUBLIC manifests PRIVATE PkgConfig::prometheus)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cpp daemon/*.cpp sidecar/*.cpp)
add_executable(nodesmith ${sources})
target_link_libraries(nodesmith PRIVATE doctor controller envd base_digest templates CLI11::CLI11)
set_property(SOURCE cli/arguments.cpp PROPERTY COMPILE_DEFINITIONS NODESMITH_VERSION="${PROJECT_VERSION}")
