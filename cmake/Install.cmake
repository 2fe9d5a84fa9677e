# What `cmake --install` and CPack lay out. A plain install has the first three components.
#   programs   the three programs side by side in bin, since nodesmith looks for the other two beside itself
#   extras     the kubectl plugin's link, completion for bash and fish, and the documents' schemas
#   zsh        its completion, where this machine's zsh looks
#   licenses   the licence texts of what is compiled into the programs: with those three, the .deb
#   image      what nodesmith loads, where its loader looks, and the CA certificates: with `programs`, the image
#   bundle     the programs with their libraries and loader in one folder, for any distribution: the tarball and the .rpm
# The last two bring their own licence texts. Those come from Debian's packages, and need a build by Ninja.
include(GNUInstallDirs)

set(programs nodesmith nodesmith-guard nodesmith-envd)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(data ${CMAKE_INSTALL_DATADIR})

install(TARGETS ${programs} DESTINATION bin COMPONENT programs)
# packaging/licenses.sh reads these.
foreach(program IN LISTS programs)
  target_link_options(${program} PRIVATE LINKER:-Map=$<TARGET_FILE:${program}>.map)
endforeach()

file(CREATE_LINK nodesmith ${PROJECT_BINARY_DIR}/kubectl-nodesmith SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/kubectl-nodesmith DESTINATION bin COMPONENT extras)
install(FILES ${packaging}/completion/nodesmith.bash DESTINATION ${data}/bash-completion/completions RENAME nodesmith
        COMPONENT extras)
install(FILES ${packaging}/completion/nodesmith.fish DESTINATION ${data}/fish/vendor_completions.d COMPONENT extras)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/deploy/schemas DESTINATION ${data}/nodesmith COMPONENT extras OPTIONAL)

# zsh looks in site-functions under /usr/local. Under /usr, Debian's looks in vendor-completions.
install(CODE "set(completion [[${packaging}/completion/nodesmith.zsh]])
              set(data [[${data}]])" COMPONENT zsh)
install(CODE [[
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES "/usr/?$" AND EXISTS /etc/debian_version)
    set(folder vendor-completions)
  endif()
  cmake_path(ABSOLUTE_PATH data BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  file(INSTALL ${completion} DESTINATION ${data}/zsh/${folder} RENAME _nodesmith TYPE FILE)
]] COMPONENT zsh)

set(find_libraries "
  set(READELF [[${CMAKE_READELF}]])
  set(SYSROOT [[${CMAKE_SYSROOT}]])
  set(TRIPLET [[${CMAKE_LIBRARY_ARCHITECTURE}]])
  set(LOADED_LATER libcurl.so.4 libsystemd.so.0)
  set(program [[${PROJECT_BINARY_DIR}/bin/nodesmith]])
  include([[${PROJECT_SOURCE_DIR}/cmake/Libraries.cmake]])")

set(find_licenses "
  function(install_licenses prefix)
    execute_process(COMMAND bash [[${packaging}/licenses.sh]] [[${PROJECT_BINARY_DIR}]] [[${CMAKE_SYSROOT}]]
                            \$ENV{DESTDIR}\${prefix}/share/nodesmith/licenses \${ARGN} COMMAND_ERROR_IS_FATAL ANY)
  endfunction()")

install(CODE "${find_licenses}" CODE [[install_licenses(${CMAKE_INSTALL_PREFIX})]] COMPONENT licenses EXCLUDE_FROM_ALL)

install(CODE "${find_libraries}" CODE "${find_licenses}" CODE [[
  loader_of(loader ${program})
  install_libraries(copied ${program} ${CMAKE_INSTALL_PREFIX}/lib/${TRIPLET} ${CMAKE_INSTALL_PREFIX}${loader})
  file(INSTALL /etc/ssl/certs/ca-certificates.crt DESTINATION ${CMAKE_INSTALL_PREFIX}/etc/ssl/certs TYPE FILE)
  # That file is generated, so no package has it. This folder is what it is made from.
  install_licenses(${CMAKE_INSTALL_PREFIX}/usr ${copied} ca-certificates.crt=/usr/share/ca-certificates/mozilla)
]] COMPONENT image EXCLUDE_FROM_ALL)

install(TARGETS ${programs} DESTINATION lib/nodesmith COMPONENT bundle EXCLUDE_FROM_ALL)
install(PROGRAMS ${packaging}/nodesmith.sh DESTINATION bin RENAME nodesmith COMPONENT bundle EXCLUDE_FROM_ALL)
install(FILES ${packaging}/completion/nodesmith.zsh DESTINATION ${data}/zsh/site-functions RENAME _nodesmith
        COMPONENT bundle EXCLUDE_FROM_ALL)
install(CODE "${find_libraries}" CODE "${find_licenses}" CODE [[
  install_libraries(copied ${program} ${CMAKE_INSTALL_PREFIX}/lib/nodesmith ${CMAKE_INSTALL_PREFIX}/lib/nodesmith/ld.so)
  install_licenses(${CMAKE_INSTALL_PREFIX} ${copied})
]] COMPONENT bundle EXCLUDE_FROM_ALL)

string(REPLACE x86_64 amd64 architecture ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE aarch64 arm64 architecture ${architecture})

set(CPACK_GENERATOR DEB RPM TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME nodesmith-${PROJECT_VERSION}-linux-${architecture})
set(CPACK_PACKAGE_VENDOR "The nodesmith project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR} CACHE STRING "The .deb's Maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "configures the kubelet, containerd and host of a Kubernetes node")
set(CPACK_PACKAGE_DESCRIPTION "It makes a node match its documents, or leaves it exactly as it was.
The package starts no service and changes no configuration.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${architecture})
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_GROUP Applications/System)
set(CPACK_RPM_PACKAGE_LICENSE LicenseRef-see-usr-share-nodesmith-licenses)
# Without one, CPack puts in an entry under the name of its own author.
set(CPACK_RPM_CHANGELOG_FILE /dev/null)
# The bundle's libraries are for nodesmith alone, and it needs only what its launcher runs.
set(CPACK_RPM_PACKAGE_AUTOREQPROV no)
set(CPACK_RPM_PACKAGE_REQUIRES "/bin/sh, /usr/bin/readlink")
# Any rpm reads this, whatever the building one prefers.
set(CPACK_RPM_COMPRESSION_TYPE gzip)
# rpmbuild would strip Debian's libraries, and link to each from the system's /usr/lib/.build-id.
set(CPACK_RPM_SPEC_INSTALL_POST /bin/true)
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/Package.cmake)
file(WRITE ${CPACK_PROJECT_CONFIG_FILE} "${find_libraries}
  set(build [[${PROJECT_BINARY_DIR}]])
  include([[${PROJECT_SOURCE_DIR}/cmake/Package.cmake]])")
include(CPack)
