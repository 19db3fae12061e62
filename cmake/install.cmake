# The headers, the CMake package, the pkg-config file and the CPack archive.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/rbfsvm)

install(DIRECTORY include/rbfsvm TYPE INCLUDE)
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(TARGETS rbfsvm EXPORT rbfsvm-targets)
install(EXPORT rbfsvm-targets NAMESPACE rbfsvm:: DESTINATION ${package_folder})
write_basic_package_version_file(rbfsvm-config-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES cmake/rbfsvm-config.cmake cmake/compiled.cmake ${PROJECT_BINARY_DIR}/rbfsvm-config-version.cmake
        DESTINATION ${package_folder})

# The path is relative to the .pc file, so that an archive works wherever it is unpacked.
file(RELATIVE_PATH include_from_pc ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(RBFSVM_OPENMP AND OpenMP_CXX_FOUND)
  set(pc_openmp -fopenmp)
endif()
configure_file(cmake/rbfsvm.pc.in rbfsvm.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/rbfsvm.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME rbfsvm-${PROJECT_VERSION})
  include(CPack)
endif()
