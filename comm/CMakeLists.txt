add_library(rankwise_comm STATIC
  binding.cpp
  mpi_channel.cpp
  mpi_process.cpp
  mpi_transport.cpp
  transport.cpp
  watchdog.cpp
  world.cpp)
export_headers(rankwise_comm comm)
target_link_libraries(rankwise_comm PUBLIC rankwise_kernels MPI::MPI_CXX)

if(with_cuda)
  target_sources(rankwise_comm PRIVATE nccl_transport.cpp)
  target_link_libraries(rankwise_comm PRIVATE NCCL::nccl CUDA::cudart_static)
endif()
