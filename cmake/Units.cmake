# compile_together(TARGET NAME FILE...) adds these files, which may be patterns, to TARGET as the one translation unit
# units/NAME.cpp. Alone, a file spends most of its time on the same library headers and templates as its neighbours.
# So the names in the anonymous namespaces of one unit must differ. A file that TARGET has already stays apart.
#
# CMake's own UNITY_BUILD writes absolute paths, with which ccache would not share results between clones.
function(compile_together target name)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  get_target_property(apart ${target} SOURCES)
  list(REMOVE_ITEM files ${apart})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(text "")
  foreach(file IN LISTS files)
    string(APPEND text "#include \"${folder}/${file}\"  // NOLINT(bugprone-suspicious-include)\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/units/${name}.cpp CONTENT "${text}")
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/units/${name}.cpp)
endfunction()

# compile_folders(TARGET FOLDER...) makes one such unit of each folder, without its subfolders.
function(compile_folders target)
  foreach(folder IN LISTS ARGN)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    string(REPLACE / - name ${name})
    compile_together(${target} ${name} ${folder}/*.cpp)
  endforeach()
endfunction()
