#include "src/io/hdf5/hdf5_array.hpp"

#include "src/io/arrays/dense_file.hpp"
#include "src/io/hdf5/hdf5_chunks.hpp"
#include "src/io/hdf5/hdf5_dataset.hpp"

namespace rankwise::io::hdf5 {
namespace {

/// Empty unless the dataset has chunks, and filters too if `only_filtered`.
Shape stored_chunks(hid_t dataset, size_t axes, bool only_filtered) {
  const Handle creation(H5Dget_create_plist(dataset));
  if (check(H5Pget_layout(creation)) != H5D_CHUNKED ||
      (only_filtered && check(H5Pget_nfilters(creation)) == 0))
    return {};
  std::vector<hsize_t> shape(axes);
  check(H5Pget_chunk(creation, static_cast<int>(shape.size()), shape.data()));
  if (std::ranges::count(shape, 0) > 0) throw Error("its chunks are empty");
  return {shape.begin(), shape.end()};
}

std::optional<DenseFile> find_dense_file(hid_t dataset, const Array::Description& description) {
  const Handle creation(H5Dget_create_plist(dataset));
  const Handle file(H5Iget_file_id(dataset));
  const Handle access(H5Fget_access_plist(file));
  if (check(H5Pget_layout(creation)) != H5D_CONTIGUOUS || check(H5Pget_external_count(creation)) != 0 ||
      H5Pget_driver(access) != H5FD_SEC2 || H5Dget_storage_size(dataset) == 0) {
    return std::nullopt;
  }
  hsize_t file_bytes = 0;
  check(H5Fget_filesize(file, &file_bytes));
  const haddr_t offset = H5Dget_offset(dataset);
  const auto bytes = static_cast<hsize_t>(volume(description.shape)) * description.type.bytes;
  if (bytes > H5Dget_storage_size(dataset) || bytes > file_bytes ||
      offset > std::numeric_limits<int64_t>::max() - bytes)
    throw Error("it declares more values than the file holds");
  void* descriptor = nullptr;
  check(H5Fget_vfd_handle(file, access, &descriptor));
  return DenseFile{description.label, *static_cast<int*>(descriptor), static_cast<int64_t>(offset),
                   description.shape, description.type.bytes};
}

class StoredNumbers final : public Array {
 public:
  StoredNumbers(Handle dataset, const Description& description)
      : Array(description),
        dataset_(std::move(dataset)),
        memory_type_(memory_type(Handle(H5Dget_type(dataset_)), description.type)) {
    if (check(H5Tequal(Handle(H5Dget_type(dataset_)), memory_type_)) == 0) return;
    dense_ = find_dense_file(dataset_, description);
    if (!description.chunk_shape.empty())
      chunks_ = DeflatedChunks::of(dataset_, description.chunk_shape, description.type.bytes);
  }

  void read(const Box& box, std::byte* to, int threads) override {
    if (dense_) return dense_->read(box, to, threads);
    reading(description().label, [&] {
      for (const Box& part : chunks_ ? chunks_->read(box, to, threads) : parts_for_library(box))
        read_by_library(part, box, to);
    });
  }

 private:
  /// The library keeps kilobytes for each chunk that one call touches.
  std::vector<Box> parts_for_library(const Box& box) const {
    constexpr int64_t most_chunks = 1024;
    const Shape chunk = stored_chunks(dataset_, box.size(), false);
    if (chunk.empty()) return {box};
    std::vector<Box> parts = split(tiles_touching(box, chunk), most_chunks);
    for (Box& part : parts) part = overlap(cells_of_tiles(part, chunk), box);
    return parts;
  }

  void read_by_library(const Box& part, const Box& box, std::byte* to) const {
    Box in_memory = part;
    for (size_t axis = 0; axis < box.size(); ++axis) in_memory[axis] = part[axis].shifted(-box[axis].begin);
    check(H5Dread(dataset_, memory_type_, select_box(shape_of(box), in_memory),
                  select_box(description().shape, part), H5P_DEFAULT, to));
  }

  Handle dataset_;
  hid_t memory_type_;
  std::optional<DenseFile> dense_;
  std::optional<DeflatedChunks> chunks_;
};

}  // namespace

ArrayPointer stored_numbers(Handle dataset, Array::Description description) {
  description.chunk_shape = stored_chunks(dataset, description.shape.size(), true);
  return std::make_unique<StoredNumbers>(std::move(dataset), description);
}

}  // namespace rankwise::io::hdf5
