# CPack reads this for each kind of package, once the programs are built. See Install.cmake.
set(CPACK_PACKAGE_HOMEPAGE_URL "$ENV{NODESMITH_HOMEPAGE}")
set(CPACK_DEBIAN_PACKAGE_HOMEPAGE "$ENV{NODESMITH_HOMEPAGE}")
if(CPACK_GENERATOR STREQUAL "DEB")
  set(CPACK_INSTALL_CMAKE_PROJECTS ${build} nodesmith programs / ${build} nodesmith extras / ${build} nodesmith zsh /
                                   ${build} nodesmith licenses /)
  debian_dependencies(packages ${program} ${CPACK_DEBIAN_PACKAGE_ARCHITECTURE})
  list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
else()
  set(CPACK_INSTALL_CMAKE_PROJECTS ${build} nodesmith bundle / ${build} nodesmith extras /)
endif()
