# Written once for both devices with runtime/loops.hpp or tasks.hpp, and compiled by nvcc where there is one.
set(portable_sources
  apsp/decode.cpp
  apsp/detours.cpp
  apsp/links.cpp
  apsp/multi_source_bfs.cpp
  apsp/potentials.cpp
  apsp/summary.cpp
  apsp/tallies.cpp
  apsp/targets.cpp
  apsp/tight_edges.cpp
  apsp/weights.cpp
  climate/exceed.cpp
  climate/pools.cpp
  group/keys.cpp
  group/members.cpp
  group/passes.cpp
  group/weights.cpp
  knn/bounds.cpp
  knn/by_sorting.cpp
  knn/clusters.cpp
  knn/copies.cpp
  knn/lists.cpp
  knn/mapping.cpp
  knn/pairs.cpp
  knn/regions.cpp
  knn/tree.cpp
  percentile/passes.cpp
  primitives/calendar.cpp
  primitives/filter.cpp
  primitives/random.cpp
  primitives/strided_copy.cpp
  tree/attributes.cpp
  tree/children.cpp
  tree/columns.cpp
  tree/labels.cpp
  tree/logs.cpp
  tree/partition.cpp
  tree/plant.cpp
  tree/samples.cpp
  tree/splits.cpp
  tree/subtrees.cpp
  tree/tallies.cpp
  tree/votes.cpp)

# CMake joins no CUDA sources by itself. All in one would compile more slowly than these parts do.
if(CMAKE_UNITY_BUILD AND with_cuda)
  set(joined_sources "")
  foreach(folders apsp knn tree "climate|group|percentile|primitives")
    set(part ${portable_sources})
    list(FILTER part INCLUDE REGEX "^(${folders})/")
    list(REMOVE_ITEM portable_sources ${part})
    list(JOIN part "\"\n#include \"kernels/" includes)
    string(MAKE_C_IDENTIFIER "${folders}" name)
    file(CONFIGURE OUTPUT portable_${name}.cpp CONTENT "#include \"kernels/${includes}\"\n")
    list(APPEND joined_sources ${CMAKE_CURRENT_BINARY_DIR}/portable_${name}.cpp)
  endforeach()
  list(APPEND portable_sources ${joined_sources})
endif()

add_library(rankwise_kernels STATIC
  ${portable_sources}
  apsp/closure.cpp
  apsp/min_plus.cpp
  apsp/path_counts.cpp
  apsp/predecessors.cpp
  apsp/sweeps.cpp
  group/accumulate.cpp
  group/survey.cpp
  knn/codes.cpp
  knn/filter.cpp
  knn/pool.cpp
  knn/scan.cpp
  knn/search.cpp
  knn/walk.cpp
  percentile/classify.cpp
  percentile/select.cpp
  primitives/prefix_sums.cpp
  primitives/sort.cpp
  primitives/transpose.cpp
  runtime/cpu_stream.cpp
  runtime/device.cpp)
# Highway includes a source file once for each instruction set, so these cannot be joined.
set_source_files_properties(apsp/min_plus.cpp apsp/sweeps.cpp knn/filter.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Even where the rest is built in haste.
target_compile_options(rankwise_kernels PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O3>)
export_headers(rankwise_kernels kernels)
target_compile_definitions(rankwise_kernels PRIVATE RANKWISE_INSIDE_KERNELS)
target_link_libraries(rankwise_kernels PUBLIC rankwise_settings PRIVATE hwy::hwy)

if(with_cuda)
  set_source_files_properties(${portable_sources} PROPERTIES LANGUAGE CUDA)
  target_sources(rankwise_kernels PRIVATE
    apsp/closure.cu
    apsp/path_counts.cu
    apsp/predecessors.cu
    apsp/sweeps.cu
    group/accumulate.cu
    group/small_table.cu
    group/survey.cu
    knn/encode.cu
    knn/rounds.cpp
    knn/scan.cu
    knn/score.cu
    knn/settle.cu
    knn/walk.cu
    percentile/classify.cu
    percentile/select.cu
    primitives/prefix_sums.cu
    primitives/sort.cu
    primitives/transpose.cu
    runtime/gpu.cpp
    runtime/probe.cu
    runtime/small_copies.cu
    tree/partition.cu)
  target_link_libraries(rankwise_kernels PRIVATE CUDA::cudart_static)

  # Warpgroup instructions exist for sm_90a alone, and are launched only there.
  add_library(rankwise_hopper OBJECT knn/score_hopper.cu)
  set_target_properties(rankwise_hopper PROPERTIES CUDA_ARCHITECTURES OFF)
  target_compile_options(rankwise_hopper PRIVATE -gencode=arch=compute_90a,code=sm_90a)
  export_headers(rankwise_hopper kernels)
  target_link_libraries(rankwise_hopper PRIVATE rankwise_settings)
  target_sources(rankwise_kernels PRIVATE $<TARGET_OBJECTS:rankwise_hopper>)
else()
  target_sources(rankwise_kernels PRIVATE runtime/no_gpu.cpp)
endif()
