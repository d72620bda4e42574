#include "src/io/arrays/vector_files.hpp"

#include <boost/iostreams/device/file_descriptor.hpp>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "kernels/runtime/error.hpp"
#include "src/io/arrays/dense_file.hpp"
#include "src/io/arrays/markers.hpp"

namespace rankwise::io {
namespace {

const std::map<std::string, ElementType> vector_types{
    {".fvecs", type_of<float>}, {".bvecs", type_of<uint8_t>}, {".ivecs", type_of<int32_t>},
    {".fbin", type_of<float>},  {".u8bin", type_of<uint8_t>}, {".i8bin", type_of<int8_t>},
    {".ibin", type_of<int32_t>}};

constexpr int64_t count_bytes = sizeof(uint32_t);
constexpr int64_t vector_bytes_at_once = int64_t{16} << 20;

/// A "bin" file starts with its numbers of rows and columns. In a "vecs" file every row starts with its
/// length.
struct VectorLayout {
  ElementType type;
  Shape shape;
  bool rows_have_lengths;

  int64_t lead() const { return rows_have_lengths ? count_bytes / type.bytes : 0; }
};

VectorLayout find_vector_layout(const Source& source) {
  const std::string extension = source.extension();
  const ElementType type = vector_types.at(extension);
  std::ifstream file(source.path, std::ios::binary);
  if (!file) throw bad_input("{} cannot be opened: {}", source.path, std::strerror(errno));
  const auto read_count = [&]() -> int64_t {
    uint32_t count = 0;
    if (!file.read(reinterpret_cast<char*>(&count), count_bytes))
      throw bad_input("{} is too short for a {} file", source.path, extension);
    return count;
  };
  const auto bytes = static_cast<int64_t>(std::filesystem::file_size(source.path));
  if (extension.ends_with("vecs")) {
    const int64_t width = read_count();
    const int64_t row_bytes = count_bytes + width * type.bytes;
    if (bytes % row_bytes != 0) {
      throw bad_input("{} is cut off, or is no {} file: its {} bytes are not whole rows of {} {} values",
                      source.path, extension, bytes, width, type.name());
    }
    return {type, {bytes / row_bytes, width}, true};
  }
  const Shape shape{read_count(), read_count()};
  const int128 needed = int128{shape[0]} * shape[1] * type.bytes;
  const int64_t present = bytes - 2 * count_bytes;
  const bool distances_follow = extension == ".ibin" && present == 2 * needed;
  if (present != needed && !distances_follow) {
    throw bad_input(
        "{} is cut off, or is no {} file: it declares {} x {} {} values, and has {} bytes of them",
        source.path, extension, shape[0], shape[1], type.name(), present);
  }
  return {type, shape, false};
}

class VectorArray final : public Array {
 public:
  VectorArray(const std::string& path, const VectorLayout& layout)
      : Array({path, std::filesystem::path(path).stem(), layout.shape, layout.type}),
        lead_(layout.lead()),
        open_file_(path),
        file_{path,
              open_file_.handle(),
              layout.rows_have_lengths ? 0 : 2 * count_bytes,
              {layout.shape[0], lead_ + layout.shape[1]},
              layout.type.bytes} {}

  void read(const Box& box, std::byte* to, int threads) override {
    if (lead_ == 0) {
      file_.read(box, to, threads);
    } else {
      read_checking_lengths({box[0], box[1].shifted(lead_)}, to, threads);
    }
  }

 private:
  void read_checking_lengths(const Box& box, std::byte* to, int threads) const {
    const int64_t row_bytes = file_.shape[1] * file_.element_bytes;
    std::vector<std::byte> stored;
    for (const Range rows : box[0].pieces(ceil_div(vector_bytes_at_once, row_bytes))) {
      const Box whole_rows{rows, {0, file_.shape[1]}};
      stored.resize(rows.size() * row_bytes);
      file_.read(whole_rows, stored.data(), threads);
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        uint32_t length = 0;
        std::memcpy(&length, &stored[(row - rows.begin) * row_bytes], count_bytes);
        if (length != description().shape[1]) {
          throw bad_input("{}, row {}: its length is given as {}, and that of the first row as {}",
                          file_.label, row, length, description().shape[1]);
        }
      }
      copy_overlap(to, box, stored.data(), whole_rows, file_.element_bytes);
    }
  }

  int64_t lead_;
  boost::iostreams::file_descriptor_source open_file_;
  DenseFile file_;
};

}  // namespace

bool is_vector_file(const Source& source) { return vector_types.contains(source.extension()); }

ArrayPointer open_vectors(const Source& source, const ReadOptions& options) {
  const VectorLayout layout = find_vector_layout(source);
  return marked(std::make_unique<VectorArray>(source.path, layout), {layout.type, {}, options});
}

}  // namespace rankwise::io
