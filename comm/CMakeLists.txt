add_library(rankwise_comm STATIC
  binding.cpp
  mpi_channel.cpp
  mpi_process.cpp
  mpi_transport.cpp
  transport.cpp
  turns.cpp
  watchdog.cpp
  world.cpp)
# Only a program that owns its process links this, so it stays an object of its own.
set_source_files_properties(mpi_process.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
export_headers(rankwise_comm comm)
target_link_libraries(rankwise_comm PUBLIC rankwise_kernels MPI::MPI_CXX)

if(with_cuda)
  target_sources(rankwise_comm PRIVATE nccl_transport.cpp)
  target_link_libraries(rankwise_comm PRIVATE NCCL::nccl CUDA::cudart_static)
endif()
