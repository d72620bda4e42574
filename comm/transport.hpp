// One set of collectives on device memory, over NCCL or over MPI.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "comm/world.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise {

/// A collective starts after the work already queued on its stream. One runs at a time, and none of `World`
/// runs meanwhile. These do not agree on refusals: end a phase that may refuse with `World::agree`.
class Transport {
 public:
  explicit Transport(World& world) : world_(world) {}
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual const char* name() const = 0;

  /// Gives up all work without waiting for other ranks. Nothing may be called afterwards.
  virtual void abort() {}

  /// Returns at once. Until `await`, `stream` is the transport's, and `data` may only be read, by the root.
  void start_broadcast(Stream& stream, Bytes data, int root);
  /// Does the host's part of the broadcast under way: once, and then for as long as `busy` has work.
  void advance_beside(Stream& busy);

  /// Returns when the broadcast under way, if there is one, has finished on this rank.
  void await();

  void all_reduce(Stream& stream, Span<int64_t> values, Reduction reduction);
  /// One entry for each rank in both lists. The size of a send equals that of its receive.
  void all_to_all(Stream& stream, std::vector<Bytes> sends, std::vector<Bytes> receives);
  /// `shares` says which bytes of `data` each rank has filled. Afterwards all ranks have all of them.
  void all_gather(Stream& stream, Bytes data, const std::vector<Range>& shares);

 protected:
  /// Takes a broadcast as far as it can without waiting, and says whether that has finished it.
  using Broadcast = std::function<bool()>;

  World& world() const { return world_; }

  // Called only with more than one rank.
  virtual Broadcast broadcast(Stream& stream, Bytes data, int root) = 0;
  virtual void reduce(Stream& stream, Span<int64_t> values, Reduction reduction) = 0;
  /// This rank's own entries are empty.
  virtual void exchange(Stream& stream, const std::vector<Bytes>& sends,
                        const std::vector<Bytes>& receives) = 0;

 private:
  World& world_;
  Broadcast under_way_;
  std::function<void()> postponed_;  ///< Ranks that take turns start a broadcast only as they await it.
};

/// Serves CPUs, and GPUs through host memory.
std::unique_ptr<Transport> make_mpi_transport(World& world, MpiChannel channel);

/// Collective. Exists only in a build with CUDA, and returns with all of NCCL's buffers taken.
std::unique_ptr<Transport> make_nccl_transport(World& world, Stream& stream);

}  // namespace rankwise
