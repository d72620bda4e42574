#include "src/io/zarr/zarr_documents.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "src/io/sources/limits.hpp"
#include "src/io/text/numbers.hpp"
#include "src/io/text/strings.hpp"
#include "src/io/zarr/zarr_store.hpp"

namespace rankwise::io::zarr {
namespace {

/// Python writes NaN and Infinity as bare words, which JSON lacks.
std::string with_words_quoted(std::string_view text) {
  std::string quoted;
  for (bool is_in_text = false; !text.empty();) {
    size_t length = is_in_text && text.front() == '\\' ? 2 : 1;
    is_in_text = is_in_text != (text.front() == '"');
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!is_in_text && text.starts_with(word)) length = word.size();
    }
    const std::string piece(text.substr(0, length));
    quoted += length > 2 ? '"' + piece + '"' : piece;
    text.remove_prefix(piece.size());
  }
  return quoted;
}

Document read_document(const std::string& path) {
  constexpr int deepest = 64;
  std::ifstream file(path);
  if (!file) throw bad_input("cannot read {}: {}", path, std::strerror(errno));
  const auto is_shallow = [](int depth, auto /*event*/, const Document& /*value*/) {
    return depth < deepest;
  };
  Document document =
      Document::parse(with_words_quoted(std::string(std::istreambuf_iterator(file), {})), is_shallow, false);
  if (!document.is_object()) throw bad_input("{} is damaged: it is no object of JSON", path);
  return document;
}

/// A name may stand alone, or beside its settings.
std::pair<std::string, Document> name_and_settings(const Document& item) {
  if (item.is_string()) return {item, Document::object()};
  return {item.at("name"), item.value("configuration", Document::object())};
}

std::vector<int64_t> in_turn(size_t axes) {
  std::vector<int64_t> order(axes);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

}  // namespace

std::optional<Node> Node::open(const std::string& folder) {
  const std::string path = zarr_metadata_file(folder);
  if (path.empty()) return std::nullopt;
  Node node{folder, path.ends_with("zarr.json") ? 3 : 2, path.ends_with(".zarray"), read_document(path),
            Document::object()};
  if (node.metadata["zarr_format"] != node.version)
    throw bad_input("{} is of a version of Zarr that is not read", path);
  if (node.version == 3) {
    node.is_array = node.metadata["node_type"] == "array";
    if (node.metadata["attributes"].is_object()) node.attributes = node.metadata["attributes"];
  } else if (std::error_code error; std::filesystem::exists(folder + "/.zattrs", error)) {
    node.attributes = read_document(folder + "/.zattrs");
  }
  return node;
}

Attribute attribute_of(const Document& value) {
  Attribute attribute;
  for (const Document& item : value.is_array() ? value : Document::array({value})) {
    if (item.is_string() || item.is_boolean())
      attribute.text +=
          (attribute.text.empty() ? "" : " ") + (item.is_string() ? item.get<std::string>() : item.dump());
    if (item.is_number())
      attribute.numbers.push_back(item.is_number_float() ? item.get<long double>()
                                  : item.is_number_unsigned()
                                      ? static_cast<long double>(item.get<uint64_t>())
                                      : static_cast<long double>(item.get<int64_t>()));
    attribute.is_real = attribute.is_real || item.is_number_float();
  }
  // Such as [0, Infinity].
  if (!attribute.text.empty() && !attribute.numbers.empty())
    return {boost::erase_all_copy(value.dump(), "\""), {}};
  return attribute;
}

