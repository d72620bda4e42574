#include "kernels/runtime/gpu.hpp"

#include <cstdlib>
#include <cstring>
#include <limits>
#include <new>

#include "kernels/runtime/architectures.hpp"
#include "kernels/runtime/cuda.hpp"
#include "kernels/runtime/error.hpp"
#include "kernels/runtime/indexing.hpp"
#include "kernels/runtime/probe.hpp"
#include "kernels/runtime/small_copies.hpp"

namespace rankwise {
namespace {

// Destructors cannot throw. CUDA keeps an error until the next launch is checked, which then reports it.
void release_checked_later(cudaError_t /*status*/) {}

cudaDeviceProp properties_of(int ordinal) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, ordinal), "describing a GPU");
  return properties;
}

constexpr int64_t small_bytes = 512 << 10;
constexpr int64_t most_bytes_to_copy_by_kernel = 4 << 10;

bool is_in_words(const void* address, int64_t bytes) {
  return (reinterpret_cast<intptr_t>(address) | bytes) % sizeof(uint32_t) == 0;
}

using Pool = std::shared_ptr<CUmemPoolHandle_st>;
using StreamHandle = std::shared_ptr<CUstream_st>;

/// Released buffers stay in it, so that taking one again costs microseconds. It is private, so that a program
/// which uses the library keeps its own settings.
Pool make_pool(int ordinal) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal;
  cudaMemPool_t handle = nullptr;
  check_cuda(cudaMemPoolCreate(&handle, &properties), "creating a memory pool");
  Pool pool(handle, [](cudaMemPool_t made) { release_checked_later(cudaMemPoolDestroy(made)); });
  uint64_t keep = std::numeric_limits<uint64_t>::max();
  check_cuda(cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &keep),
             "setting up the memory pool");
  return pool;
}

StreamHandle make_stream(int priority) {
  cudaStream_t handle = nullptr;
  check_cuda(cudaStreamCreateWithPriority(&handle, cudaStreamNonBlocking, priority), "creating a stream");
  return {handle, [](cudaStream_t made) { release_checked_later(cudaStreamDestroy(made)); }};
}

/// On any thread. `stream` has no owner if it is gone.
void release_lasting(void* address, int ordinal, const StreamHandle& stream) {
  int current = ordinal;
  release_checked_later(cudaGetDevice(&current));
  if (current != ordinal) release_checked_later(cudaSetDevice(ordinal));
  if (stream.use_count() > 0) {
    release_checked_later(cudaFreeAsync(address, stream.get()));
  } else {
    // Memory of a pool is freed without waiting for the kernels that use it.
    release_checked_later(cudaDeviceSynchronize());
    release_checked_later(cudaFree(address));
  }
  if (current != ordinal) release_checked_later(cudaSetDevice(current));
}

/// Pinning memory takes much longer than copying it, so the latest buffers are kept for the next
/// step of a job.
class PinnedPool {
 public:
  PinnedPool() = default;
  PinnedPool(const PinnedPool&) = delete;
  PinnedPool& operator=(const PinnedPool&) = delete;
  ~PinnedPool() { keep_at_most(0); }

  /// At least `bytes`, and small ones never take a large block.
  Bytes take(int64_t bytes) {
    const auto spare = std::ranges::find_if(
        spare_, [&](Bytes block) { return block.size() >= bytes && bytes > small_bytes; });
    if (spare != spare_.end()) {
      const Bytes block = *spare;
      spare_.erase(spare);
      return block;
    }
    if (bytes > small_bytes) keep_at_most(0);  // All are too small, and would count beside the new one.
    void* memory = nullptr;
    check_cuda(cudaMallocHost(&memory, bytes), "allocating pinned memory");
    return {static_cast<std::byte*>(memory), bytes};
  }

  void give_back(Bytes block) {
    constexpr int64_t most_bytes = int64_t{96} << 20;
    release_checked_later(cudaDeviceSynchronize());  // Any stream may still be copying.
    spare_.push_back(block);
    keep_at_most(most_bytes);
  }

