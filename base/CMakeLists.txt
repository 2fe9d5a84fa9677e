add_library(base STATIC text.cpp)
compile_together(base base architecture.cpp clock.cpp error.cpp node_files.cpp reason.cpp secrets.cpp)
target_link_libraries(base PUBLIC tl::expected)
# Every byte of every input goes through it.
set_property(SOURCE text.cpp PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

# Apart from the rest, so that the static guard does not link OpenSSL.
add_library(base_digest STATIC digest.cpp)
target_link_libraries(base_digest PUBLIC base PRIVATE ${static_crypto})