ArrayLayout::ArrayLayout(const Node& array) {
  const auto damaged = [&](const std::string& cause) {
    return bad_input("{} is damaged: {}", zarr_metadata_file(array.folder), cause);
  };
  try {
    shape = array.metadata.at("shape").get<Shape>();
    fill = array.metadata.value("fill_value", Document());
    encoding.order = in_turn(shape.size());
    array.version == 2 ? read_version_2(array) : read_version_3(array);
  } catch (const Document::exception& error) {
    throw damaged(error.what());
  }
  limits::require_countable(shape, array.folder);
  const auto divides = [](int64_t part, int64_t all) { return part > 0 && all > 0 && all % part == 0; };
  const Shape& stored = shard_shape.empty() ? chunk_shape : shard_shape;
  if (chunk_shape.size() != shape.size() || !std::ranges::equal(chunk_shape, stored, divides) ||
      !std::ranges::is_permutation(encoding.order, in_turn(shape.size())) ||
      (separator != "." && separator != "/"))
    throw damaged("its chunks do not fit its shape");
  limits::require_countable(stored, array.folder);
  if (static_cast<double>(volume(chunk_shape)) * static_cast<double>(cell_bytes) > limits::chunk_bytes)
    flaw = "has chunks of over 4 GiB, which is the limit";
  if (volume(stored) / volume(chunk_shape) > limits::chunks_of_shard)
    flaw = "has over 2^24 chunks in a shard, which is the limit";
  dimensions.resize(shape.size());
}

void ArrayLayout::read_version_2(const Node& array) {
  const Document& metadata = array.metadata;
  chunk_shape = metadata.at("chunks").get<Shape>();
  if (metadata.at("dtype").is_string()) set_numpy_type(metadata["dtype"]);
  if (metadata.at("order") == "F") std::ranges::reverse(encoding.order);
  if (metadata.value("dimension_separator", Document()).is_string())
    separator = metadata["dimension_separator"];
  for (const Document& filter : metadata.value("filters", Document()))
    add_codec(filter.at("id"), filter, encoding);
  if (const Document& compressor = metadata.at("compressor"); !compressor.is_null())
    add_codec(compressor.at("id"), compressor, encoding);
  dimensions = array.attributes.value("_ARRAY_DIMENSIONS", dimensions);
}

void ArrayLayout::read_version_3(const Node& array) {
  const Document& metadata = array.metadata;
  const auto [grid, of_grid] = name_and_settings(metadata.at("chunk_grid"));
  if (grid != "regular") flaw = fmt::format("has chunks on the grid {}, which is not read", excerpt(grid));
  chunk_shape = flaw.empty() ? of_grid.at("chunk_shape").get<Shape>() : Shape(shape.size(), 1);
  const auto [keys, of_keys] = name_and_settings(metadata.at("chunk_key_encoding"));
  key_prefix = keys == "v2" ? "" : "c";
  separator = of_keys.value("separator", keys == "v2" ? "." : "/");
  if ((keys != "v2" && keys != "default") || !metadata.value("storage_transformers", Document()).empty())
    flaw = "names the files of its chunks in a way that is not read";

  const auto [name, of_type] = name_and_settings(metadata.at("data_type"));
  const size_t digits = std::min(name.find_first_of("123456789"), name.size());
  const std::string kind = name.substr(0, digits);
  if (kind == "int" || kind == "uint" || kind == "float")
    set_numpy_type(fmt::format("<{}{}", kind.front(), parse_integer(name.substr(digits)).value_or(0) / 8));
  if (name == "bool") set_numpy_type("|b1");
  if (name == "fixed_length_utf32")
    set_numpy_type(fmt::format("<U{}", of_type.at("length_bytes").get<int64_t>() / 4));
  if (name == "null_terminated_bytes")
    set_numpy_type(fmt::format("|S{}", of_type.at("length_bytes").get<int64_t>()));
  if (name == "numpy.datetime64" && of_type.at("scale_factor") == 1)
    set_numpy_type("<M8[" + of_type.at("unit").get<std::string>() + ']');
  for (const Document& codec : metadata.at("codecs")) {
    const auto [codec_name, settings] = name_and_settings(codec);
    if (codec_name == "sharding_indexed" && metadata["codecs"].size() == 1) {
      shard_shape = std::exchange(chunk_shape, settings.at("chunk_shape").get<Shape>());
      has_index_first = settings.value("index_location", "end") == "start";
      for (const Document& inner : settings.at("codecs"))
        std::apply([&](const auto&... each) { add_codec(each..., encoding); }, name_and_settings(inner));
      for (const Document& inner : settings.at("index_codecs"))
        std::apply([&](const auto&... each) { add_codec(each..., of_index); }, name_and_settings(inner));
    } else {
      add_codec(codec_name, settings, encoding);
    }
  }
  for (const Document& dimension : metadata.value("dimension_names", Document()))
    dimensions.push_back(dimension.is_string() ? dimension : "");
}

