# What the static guard may link: the C library and nothing else.
add_library(hostexec_core STATIC)
compile_together(hostexec_core hostexec-core command.cpp descriptors.cpp durable.cpp folder_lock.cpp journal.cpp
                 node_root.cpp processes.cpp supervisor.cpp systemctl.cpp trees.cpp)
target_link_libraries(hostexec_core PUBLIC base)

add_library(hostexec STATIC log.cpp)
compile_together(hostexec hostexec archive.cpp curl_request.cpp decompressor.cpp download.cpp http.cpp shared_library.cpp
                 systemd_bus.cpp tar_reader.cpp tree_outline.cpp tree_writer.cpp watcher.cpp)
target_link_libraries(hostexec PUBLIC hostexec_core PRIVATE ${static_archive} ${static_lzma} ${static_z} ${static_zstd}
                                                            spdlog::spdlog_header_only)
set_property(SOURCE log.cpp PROPERTY COMPILE_DEFINITIONS FMT_HEADER_ONLY)
