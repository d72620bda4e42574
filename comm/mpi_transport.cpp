// MPI is given host memory only: a CUDA-aware MPI can deadlock beside NCCL.
#include <algorithm>
#include <map>
#include <memory>
#include <optional>

#include "comm/transport.hpp"

namespace rankwise {
namespace {

/// Device memory as MPI may use it: a host copy for a GPU, and the memory itself for a CPU.
class OnHost {
 public:
  OnHost(Stream& stream, Bytes data)
      : stream_(stream), data_(data), copy_(stream.on_gpu() ? data.size() : 0) {}

  std::span<std::byte> bytes() {
    return stream_.on_gpu() ? std::span(copy_) : std::span(data_.address(), data_.size());
  }

  void fetch() {
    stream_.copy(copy_.data(), data_.address(), std::ssize(copy_));
    stream_.synchronize();
  }

  void put_back() {
    stream_.copy(data_.address(), copy_.data(), std::ssize(copy_));
    stream_.synchronize();
  }

 private:
  Stream& stream_;
  Bytes data_;
  std::vector<std::byte> copy_;
};

class MpiTransport final : public Transport {
 public:
  MpiTransport(World& world, MpiChannel channel) : Transport(world), channel_(channel) {}

  const char* name() const override { return "mpi"; }

 private:
  // No second thread calls MPI: before 4.1.7 and 5.0.4, Open MPI can then corrupt data on InfiniBand.
  Broadcast broadcast(Stream& stream, Bytes data, int root) override {
    struct State {
      OnHost host;
      std::optional<MpiRequests> requests = {};
    };
    Broadcast advance = [this, &stream, root, state = std::make_shared<State>(State{{stream, data}})] {
      const bool sends = world().rank() == root;
      if (!state->requests) {
        if (sends && !stream.idle()) return false;
        if (sends) state->host.fetch();
        state->requests = channel_.start_broadcast(state->host.bytes(), root);
      }
      if (!state->requests->are_done()) return false;
      if (!sends) state->host.put_back();
      return true;
    };
    return advance() ? Broadcast() : advance;
  }

  void reduce(Stream& stream, Span<int64_t> values, Reduction reduction) override {
    std::vector<int64_t> host = stream.download(values);
    channel_.all_reduce(host, reduction);
    stream.upload(values, host.data());
  }

  /// From a GPU it goes in rounds, whose host copies together take half of what one message may.
  void exchange(Stream& stream, const std::vector<Bytes>& sends,
                const std::vector<Bytes>& receives) override {
    if (!stream.on_gpu()) return exchange_whole(stream, sends, receives);
    const int64_t step = ceil_div(channel_.message_bytes(), int64_t{4} * world().size());
    const int64_t longest = std::max(std::ranges::max(sends, {}, &Bytes::size).size(),
                                     std::ranges::max(receives, {}, &Bytes::size).size());
    for (int64_t first = 0; first < longest; first += step) {
      const auto cut = [&](std::vector<Bytes> all) {
        for (Bytes& each : all)
          each = first < each.size() ? each.slice({first, std::min(first + step, each.size())}) : Bytes();
        return all;
      };
      exchange_whole(stream, cut(sends), cut(receives));
    }
  }

  void exchange_whole(Stream& stream, const std::vector<Bytes>& sends, const std::vector<Bytes>& receives) {
    // The same bytes often go to every rank, and are fetched once.
    std::map<std::pair<std::byte*, int64_t>, OnHost> outgoing;
    std::vector<OnHost> incoming;
    std::vector<std::span<const std::byte>> host_sends;
    std::vector<std::span<std::byte>> host_receives;
    incoming.reserve(receives.size());
    for (size_t peer = 0; peer < sends.size(); ++peer) {
      const auto [entry, is_new] =
          outgoing.try_emplace({sends[peer].address(), sends[peer].size()}, stream, sends[peer]);
      if (is_new) entry->second.fetch();
      host_sends.emplace_back(entry->second.bytes());
      host_receives.push_back(incoming.emplace_back(stream, receives[peer]).bytes());
    }
    channel_.exchange(host_sends, host_receives);
    for (OnHost& received : incoming) received.put_back();
  }

  MpiChannel channel_;
};

}  // namespace

std::unique_ptr<Transport> make_mpi_transport(World& world, MpiChannel channel) {
  return std::make_unique<MpiTransport>(world, channel);
}

}  // namespace rankwise
