// Makes the CPU show mistakes that otherwise need a GPU: using a broadcast before waiting for it, or
// changing what is still being sent.
#pragma once

#include <gtest/gtest.h>

#include "comm/transport.hpp"

namespace rankwise::testing {

/// A broadcast poisons the receivers' memory at once, and delivers only when it is awaited.
class LateTransport final : public Transport {
 public:
  LateTransport(World& world, Transport& real) : Transport(world), real_(real) {}

  const char* name() const override { return "late"; }

 private:
  Broadcast broadcast(Stream& stream, Bytes data, int root) override {
    // Zeros are the worst poison for a minimum.
    if (world().rank() != root) stream.upload(data, std::vector<std::byte>(data.size()).data());
    return [this, &stream, data, root, at_start = stream.download(data)] {
      EXPECT_TRUE(stream.download(data) == at_start) << "memory changed during its broadcast";
      real_.start_broadcast(stream, data, root);
      real_.await();
      return true;
    };
  }

  void reduce(Stream& stream, Span<int64_t> values, Reduction reduction) override {
    real_.all_reduce(stream, values, reduction);
  }

  void exchange(Stream& stream, const std::vector<Bytes>& sends,
                const std::vector<Bytes>& receives) override {
    real_.all_to_all(stream, sends, receives);
  }

  Transport& real_;
};

}  // namespace rankwise::testing
