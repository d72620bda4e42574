#include <cstring>
#include <new>

#include "kernels/runtime/huge_pages.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise {
namespace {

constexpr int64_t cache_line = 64;

class CpuStream final : public Stream {
 public:
  explicit CpuStream(int threads) : Stream(false, threads) {}

  std::unique_ptr<Stream> make_urgent_stream() const override { return make_cpu_stream(threads()); }

  Allocation allocate(int64_t bytes) override {
    const bool large = bytes >= huge_page;
    const auto alignment = static_cast<std::align_val_t>(large ? huge_page : cache_line);
    auto* memory = static_cast<std::byte*>(::operator new(bytes, alignment));
    prefer_huge_pages(memory, bytes);
    return {memory, [alignment](std::byte* address) { ::operator delete(address, alignment); }};
  }

  Allocation allocate_host(int64_t bytes) override { return allocate(bytes); }

  void copy(void* to, const void* from, int64_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  void zero(Bytes bytes) override { std::fill_n(bytes.address(), bytes.size(), std::byte{0}); }

  void wait_for(Stream& /*other*/) override {}
  void synchronize() override {}
  bool idle() override { return true; }
};

}  // namespace

std::unique_ptr<Stream> make_cpu_stream(int threads) { return std::make_unique<CpuStream>(threads); }

}  // namespace rankwise
