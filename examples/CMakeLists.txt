# cmake -S . -B build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.22)
project(rankwise_examples LANGUAGES CXX)

find_package(rankwise REQUIRED)
find_package(CUDAToolkit QUIET)
enable_testing()

foreach(example field_percentiles repeated_search streamed_sort train_and_predict)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE rankwise::rankwise)
  foreach(ranks 1 3)
    add_test(NAME ${example}_on_${ranks}
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${example}>)
    # Open MPI 4 and 5 otherwise refuse more ranks than cores.
    set_tests_properties(${example}_on_${ranks} PROPERTIES ENVIRONMENT
      "OMPI_MCA_rmaps_base_oversubscribe=1;PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe")
  endforeach()
endforeach()

if(rankwise_WITH_CUDA AND CUDAToolkit_FOUND)
  target_compile_definitions(repeated_search PRIVATE WITH_CUDA)
  target_link_libraries(repeated_search PRIVATE CUDA::cudart_static)
endif()