void ArrayLayout::set_numpy_type(const std::string& code) {
  using enum ElementType::Kind;
  if (code.size() < 3) return;
  encoding.is_big_endian = code.front() == '>';
  const int64_t size = parse_integer(code.substr(2, code.find('[') - 2)).value_or(0);
  const char kind = code[1];
  if (size < 1 || size > limits::line_bytes) return;
  if (kind == 'U' || kind == 'S') {
    cells = kind == 'U' ? Cells::utf32 : Cells::bytes;
    cell_bytes = kind == 'U' ? 4 * size : size;
    return;
  }
  if (kind == 'M' && code.ends_with(']')) {
    const std::string unit = code.substr(4, code.size() - 5);
    if (unit == "Y" || unit == "M") return;
    time_units = (unit == "m" ? "minutes" : unit == "W" ? "weeks" : unit) + " since 1970-01-01";
  } else if (std::string_view("biuf").find(kind) == std::string_view::npos) {
    return;
  }
  if (size > 8 || !std::has_single_bit<uint64_t>(size) || (kind == 'f' && size == 1)) return;
  cells = Cells::numbers;
  type = {kind == 'f'                  ? real
          : kind == 'b' || kind == 'u' ? unsigned_integer
                                       : signed_integer,
          cell_bytes = size};
}

void ArrayLayout::add_codec(const std::string& given, const Document& settings, Encoding& to) {
  static const std::map<std::string, Codec> codecs{{"blosc", Codec::blosc},
                                                   {"zstd", Codec::zstd},
                                                   {"gzip", Codec::gzip},
                                                   {"zlib", Codec::zlib},
                                                   {"crc32c", Codec::crc32c}};
  const std::string name = boost::erase_first_copy(given, "numcodecs.");
  if (codecs.contains(name)) {
    to.codecs.push_back(codecs.at(name));
  } else if (name == "bytes") {
    to.is_big_endian = settings.value("endian", "little") == "big";
  } else if (name == "vlen-utf8") {
    cells = Cells::utf8;
  } else if (name == "transpose" && std::ranges::is_sorted(to.order) && &to == &encoding) {
    to.order = settings.at("order").get<std::vector<int64_t>>();
  } else if (name != "bitround") {  // It has nothing to undo.
    flaw = fmt::format("has the codec {}, which is not read; save it with Blosc, Zstandard or gzip",
                       excerpt(given));
  }
}

uint64_t ArrayLayout::fill_bits() const {
  if (fill.is_boolean()) return fill == true ? 1 : 0;
  const Attribute given = attribute_of(fill);
  if (given.text == "NaT") return uint64_t{1} << 63;
  if (given.text.starts_with("0x")) return std::strtoull(given.text.c_str(), nullptr, 16);
  const std::vector<long double> numbers = given.as_numbers().numbers;
  const long double number = numbers.empty() ? 0 : numbers.front();
  if (type.is_integer())
    return std::fabs(number) < 0x1p64L ? static_cast<uint64_t>(static_cast<int128>(number)) : 0;
  if (type.bytes == 8) return std::bit_cast<uint64_t>(static_cast<double>(number));
  if (type.bytes == 4) return std::bit_cast<uint32_t>(static_cast<float>(number));
  const KeyFormat half = KeyFormat::of(type);
  uint16_t bits = 0;
  while (bits < 0x7E00 && !(half.number(bits) >= std::fabs(number))) ++bits;
  return bits | (std::signbit(number) ? 0x8000 : 0);
}

}  // namespace rankwise::io::zarr
