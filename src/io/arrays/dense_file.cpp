#include "src/io/arrays/dense_file.hpp"

#include <unistd.h>

#include "kernels/runtime/error.hpp"

namespace rankwise::io {
namespace {

// Small enough to share a batch among threads, and to pick cells from while it is in cache.
constexpr int64_t bytes_per_call = int64_t{1} << 20;
// Reading through a gap of up to this size is cheaper than another call.
constexpr int64_t bytes_worth_a_call = 4096;

bool read_bytes(int descriptor, std::byte* to, int64_t bytes, int64_t position) {
  for (int64_t done = 0, got = 0; done < bytes; done += got) {
    got = pread(descriptor, to + done, bytes - done, position + done);
    if (got <= 0) return false;
  }
  return true;
}

bool read_part(const DenseFile& file, const Box& box, std::byte* to, std::vector<std::byte>& spare) {
  const Shape strides = strides_of(file.shape);
  int64_t extent = 1;  // from the first cell to the last
  int64_t run = 1;
  for (size_t axis = box.size(); axis-- > 0;) {
    extent += (box[axis].size() - 1) * strides[axis];
    if (run == strides[axis]) run *= box[axis].size();
  }
  const int64_t cells = volume(box);
  const int64_t bytes = extent * file.element_bytes;
  const int64_t position = file.first_byte + offset_in(whole(file.shape), box) * file.element_bytes;
  if (extent == cells) return read_bytes(file.descriptor, to, bytes, position);

  if (bytes <= bytes_per_call && (extent - cells) * file.element_bytes <= cells / run * bytes_worth_a_call) {
    spare.resize(bytes_per_call);
    if (!read_bytes(file.descriptor, spare.data(), bytes, position)) return false;
    copy_cells({to, strides_of(shape_of(box))}, {spare.data(), strides}, shape_of(box), file.element_bytes);
    return true;
  }
  return std::ranges::all_of(split(box, std::max(run, cells / 8)), [&](const Box& part) {
    return read_part(file, part, to + offset_in(box, part) * file.element_bytes, spare);
  });
}

}  // namespace

void DenseFile::read(const Box& box, std::byte* to, int threads) const {
  const std::vector<Box> parts = split(box, bytes_per_call / element_bytes);
  int64_t failures = 0;
#pragma omp parallel num_threads(threads) reduction(+ : failures) if (parts.size() > 1)
  {
    std::vector<std::byte> spare;
#pragma omp for
    for (const Box& part : parts) {
      if (!read_part(*this, part, to + offset_in(box, part) * element_bytes, spare)) ++failures;
    }
  }
  if (failures > 0) throw bad_input("{}: the file is cut off or cannot be read", label);
}

}  // namespace rankwise::io
