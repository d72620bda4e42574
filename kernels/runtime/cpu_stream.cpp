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
    in_pieces(bytes, [&](int64_t first, int64_t count) {
      std::memcpy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first, count);
    });
  }

  void zero(Bytes bytes) override {
    in_pieces(bytes.size(),
              [&](int64_t first, int64_t count) { std::memset(bytes.address() + first, 0, count); });
  }

  void wait_for(Stream& /*other*/) override {}
  void synchronize() override {}
  bool idle() override { return true; }

 private:
  /// Fresh pages take most of the time, and threads get theirs side by side.
  template <class Work>
  void in_pieces(int64_t bytes, const Work& work) const {
    if (bytes <= 2 * huge_page) return bytes > 0 ? work(0, bytes) : void();
#pragma omp parallel for num_threads(threads())
    for (int64_t first = 0; first < bytes; first += huge_page)
      work(first, std::min<int64_t>(huge_page, bytes - first));
  }
};

}  // namespace

std::unique_ptr<Stream> make_cpu_stream(int threads) { return std::make_unique<CpuStream>(threads); }

}  // namespace rankwise
