# cmake --install, and the Debian package.

# The libraries of a site's modules are then found without those modules. The built program has the same search
# path, since CMake would otherwise add an empty entry, which stands for the current folder.
set_target_properties(rankwise PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
if(bundled_libraries)
  set_target_properties(rankwise PROPERTIES INSTALL_RPATH "$ORIGIN/lib/rankwise;$ORIGIN/../lib/rankwise")
  file(GLOB arrow_notices ${PYARROW_DIR}/../pyarrow-*.dist-info/licenses/*)
  install(FILES ${bundled_libraries} ${arrow_notices} DESTINATION lib/rankwise)
endif()
install(TARGETS rankwise)
install(PROGRAMS jobs/one-node.sh TYPE BIN RENAME rankwise-node)
install(PROGRAMS jobs/scaling.sh TYPE BIN RENAME rankwise-scaling)
install(DIRECTORY jobs/slurm input DESTINATION ${CMAKE_INSTALL_DATADIR}/rankwise USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs/ TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rankwise project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Exact shortest paths, percentiles, groups, neighbours and trees on GPUs or CPUs")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "An MPI program whose answers have the same bits on any number of ranks.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
