# Written once for both devices with runtime/loops.hpp, and compiled by nvcc where there is one.
set(portable_sources
  apsp/decode.cpp
  apsp/potentials.cpp
  apsp/summary.cpp
  apsp/tight_edges.cpp
  apsp/weights.cpp
  group/keys.cpp
  group/members.cpp
  group/passes.cpp
  percentile/passes.cpp
  primitives/random.cpp)

add_library(rankwise_kernels STATIC
  ${portable_sources}
  apsp/closure.cpp
  apsp/min_plus.cpp
  apsp/predecessors.cpp
  group/accumulate.cpp
  group/survey.cpp
  percentile/classify.cpp
  percentile/select.cpp
  primitives/sort.cpp
  primitives/transpose.cpp
  runtime/cpu_stream.cpp)
target_compile_definitions(rankwise_kernels PRIVATE RANKWISE_INSIDE_KERNELS)
target_link_libraries(rankwise_kernels PUBLIC rankwise_settings PRIVATE hwy::hwy)

if(with_cuda)
  set_source_files_properties(${portable_sources} PROPERTIES LANGUAGE CUDA)
  target_sources(rankwise_kernels PRIVATE
    apsp/closure.cu
    apsp/predecessors.cu
    group/accumulate.cu
    group/survey.cu
    percentile/classify.cu
    percentile/select.cu
    primitives/sort.cu
    primitives/transpose.cu
    runtime/gpu.cpp
    runtime/small_fetch.cu)
  target_link_libraries(rankwise_kernels PRIVATE CUDA::cudart_static)
else()
  target_sources(rankwise_kernels PRIVATE runtime/no_gpu.cpp)
endif()