 private:
  void keep_at_most(int64_t bytes) {
    int64_t kept = 0;
    for (const Bytes block : spare_) kept += block.size();
    for (; kept > bytes; spare_.erase(spare_.begin())) {
      kept -= spare_.front().size();
      release_checked_later(cudaFreeHost(spare_.front().address()));
    }
  }

  std::vector<Bytes> spare_;
};

class CudaStream final : public Stream {
 public:
  CudaStream(int ordinal, bool can_launch_early, int threads, StreamHandle handle, Pool pool)
      : Stream(true, threads),
        ordinal_(ordinal),
        can_launch_early_(can_launch_early),
        pool_(std::move(pool)),
        owner_(std::move(handle)),
        handle_(owner_.get()) {
    check_cuda(cudaEventCreateWithFlags(&mark_, cudaEventDisableTiming), "creating an event");
  }

  ~CudaStream() override {
    for (const Bytes block : spare_) release_checked_later(cudaFreeAsync(block.address(), handle_));
    release_checked_later(cudaEventDestroy(mark_));
    // Lasting memory keeps the pool, but need not keep what is unused in it.
    if (!has_lent_) return;
    release_checked_later(cudaStreamSynchronize(handle_));
    release_checked_later(cudaMemPoolTrimTo(pool_.get(), 0));
  }

  cudaStream_t handle() const { return handle_; }
  /// The first kernel after a wait starts as usual, and so sees all that the host has written meanwhile.
  bool begin_launch() { return std::exchange(has_launched_, true) && can_launch_early_; }

  std::unique_ptr<Stream> make_urgent_stream() const override {
    int least = 0;
    int greatest = 0;
    check_cuda(cudaDeviceGetStreamPriorityRange(&least, &greatest), "asking for stream priorities");
    return std::make_unique<CudaStream>(ordinal_, can_launch_early_, threads(), make_stream(greatest), pool_);
  }

