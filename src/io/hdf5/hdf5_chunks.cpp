#include "src/io/hdf5/hdf5_chunks.hpp"

#include <libdeflate.h>
#include <omp.h>

#include <atomic>

#include "kernels/primitives/columns.hpp"
#include "src/core/base/large_vector.hpp"

namespace rankwise::io::hdf5 {
namespace {

// Each thread gets at least a chunk, and about this much, between two turns of the library.
constexpr int64_t bytes_per_thread = int64_t{8} << 20;
// Each chunk at work is held up to three times: deflated, inflated and unshuffled.
constexpr int64_t most_inflated_bytes = int64_t{1} << 30;

/// The shuffle filter stores all first bytes, then all second ones, and so on.
void unshuffle(const std::vector<std::byte>& from, std::vector<std::byte>& to, int64_t element_bytes) {
  if (to.empty()) to = large_vector<std::byte>(std::ssize(from));
  StorageTypes::visit({ElementType::Kind::unsigned_integer, element_bytes}, [&]<class Storage>(Storage) {
    const size_t count = from.size() / sizeof(Storage);
    const std::byte* const planes = from.data();
    std::byte* const elements = to.data();
#pragma omp simd
    for (size_t index = 0; index < count; ++index) {
      for (size_t byte = 0; byte < sizeof(Storage); ++byte)
        elements[index * sizeof(Storage) + byte] = planes[byte * count + index];
    }
  });
}

}  // namespace

/// What a thread keeps from one chunk to the next.
struct DeflatedChunks::Inflater {
  std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state{
      nullptr, libdeflate_free_decompressor};
  std::vector<std::byte> inflated;
  std::vector<std::byte> unshuffled;
};

std::optional<DeflatedChunks> DeflatedChunks::of(hid_t dataset, const Shape& chunk_shape,
                                                 int64_t element_bytes) {
  const Handle creation(H5Dget_create_plist(dataset));
  unsigned options = 0;
  check(H5Pget_chunk_opts(creation, &options));
  std::vector<H5Z_filter_t> filters(check(H5Pget_nfilters(creation)));
  for (unsigned index = 0; index < filters.size(); ++index)
    filters[index] = check(H5Pget_filter2(creation, index, nullptr, nullptr, nullptr, 0, nullptr, nullptr));

  const bool is_shuffled = filters == std::vector{H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE};
  if (options != 0 || (!is_shuffled && filters != std::vector{H5Z_FILTER_DEFLATE})) return std::nullopt;
  return DeflatedChunks(dataset, chunk_shape, element_bytes, is_shuffled);
}

std::vector<Box> DeflatedChunks::read(const Box& box, std::byte* to, int threads) const {
  constexpr int64_t most_chunks = 1 << 14;
  const int64_t chunk_bytes = volume(chunk_shape_) * element_bytes_;
  const int64_t at_once =
      std::min(threads * ceil_div(bytes_per_thread, chunk_bytes), most_inflated_bytes / chunk_bytes);
  std::vector<Inflater> inflaters(threads);
  std::vector<Box> left;
  for (const Box& batch : split(tiles_touching(box, chunk_shape_), std::min(at_once, most_chunks))) {
    const std::vector<Box> tiles = split(batch, 1);
    std::vector<Chunk> chunks(tiles.size());
    std::exception_ptr error;
    std::atomic<bool> are_sound = true;
    // Only this thread calls the library, and the others inflate what it has fetched so far.
#pragma omp parallel num_threads(threads) if (tiles.size() > 1)
#pragma omp master
    try {
      for (size_t index = 0; index < tiles.size(); ++index) {
        Chunk* const chunk = &chunks[index];
        chunk->box = cells_of_tiles(tiles[index], chunk_shape_);
        if (!fetch(*chunk)) {
          left.push_back(overlap(chunk->box, box));
          continue;
        }
#pragma omp task firstprivate(chunk)
        if (!inflate(std::move(*chunk), inflaters[omp_get_thread_num()], box, to)) are_sound = false;
      }
    } catch (...) {
      error = std::current_exception();
    }
    if (error) std::rethrow_exception(error);
    if (!are_sound) throw Error("a compressed chunk is damaged");
  }
  return left;
}

bool DeflatedChunks::fetch(Chunk& chunk) const {
  std::vector<hsize_t> corner(chunk.box.size());
  std::ranges::transform(chunk.box, corner.begin(), &Range::begin);
  hsize_t bytes = 0;
  // Some versions fail for a chunk that was never written. Any other failure recurs when the library reads.
  if (H5Dget_chunk_storage_size(dataset_, corner.data(), &bytes) < 0 || bytes == 0) return false;
  // Deflate neither shrinks nor swells by more.
  const auto whole_bytes = static_cast<hsize_t>(volume(chunk_shape_)) * element_bytes_;
  if (whole_bytes / 1100 > bytes || bytes > 2 * whole_bytes + 1024)
    throw Error("a compressed chunk has an impossible size");
  chunk.deflated = large_vector<unsigned char>(static_cast<int64_t>(bytes));
  uint32_t skipped_filters = 0;
#if H5_VERSION_GE(2, 0, 0)
  size_t room = bytes;
  check(H5Dread_chunk2(dataset_, H5P_DEFAULT, corner.data(), &skipped_filters, chunk.deflated.data(), &room));
#else
  check(H5Dread_chunk(dataset_, H5P_DEFAULT, corner.data(), &skipped_filters, chunk.deflated.data()));
#endif
  return skipped_filters == 0;
}

bool DeflatedChunks::inflate(Chunk chunk, Inflater& inflater, const Box& box, std::byte* to) const {
  auto& [state, inflated, unshuffled] = inflater;
  if (state == nullptr) {
    state.reset(libdeflate_alloc_decompressor());
    inflated = large_vector<std::byte>(volume(chunk_shape_) * element_bytes_);
  }
  if (state == nullptr ||
      libdeflate_zlib_decompress(state.get(), chunk.deflated.data(), chunk.deflated.size(), inflated.data(),
                                 inflated.size(), nullptr) != LIBDEFLATE_SUCCESS)
    return false;
  if (is_shuffled_) unshuffle(inflated, unshuffled, element_bytes_);
  copy_overlap(to, box, (is_shuffled_ ? unshuffled : inflated).data(), chunk.box, element_bytes_);
  return true;
}

}  // namespace rankwise::io::hdf5
