// The JSON files of a Zarr store, in version 2 or 3.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "src/io/datasets/dataset.hpp"

namespace rankwise::io::zarr {

using Document = nlohmann::json;

/// A folder that is a group or an array.
struct Node {
  std::string folder;
  int version = 0;
  bool is_array = false;
  Document metadata;
  Document attributes;

  /// None for any other folder.
  static std::optional<Node> open(const std::string& folder);
};

Attribute attribute_of(const Document& value);

/// One step of undoing a chunk's compression.
enum class Codec { blosc, zstd, gzip, zlib, crc32c };

/// How the cells of a chunk are stored.
struct Encoding {
  std::vector<int64_t> order = {};  ///< The array's axis for each stored one.
  bool is_big_endian = false;
  std::vector<Codec> codecs = {};  ///< In the order in which they were applied.
};

struct ArrayLayout {
  enum class Cells { numbers, utf32, bytes, utf8, other };

  Shape shape;
  Shape chunk_shape;
  Shape shard_shape = {};  ///< Empty if each chunk is a file.
  bool has_index_first = false;
  Encoding of_index = {};
  Encoding encoding = {};
  std::string key_prefix = {};
  std::string separator = ".";

  Cells cells = Cells::other;
  ElementType type;  ///< Of numbers.
  int64_t cell_bytes = 0;
  std::string time_units = {};  ///< Of NumPy's datetime64.
  Document fill = {};
  std::vector<std::string> dimensions = {};
  /// Empty unless the chunks cannot be read. An array that is not used may have any codec.
  std::string flaw = {};

  /// Refuses what is no array's metadata.
  explicit ArrayLayout(const Node& array);

  /// The bits of the number in cells that were never written.
  uint64_t fill_bits() const;

 private:
  void read_version_2(const Node& array);
  void read_version_3(const Node& array);
  void set_numpy_type(const std::string& code);
  void add_codec(const std::string& given, const Document& settings, Encoding& to);
};

}  // namespace rankwise::io::zarr
