#include <nccl.h>

#include <exception>

#include "comm/transport.hpp"
#include "comm/versions.hpp"
#include "kernels/runtime/cuda.hpp"

namespace rankwise {
namespace {

void check_nccl(ncclResult_t status, const char* call) {
  if (status == ncclSuccess) return;
  throw fault("{} failed: {} {}; set NCCL_DEBUG=WARN for details", call, ncclGetErrorString(status),
              ncclGetLastError(nullptr)) |
      Remedy{"comm", "{} does without NCCL", "mpi"};
}

class NcclTransport final : public Transport {
 public:
  NcclTransport(World& world, Stream& stream) : Transport(world) {
    if (world.size() == 1) return;  // Starting NCCL would cost half a second, for nothing.
    ncclUniqueId id{};
    if (world.is_root()) check_nccl(ncclGetUniqueId(&id), "ncclGetUniqueId");
    id = world.all_gather(id).front();
    world.watchdog().watch("NCCL to start", [&] {
      check_nccl(ncclCommInitRank(&communicator_, world.size(), id, world.rank()), "ncclCommInitRank");
    });
    world.watchdog().watch("NCCL to connect", [&] { connect(stream); });
  }

  // On the way to an error the other ranks may be gone, and waiting for them would hang. Exit frees it then.
  ~NcclTransport() override {
    if (communicator_ == nullptr || std::uncaught_exceptions() > 0) return;
    // The results are complete, so a failure here has nothing left to spoil.
    world().watchdog().watch("NCCL to end", [&] { static_cast<void>(ncclCommDestroy(communicator_)); });
  }

  const char* name() const override { return "nccl"; }

  void abort() override {
    // This is on the way to reporting another failure.
    if (communicator_ != nullptr) static_cast<void>(ncclCommAbort(std::exchange(communicator_, nullptr)));
  }

 private:
  /// NCCL takes its buffers at the first use of each algorithm and each peer, and they can pass 4 GB. So all
  /// are used here, before the free memory is measured. Small and large messages go by different algorithms.
  void connect(Stream& stream) {
    constexpr int64_t large_bytes = 16 << 20;
    const Allocation memory = stream.allocate(large_bytes);
    const Bytes all(memory.get(), large_bytes);
    stream.zero(all);
    for (const int64_t bytes : {int64_t{sizeof(int64_t)}, large_bytes}) {
      reduce(stream, all.slice({0, bytes}).as<int64_t>(), Reduction::sum);
      poll_until(broadcast(stream, all.slice({0, bytes}), 0));
    }
    const int64_t each = large_bytes / (world().size() + 1);
    std::vector<Bytes> sends(world().size(), all.slice({0, each}));
    std::vector<Bytes> receives;
    for (int64_t peer = 1; peer <= world().size(); ++peer)
      receives.push_back(all.slice({peer * each, (peer + 1) * each}));
    sends[world().rank()] = receives[world().rank()] = {};
    exchange(stream, sends, receives);
  }

  Broadcast broadcast(Stream& stream, Bytes data, int root) override {
    // The first call blocks while it connects the ranks.
    world().wait("a broadcast", [&] {
      check_nccl(ncclBroadcast(data.address(), data.address(), data.size(), ncclUint8, root, communicator_,
                               cuda_stream(stream)),
                 "ncclBroadcast");
    });
    return [this, &stream] { return is_done(stream); };
  }

  void reduce(Stream& stream, Span<int64_t> values, Reduction reduction) override {
    const ncclRedOp_t operation = reduction == Reduction::sum   ? ncclSum
                                  : reduction == Reduction::min ? ncclMin
                                                                : ncclMax;
    check_nccl(ncclAllReduce(values.address(), values.address(), values.size(), ncclInt64, operation,
                             communicator_, cuda_stream(stream)),
               "ncclAllReduce");
    finish(stream);
  }

  void exchange(Stream& stream, const std::vector<Bytes>& sends,
                const std::vector<Bytes>& receives) override {
    check_nccl(ncclGroupStart(), "ncclGroupStart");
    for (int peer = 0; peer < world().size(); ++peer) {
      if (const Bytes data = sends[peer]; data.size() > 0) {
        check_nccl(ncclSend(data.address(), data.size(), ncclUint8, peer, communicator_, cuda_stream(stream)),
                   "ncclSend");
      }
      if (const Bytes data = receives[peer]; data.size() > 0) {
        check_nccl(ncclRecv(data.address(), data.size(), ncclUint8, peer, communicator_, cuda_stream(stream)),
                   "ncclRecv");
      }
    }
    check_nccl(ncclGroupEnd(), "ncclGroupEnd");
    finish(stream);
  }

  /// A stream whose peer has failed never becomes idle, so this polls instead of synchronising.
  void finish(Stream& stream) {
    poll_until([&] { return is_done(stream); });
  }

  bool is_done(Stream& stream) {
    ncclResult_t status = ncclSuccess;
    check_nccl(ncclCommGetAsyncError(communicator_, &status), "ncclCommGetAsyncError");
    // Unwinding frees pinned memory, which would wait for the kernel that is stuck.
    if (status != ncclSuccess) abort();
    check_nccl(status, "a collective of NCCL");
    return stream.idle();
  }

  ncclComm_t communicator_ = nullptr;
};

}  // namespace

std::string nccl_version() {
  int code = 0;
  check_nccl(ncclGetVersion(&code), "ncclGetVersion");
  return fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

std::unique_ptr<Transport> make_nccl_transport(World& world, Stream& stream) {
  return std::make_unique<NcclTransport>(world, stream);
}

}  // namespace rankwise
