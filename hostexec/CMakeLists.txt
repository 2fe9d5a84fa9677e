# What the static guard may link: the C library and nothing else.
add_library(hostexec_core STATIC command.cpp durable.cpp folder_lock.cpp journal.cpp node_root.cpp processes.cpp
                                 supervisor.cpp systemctl.cpp)
target_link_libraries(hostexec_core PUBLIC base)

add_library(hostexec STATIC http.cpp log.cpp systemd_bus.cpp watcher.cpp)
target_link_libraries(hostexec PUBLIC hostexec_core PRIVATE PkgConfig::curl PkgConfig::systemd spdlog::spdlog)
