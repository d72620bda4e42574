execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED)

nanobind_add_module(rankwise_python NB_SUPPRESS_WARNINGS
  arrays.cpp checkpoint.cpp jobs.cpp model_file.cpp module.cpp session.cpp)
export_headers(rankwise_python src/python)
target_link_libraries(rankwise_python PRIVATE rankwise_io rankwise_jobs rankwise_no_arrow)
if(with_cuda)
  target_compile_definitions(rankwise_python PRIVATE WITH_CUDA)
  target_sources(rankwise_python PRIVATE ${PROJECT_SOURCE_DIR}/comm/nccl_on_demand.cpp)
  target_link_libraries(rankwise_python PRIVATE CUDA::cudart_static NCCL::nccl ${CMAKE_DL_LIBS})
endif()
# Its own CUDA runtime must not stand in for that of another package.
target_link_options(rankwise_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)

# With build/python on its path, Python finds the package without installing it.
set(package ${PROJECT_BINARY_DIR}/python/rankwise)
set_target_properties(rankwise_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/rankwise rankwise/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/rankwise/${module} ${package}/${module} SYMBOLIC)
endforeach()
# So does NetworkX find the backend.
set(metadata ${package}-${PROJECT_VERSION}.dist-info)
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: rankwise\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${metadata}/entry_points.txt "[networkx.backends]\nrankwise = rankwise._networkx\n")
install(TARGETS rankwise_python LIBRARY DESTINATION rankwise COMPONENT python EXCLUDE_FROM_ALL)