  Allocation allocate(int64_t bytes) override {
    if (bytes == 0) return {};
    void* memory = nullptr;
    if (const auto spare = std::ranges::find(spare_, bytes, &Bytes::size); spare != spare_.end()) {
      memory = spare->address();
      spare_.erase(spare);
    } else {
      check_cuda(cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), handle_), "allocating GPU memory");
    }
    return {static_cast<std::byte*>(memory), [this, bytes](std::byte* address) {
              release({address, bytes});
            }};
  }

  Allocation allocate_lasting(int64_t bytes) override {
    if (bytes == 0) return {};
    void* memory = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), handle_);
    if (status == cudaErrorMemoryAllocation) {
      static_cast<void>(cudaGetLastError());  // so that no later launch reports it
      throw std::bad_alloc();
    }
    check_cuda(status, "allocating GPU memory");
    has_lent_ = true;
    return {static_cast<std::byte*>(memory),
            [ordinal = ordinal_, pool = pool_, stream = std::weak_ptr(owner_)](std::byte* address) {
              release_lasting(address, ordinal, stream.lock());
            }};
  }

  bool is_current() const override { return current_gpu() == ordinal_; }

  bool lies_in(const void* address, Location location) const override {
    cudaPointerAttributes found{};
    check_cuda(cudaPointerGetAttributes(&found, address), "asking where memory lies");
    if (found.type == cudaMemoryTypeManaged) return true;
    if (found.type == cudaMemoryTypeDevice) return location == Location::gpu && found.device == ordinal_;
    return location == Location::host;
  }

  Allocation allocate_host(int64_t bytes) override {
    if (bytes == 0) return {};
    select_device();
    const Bytes block = pinned_.take(bytes);
    return {block.address(), [this, block](std::byte* /*address*/) { pinned_.give_back(block); }};
  }

  void copy(void* to, const void* from, int64_t bytes) override {
    if (bytes == 0) return;
    select_device();
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle_), "copying");
  }

  void send(void* to, const void* from, int64_t bytes) override {
    if (bytes == 0) return;
    if (bytes > small_bytes) return Stream::send(to, from, bytes);
    copy_small(to, std::memcpy(place_in_tray(bytes), from, bytes), bytes);
  }

  void fetch(void* to, const void* from, int64_t bytes) override {
    if (bytes == 0 || bytes > small_bytes) return Stream::fetch(to, from, bytes);
    std::byte* const place = place_in_tray(bytes);
    copy_small(place, from, bytes);
    synchronize();
    std::memcpy(to, place, bytes);
  }

  void zero(Bytes bytes) override {
    if (bytes.size() == 0) return;
    if (bytes.size() <= small_bytes && is_in_words(bytes.address(), bytes.size()))
      return gpu::clear_words(*this, bytes.as<uint32_t>());
    check_cuda(cudaMemsetAsync(bytes.address(), 0, bytes.size(), handle_), "clearing memory");
  }

  void wait_for(Stream& other) override {
    check_cuda(cudaEventRecord(mark_, cuda_stream(other)), "recording an event");
    check_cuda(cudaStreamWaitEvent(handle_, mark_), "ordering two streams");
  }

  void synchronize() override {
    select_device();
    check_cuda(cudaStreamSynchronize(handle_), "running kernels");
    used_in_tray_ = 0;
    has_launched_ = false;
  }

  bool idle() override {
    const cudaError_t status = cudaStreamQuery(handle_);
    if (status == cudaErrorNotReady) return false;
    check_cuda(status, "running kernels");
    return true;
  }

 private:
  /// Small copies pass through pinned memory, where a place is taken until the next `synchronize`.
  std::byte* place_in_tray(int64_t bytes) {
    constexpr int64_t alignment = 256;
    if (!tray_) tray_ = allocate_host(small_bytes);
    if (used_in_tray_ + bytes > small_bytes) synchronize();
    return tray_.get() + std::exchange(used_in_tray_, round_up(used_in_tray_ + bytes, alignment));
  }

  void copy_small(void* to, const void* from, int64_t bytes) {
    if (bytes > most_bytes_to_copy_by_kernel || !is_in_words(to, bytes) || !is_in_words(from, bytes))
      return copy(to, from, bytes);
    select_device();
    gpu::copy_words(*this, {static_cast<const uint32_t*>(from), bytes / int64_t{sizeof(uint32_t)}},
                    static_cast<uint32_t*>(to));
  }

  /// Even from the pool a block costs two calls of a microsecond or more, so the latest small ones are kept.
  void release(Bytes block) {
    constexpr size_t most_spare = 16;
    if (block.size() <= small_bytes) {
      spare_.push_back(block);
      if (spare_.size() <= most_spare) return;
      block = spare_.front();
      spare_.erase(spare_.begin());
    }
    release_checked_later(cudaFreeAsync(block.address(), handle_));
  }

  // The current device belongs to a thread.
  void select_device() const { check_cuda(cudaSetDevice(ordinal_), "selecting the GPU"); }

  int ordinal_;
  bool can_launch_early_;
  Pool pool_;
  StreamHandle owner_;
  cudaStream_t handle_;
  bool has_launched_ = false;
  bool has_lent_ = false;
  cudaEvent_t mark_ = nullptr;
  PinnedPool pinned_;
  Allocation tray_;
  int64_t used_in_tray_ = 0;
  std::vector<Bytes> spare_;
};

/// A GPU that has loaded the code may still fail to give memory, or to run a kernel.
void try_out(Stream& stream) {
  const Allocation memory = stream.allocate(sizeof(uint32_t));
  const Bytes word(memory.get(), sizeof(uint32_t));
  stream.zero(word);
  stream.download(word);
}

}  // namespace

cudaStream_t cuda_stream(const Stream& stream) { return static_cast<const CudaStream&>(stream).handle(); }

bool begin_launch(Stream& stream) { return static_cast<CudaStream&>(stream).begin_launch(); }

bool is_held_to_t4() {
  static const bool is_held = std::getenv("RANKWISE_AS_T4") != nullptr;
  return is_held;
}

