cmake_minimum_required(VERSION 3.22)
project(rankwise VERSION 0.1.0 LANGUAGES C CXX)

option(RANKWISE_CUDA "Build the GPU path if nvcc is found" ON)
option(RANKWISE_COMMON_GPUS "Build machine code for all common GPUs, as for a package" OFF)
option(RANKWISE_TESTS "Build the test programs" OFF)
option(RANKWISE_SANITIZE "With Clang: add sanitizers, and build the fuzzer with the tests" OFF)
option(RANKWISE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/cuda.cmake)

set(MPI_CXX_SKIP_MPICXX ON)
set(HDF5_PREFER_PARALLEL ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 that was found is serial. Install one built with MPI, or point HDF5_ROOT at it.")
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options iostreams)
find_package(ZLIB REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(hwy 1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Iconv REQUIRED)
find_package(pugixml 1.11 REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
# It must stand on the same HDF5. Debian has it under another name, and its CMake package gives a wrong include path.
find_library(NETCDF_LIBRARY NAMES netcdf_mpi netcdf HINTS ${NETCDF_ROOT}/lib NAMES_PER_DIR REQUIRED)
cmake_path(GET NETCDF_LIBRARY PARENT_PATH netcdf_folder)
find_path(NETCDF_INCLUDE_DIR netcdf.h HINTS ${netcdf_folder}/netcdf/mpi/include ${netcdf_folder}/../include REQUIRED)

# Contraction is off on both devices, so that a formula rounds the same way on each.
set(host_flags -Wall -Wextra -Wshadow -ffp-contract=off $<$<BOOL:${RANKWISE_WERROR}>:-Werror>)
list(TRANSFORM host_flags REPLACE "-[Wf][-a-z=]+" "-Xcompiler=\\0" OUTPUT_VARIABLE cuda_flags)
list(APPEND cuda_flags --fmad=false --expt-relaxed-constexpr -lineinfo -Xcompiler=${OpenMP_CXX_FLAGS}
     $<$<BOOL:${RANKWISE_WERROR}>:--Werror=all-warnings>)

if(with_cuda)
  set(cuda_literal true)
else()
  set(cuda_literal false)
endif()
configure_file(cmake/build_info.hpp.in generated/build_info.hpp @ONLY)

add_library(rankwise_settings INTERFACE)
target_include_directories(rankwise_settings INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
target_compile_options(rankwise_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
target_link_libraries(rankwise_settings INTERFACE fmt::fmt OpenMP::OpenMP_CXX)

if(RANKWISE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(rankwise_settings INTERFACE ${sanitizers} -fno-pie -gline-tables-only -Wno-pass-failed)
  # At a fixed address, the sanitizers' tables need no relocation at each start.
  target_link_options(rankwise_settings INTERFACE ${sanitizers} -no-pie -fuse-ld=lld)
endif()

add_subdirectory(kernels)
add_subdirectory(comm)
add_subdirectory(src)
if(RANKWISE_TESTS)
  add_subdirectory(tests)
endif()
include(cmake/install.cmake)
