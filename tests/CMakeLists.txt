find_package(GTest REQUIRED)

add_executable(rankwise_tests
  comm/binding_test.cpp
  comm/collectives_test.cpp
  kernels/closure_test.cpp
  kernels/device_test.cpp
  kernels/prefix_sums_test.cpp
  kernels/search_test.cpp
  kernels/step_test.cpp
  src/bench_test.cpp
  src/columns_test.cpp
  src/dense_test.cpp
  src/device_stager_test.cpp
  src/group_test.cpp
  src/library_climate_test.cpp
  src/library_context_test.cpp
  src/library_groups_test.cpp
  src/library_graphs_test.cpp
  src/library_jobs_test.cpp
  src/library_neighbors_test.cpp
  src/library_streams_test.cpp
  src/library_trees_test.cpp
  src/run_test.cpp
  src/sparse_test.cpp
  src/tree_test.cpp
  support/machines.cpp)
target_link_libraries(rankwise_tests PRIVATE rankwise_cli rankwise_no_arrow GTest::gtest)
foreach(job apsp climate group knn percentile tree)
  target_link_libraries(rankwise_tests PRIVATE rankwise_${job})
endforeach()
export_headers(rankwise_tests tests)
# Optimising the tests would take longer than running them.
target_compile_options(rankwise_tests PRIVATE -Og)

if(RANKWISE_SANITIZE)
  # Kernels parse nothing, so the fuzzer need not follow them.
  target_compile_options(rankwise_kernels PRIVATE -O1 -fno-sanitize=fuzzer-no-link)
  add_executable(rankwise_fuzz fuzz/commands.cpp fuzz/main.cpp fuzz/parsers.cpp)
  target_link_libraries(rankwise_fuzz PRIVATE rankwise_cli rankwise_no_arrow)
  export_headers(rankwise_fuzz tests)
  target_link_options(rankwise_fuzz PRIVATE -fsanitize=fuzzer)
endif()
