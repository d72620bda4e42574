# librankwise, and what find_package(rankwise) needs.
include(CMakePackageConfigHelpers)

add_library(rankwise_library SHARED)
foreach(layer base core apsp climate group knn percentile tree)
  target_sources(rankwise_library PRIVATE $<TARGET_OBJECTS:rankwise_${layer}>)
endforeach()
set_target_properties(rankwise_library PROPERTIES
  OUTPUT_NAME rankwise EXPORT_NAME rankwise LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
target_compile_features(rankwise_library INTERFACE cxx_std_20)
target_link_libraries(rankwise_library PRIVATE rankwise_comm PUBLIC MPI::MPI_CXX)
# Its own CUDA runtime must not stand in for the caller's.
target_link_options(rankwise_library PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rankwise)
install(TARGETS rankwise_library EXPORT rankwise-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY src/include/ TYPE INCLUDE)
install(EXPORT rankwise-targets NAMESPACE rankwise:: DESTINATION ${package_folder})
configure_file(cmake/rankwise-config.cmake.in generated/rankwise-config.cmake @ONLY)
write_basic_package_version_file(generated/rankwise-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/generated/rankwise-config.cmake
              ${PROJECT_BINARY_DIR}/generated/rankwise-config-version.cmake DESTINATION ${package_folder})
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/rankwise)
