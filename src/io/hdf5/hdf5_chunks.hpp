// Deflated chunks, inflated on all threads. The library would use one.
#pragma once

#include <optional>

#include "src/core/base/box.hpp"
#include "src/io/hdf5/hdf5.hpp"

namespace rankwise::io::hdf5 {

class DeflatedChunks {
 public:
  /// None unless the filters of `dataset` are deflate, perhaps after shuffle. It must outlive the result.
  static std::optional<DeflatedChunks> of(hid_t dataset, const Shape& chunk_shape, int64_t element_bytes);

  /// Returns the parts of `box` that are left for the library: their chunks were never written, or passed
  /// over a filter.
  std::vector<Box> read(const Box& box, std::byte* to, int threads) const;

 private:
  struct Inflater;
  struct Chunk {
    Box box;
    std::vector<unsigned char> deflated;
  };

  DeflatedChunks(hid_t dataset, Shape chunk_shape, int64_t element_bytes, bool is_shuffled)
      : dataset_(dataset),
        chunk_shape_(std::move(chunk_shape)),
        element_bytes_(element_bytes),
        is_shuffled_(is_shuffled) {}

  bool fetch(Chunk& chunk) const;
  /// False if it is damaged.
  bool inflate(Chunk chunk, Inflater& inflater, const Box& box, std::byte* to) const;

  hid_t dataset_;
  Shape chunk_shape_;
  int64_t element_bytes_;
  bool is_shuffled_;
};

}  // namespace rankwise::io::hdf5
