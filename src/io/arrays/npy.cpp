#include "src/io/arrays/npy.hpp"

#include <boost/iostreams/device/file_descriptor.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <regex>

#include "kernels/runtime/error.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/arrays/dense_file.hpp"
#include "src/io/arrays/markers.hpp"
#include "src/io/hdf5/pickle.hpp"
#include "src/io/sources/limits.hpp"
#include "src/io/text/numbers.hpp"
#include "src/io/text/strings.hpp"

namespace rankwise::io {
namespace {

// NumPy's own limit.
constexpr uint32_t longest_header = 10'000;

struct Header {
  ElementType type;
  Shape shape;
  bool is_big_endian = false;
  bool is_fortran = false;
  int64_t bytes = 0;
  char text_code = 0;  ///< U, S or O. The type then has only its size.
};

/// The text of the Python dictionary, and the position of the data.
std::pair<std::string, int64_t> read_dictionary(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw bad_input("{} cannot be opened: {}", path, std::strerror(errno));
  std::string start(8, '\0');
  uint32_t length = 0;
  file.read(start.data(), std::ssize(start));
  file.read(reinterpret_cast<char*>(&length), start[6] == 1 ? 2 : 4);
  if (!start.starts_with("\x93NUMPY") || length > longest_header)
    throw bad_input("{} is not a .npy file of numbers", path);
  std::string text(length, '\0');
  if (!file.read(text.data(), length)) throw bad_input("{} is cut off within its header", path);
  return {text, file.tellg()};
}

Header read_header(const std::string& path) {
  const auto [text, bytes] = read_dictionary(path);
  std::smatch type;
  std::smatch shape;
  if (!std::regex_search(text, type,
                         std::regex(R"('descr': *'([<>|=])(b1|[iu][1248]|f[248]|[US]\d{1,7}|O)')")))
    throw bad_input("{} does not hold text, or integers or floats of up to 64 bits", path);
  if (!std::regex_search(text, shape, std::regex(R"('shape': *\(([\dL, ]*)\))")))
    throw bad_input("{} has no shape in its header", path);

  using Kind = ElementType::Kind;
  const std::string code = type[2];
  const Kind kind = code[0] == 'f'   ? Kind::real
                    : code[0] == 'i' ? Kind::signed_integer
                                     : Kind::unsigned_integer;
  const bool is_fortran = std::regex_search(text, std::regex("'fortran_order': *True"));
  Header header{{kind, code[1] - '0'}, {}, type[1] == ">", is_fortran, bytes};

  if (code.find_first_of("USO") == 0) {
    header.text_code = code[0];
    header.type.bytes =
        (code[0] == 'U' ? 4 : 1) * std::max<int64_t>(1, parse_integer(code.substr(1)).value_or(1));
  }
  const std::regex digits(R"(\d+)");
  auto needed = static_cast<long double>(header.type.bytes);
  for (std::sregex_iterator size(shape[1].first, shape[1].second, digits), end; size != end; ++size) {
    header.shape.push_back(parse_integer(size->str()).value_or(std::numeric_limits<int64_t>::max()));
    needed *= header.shape.back();
  }
  limits::require_countable(header.shape, path);
  const int64_t present = static_cast<int64_t>(std::filesystem::file_size(path)) - bytes;
  if (present < needed)
    throw bad_input("{} is cut off: it has {} of its {:.0f} bytes of data", path, present, needed);
  return header;
}

class NpyArray final : public Array {
 public:
  NpyArray(const std::string& path, const Header& header)
      : Array({path, std::filesystem::path(path).stem(), header.shape, header.type}),
        header_(header),
        open_file_(path),
        file_{path, open_file_.handle(), header.bytes, header.shape, header.type.bytes} {}

  void read(const Box& box, std::byte* to, int threads) override {
    const int64_t size = header_.type.bytes;
    const int64_t count = volume(box);
    file_.read(box, to, threads);
    if (header_.is_big_endian) {
#pragma omp parallel for num_threads(threads)
      for (int64_t index = 0; index < count; ++index)
        std::reverse(to + index * size, to + (index + 1) * size);
    }
  }

 private:
  Header header_;
  boost::iostreams::file_descriptor_source open_file_;
  DenseFile file_;
};

std::string npy_string(std::string_view bytes, const Header& header) {
  if (header.text_code == 'S') return std::string(bytes.substr(0, bytes.find('\0')));
  std::u32string letters(bytes.size() / 4, 0);
  std::memcpy(letters.data(), bytes.data(), bytes.size());
  for (char32_t& letter : letters) letter = header.is_big_endian ? __builtin_bswap32(letter) : letter;
  return boost::locale::conv::utf_to_utf<char>(letters.c_str());
}

}  // namespace

bool holds_npy_text(const Source& source) {
  return source.extension() == ".npy" && read_header(source.first_file().path).text_code != 0;
}

DatasetTexts read_npy_texts(const std::string& path) {
  const Header header = read_header(path);
  if (header.text_code == 0) throw bad_input("{} is not text, as the pattern's first file is", path);
  std::string bytes(std::filesystem::file_size(path) - header.bytes, '\0');
  if (!std::ifstream(path, std::ios::binary).seekg(header.bytes).read(bytes.data(), std::ssize(bytes)))
    throw bad_input("{} is cut off", path);
  const Array::Description description{path, std::filesystem::path(path).stem(), header.shape, {}};
  std::vector<std::string> texts;
  if (header.text_code == 'O') {
    const Pickle pickle(bytes, path);
    texts = pickle.texts(pickle.value());
    if (std::ssize(texts) != volume(header.shape))
      throw bad_input("{} does not hold what its header declares", path);
  }
  const Shape reversed(header.shape.rbegin(), header.shape.rend());
  const Shape strides = strides_of(reversed);
  for (int64_t cell = std::ssize(texts); cell < volume(header.shape); ++cell) {
    int64_t offset = cell;
    if (header.is_fortran) {
      const Shape indices = cell_at(whole(header.shape), cell);
      offset = std::inner_product(indices.rbegin(), indices.rend(), strides.begin(), int64_t{0});
    }
    require_utf8(texts.emplace_back(npy_string(
                     std::string_view(bytes).substr(offset * header.type.bytes, header.type.bytes), header)),
                 path);
  }
  return {description, std::move(texts)};
}

ArrayPointer open_npy(const Source& source, const ReadOptions& options) {
  Header header = read_header(source.path);
  if (header.text_code != 0)
    throw bad_input("{} holds text, which can be keys or labels, and numbers are needed", source.path);
  if (header.is_fortran) std::ranges::reverse(header.shape);
  ArrayPointer array = marked(std::make_unique<NpyArray>(source.path, header), {header.type, {}, options});
  return header.is_fortran ? transposed(std::move(array)) : std::move(array);
}

std::string npy_header(ElementType type, const Shape& shape) {
  constexpr size_t preamble_bytes = 10;
  constexpr size_t alignment = 64;
  std::string fields =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': (", type.name().front(), type.bytes);
  for (const int64_t size : shape) fields += fmt::format("{}, ", size);
  fields += "), }";
  fields.append(alignment - 1 - (preamble_bytes + fields.size()) % alignment, ' ').append(1, '\n');
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(fields.size() % 256) +
         static_cast<char>(fields.size() / 256) + fields;
}

}  // namespace rankwise::io
