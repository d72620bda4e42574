// NCCL's functions for the Python package, loaded at their first use. A process can hold one NCCL, and
// PyTorch fails to import beside one that is older than its own.
#include <dlfcn.h>
#include <nccl.h>

#include "kernels/runtime/error.hpp"

namespace {

template <class Result, class... Parameters>
auto find_in_nccl(Result (* /*like*/)(Parameters...), const char* name) {
  void* const library = dlopen("libnccl.so.2", RTLD_NOW);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr)
    throw rankwise::fault("NCCL cannot be loaded: {}; transport=\"mpi\" does without it", dlerror());
  return reinterpret_cast<Result (*)(Parameters...)>(function);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define ON_DEMAND(Result, name, parameters, arguments)      \
  Result name parameters {                                  \
    static const auto function = find_in_nccl(name, #name); \
    return function arguments;                              \
  }

ON_DEMAND(const char*, ncclGetErrorString, (ncclResult_t status), (status))
ON_DEMAND(const char*, ncclGetLastError, (ncclComm_t comm), (comm))
ON_DEMAND(ncclResult_t, ncclGetVersion, (int* version), (version))
ON_DEMAND(ncclResult_t, ncclGetUniqueId, (ncclUniqueId * id), (id))
ON_DEMAND(ncclResult_t, ncclCommInitRank, (ncclComm_t * comm, int ranks, ncclUniqueId id, int rank),
          (comm, ranks, id, rank))
ON_DEMAND(ncclResult_t, ncclCommDestroy, (ncclComm_t comm), (comm))
ON_DEMAND(ncclResult_t, ncclCommAbort, (ncclComm_t comm), (comm))
ON_DEMAND(ncclResult_t, ncclCommGetAsyncError, (ncclComm_t comm, ncclResult_t* status), (comm, status))
ON_DEMAND(ncclResult_t, ncclGroupStart, (), ())
ON_DEMAND(ncclResult_t, ncclGroupEnd, (), ())
ON_DEMAND(ncclResult_t, ncclBroadcast,
          (const void* from, void* to, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
           cudaStream_t stream),
          (from, to, count, type, root, comm, stream))
ON_DEMAND(ncclResult_t, ncclAllReduce,
          (const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t operation,
           ncclComm_t comm, cudaStream_t stream),
          (from, to, count, type, operation, comm, stream))
ON_DEMAND(ncclResult_t, ncclSend,
          (const void* from, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
           cudaStream_t stream),
          (from, count, type, peer, comm, stream))
ON_DEMAND(ncclResult_t, ncclRecv,
          (void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, cudaStream_t stream),
          (to, count, type, peer, comm, stream))
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