int gpu_attribute(cudaDeviceAttr attribute) {
  if (is_held_to_t4()) {
    constexpr gpu::Architecture turing = gpu::architecture(75);
    switch (attribute) {
      case cudaDevAttrComputeCapabilityMajor: return 7;
      case cudaDevAttrComputeCapabilityMinor: return 5;
      case cudaDevAttrMultiProcessorCount: return 40;
      case cudaDevAttrMaxThreadsPerMultiProcessor: return turing.threads_per_multiprocessor;
      case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      case cudaDevAttrMaxSharedMemoryPerBlockOptin: return turing.shared_bytes_per_block;
      case cudaDevAttrL2CacheSize: return 4 << 20;
      default: break;
    }
  }
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, attribute, current_gpu()), "describing a GPU");
  return value;
}

void start_cuda(bool is_alone) {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess && (count == 1 || (count > 1 && is_alone)))
    static_cast<void>(cudaSetDevice(0));
}

VisibleGpus visible_gpus() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    int driver = 0;
    const bool no_driver = cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0;
    if (no_driver) return {{}, "no NVIDIA driver is installed"};
    return {{},
            status == cudaErrorInsufficientDriver
                ? "the driver is too old: this build has CUDA " + cuda_version()
                : cudaGetErrorString(status)};
  }
  VisibleGpus gpus{std::vector<GpuUuid>(count), count == 0 ? "CUDA lists no device" : ""};
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const cudaUUID_t uuid = properties_of(ordinal).uuid;
    std::memcpy(gpus.uuids[ordinal].data(), &uuid, sizeof(GpuUuid));
  }
  return gpus;
}

std::string cuda_version() {
  const auto dotted = [](int code) { return fmt::format("{}.{}", code / 1000, code % 1000 / 10); };
  int driver = 0;
  check_cuda(cudaDriverGetVersion(&driver), "asking for the driver's version");
  return dotted(CUDART_VERSION) + (driver == 0 ? " without a driver" : " on a driver for " + dotted(driver));
}

int current_gpu() {
  int ordinal = 0;
  check_cuda(cudaGetDevice(&ordinal), "asking for the GPU in use");
  return ordinal;
}

void copy_from_gpu(void* to, const void* from, int64_t bytes) {
  check_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying");
}

OpenGpu open_gpu(int ordinal, int threads, std::optional<cudaStream_t> borrowed) {
  check_cuda(cudaSetDevice(ordinal), "starting the GPU");
  const cudaDeviceProp properties = properties_of(ordinal);
  const int own = 10 * properties.major + properties.minor;
  if (const int least = gpu::architectures.front().number; own < least)
    throw fault("its {} is of sm_{}, and sm_{} or later is needed", properties.name, own, least);
  // Code for an older GPU does not await earlier kernels, wherever it runs.
  constexpr int first_to_launch_early = 90;
  int code = 0;
  if (const cudaError_t status = gpu::load_probe(code); status != cudaSuccess) {
    throw fault("the driver cannot load the kernels: {}{}", cudaGetErrorString(status),
                status == cudaErrorMemoryAllocation
                    ? ""
                    : fmt::format("; this {} may need a build with -DCMAKE_CUDA_ARCHITECTURES={}",
                                  properties.name, own));
  }
  auto stream = std::make_unique<CudaStream>(
      ordinal, code >= first_to_launch_early && !is_held_to_t4(), threads,
      borrowed ? StreamHandle(*borrowed, [](cudaStream_t) {}) : make_stream(0), make_pool(ordinal));
  try_out(*stream);
  return {std::move(stream), fmt::format("{}{}{}", properties.name,
                                         code == own ? "" : fmt::format(", with code for sm_{}", code),
                                         is_held_to_t4() ? ", held to a T4's limits" : "")};
}

int64_t free_gpu_bytes() {
  size_t free = 0;
  size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "asking for free memory");
  return static_cast<int64_t>(free);
}

}  // namespace rankwise
