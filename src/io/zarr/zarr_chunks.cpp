#include "src/io/zarr/zarr_chunks.hpp"

#include <fcntl.h>
#include <omp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/locale/encoding_utf.hpp>
#include <chrono>
#include <numeric>

#include "src/io/sources/limits.hpp"
#include "src/io/zarr/zarr_codecs.hpp"

namespace rankwise::io::zarr {
namespace {

using WallClock = std::chrono::system_clock;

const WallClock::time_point start_of_run = WallClock::now();

void swap_bytes(std::span<std::byte> cells, int64_t width) {
  for (auto cell = cells.begin(); cell != cells.end(); cell += width) std::reverse(cell, cell + width);
}

/// A chunk or a shard. One that is absent has never been written.
class ChunkFile {
 public:
  explicit ChunkFile(std::string path)
      : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    const int cause = errno;
    if (descriptor_ < 0 && (cause != ENOENT || lstat(path_.c_str(), &facts_) == 0))
      throw bad_input("cannot read the chunk {}: {}", path_, std::strerror(cause));
    if (descriptor_ >= 0 && fstat(descriptor_, &facts_) != 0) facts_ = {};
  }
  ChunkFile(const ChunkFile&) = delete;
  ChunkFile& operator=(const ChunkFile&) = delete;
  ~ChunkFile() {
    if (exists()) close(descriptor_);
  }

  const std::string& path() const { return path_; }
  bool exists() const { return descriptor_ >= 0; }
  int64_t size() const { return facts_.st_size; }
  Refusal damaged() const { return bad_input("the chunk {} is damaged or cut off", path_); }

  std::span<std::byte> decode(Range part, const Encoding& encoding, int64_t likely, int64_t most,
                              Decoder& decoder) const {
    // A store has too many files to watch them all from the start.
    const auto changed =
        WallClock::from_time_t(facts_.st_mtim.tv_sec) + std::chrono::nanoseconds(facts_.st_mtim.tv_nsec);
    if (changed > start_of_run && changed <= WallClock::now())
      throw bad_input("{} has changed while it was being read; run again once nothing writes to it", path_);
    if (part.begin < 0 || part.end < part.begin || part.end > size() || part.size() > most) throw damaged();
    for (std::span<std::byte> left = decoder.stored(part.size()); !left.empty();) {
      const ssize_t count = pread(descriptor_, left.data(), left.size(), part.end - std::ssize(left));
      if (count == 0) throw damaged();
      if (count < 0 && errno != EINTR)
        throw bad_input("cannot read the chunk {}: {}", path_, std::strerror(errno));
      left = left.subspan(std::max<ssize_t>(count, 0));
    }
    if (const auto cells = decoder.decode(encoding.codecs, likely, most)) return *cells;
    throw damaged();
  }

  /// The same for `count` cells of one width, in this machine's order of bytes.
  std::span<std::byte> decode_cells(Range part, const Encoding& encoding, int64_t count, int64_t width,
                                    Decoder& decoder) const {
    constexpr int64_t headers_bytes = 1 << 16;
    const std::span<std::byte> cells =
        decode(part, encoding, count * width, 2 * count * width + headers_bytes, decoder);
    if (std::ssize(cells) != count * width) throw damaged();
    if (encoding.is_big_endian) swap_bytes(cells, width);
    return cells;
  }

 private:
  std::string path_;
  int descriptor_;
  struct stat facts_ {};
};

/// One for each thread.
class ChunkReader {
 public:
  ChunkReader(const std::string& folder, const ArrayLayout& layout) : folder_(folder), layout_(layout) {}

  /// Calls `use(file, part, decoder)` unless the chunk with the index `tile` has never been written.
  template <class Use>
  bool find(const Shape& tile, const Use& use) {
    const bool has_shards = !layout_.shard_shape.empty();
    std::string key = layout_.key_prefix;
    int64_t place = 0;
    for (size_t axis = 0; axis < tile.size(); ++axis) {
      const int64_t together = has_shards ? layout_.shard_shape[axis] / layout_.chunk_shape[axis] : 1;
      key += (key.empty() ? "" : layout_.separator) + std::to_string(tile[axis] / together);
      place = place * together + tile[axis] % together;
    }
    const ChunkFile file(folder_ + '/' + (key.empty() ? "0" : key));
    if (!file.exists()) return false;
    Range part{0, file.size()};
    if (has_shards) {
      if (indexed_ != file.path()) read_index(file);
      const auto [offset, bytes] = index_[place];
      if (offset == -1 && bytes == -1) return false;
      if (offset < 0 || bytes < 0 || bytes > file.size() - offset) throw file.damaged();
      part = {offset, offset + bytes};
    }
    use(file, part, decoder_);
    return true;
  }

 private:
  void read_index(const ChunkFile& file) {
    indexed_.clear();
    index_.resize(volume(layout_.shard_shape) / volume(layout_.chunk_shape));
    const auto bytes = static_cast<int64_t>(std::span(index_).size_bytes() +
                                            sizeof(uint32_t) * layout_.of_index.codecs.size());
    const Range part = Range{0, bytes}.shifted(layout_.has_index_first ? 0 : file.size() - bytes);
    const std::span<std::byte> words =
        file.decode_cells(part, layout_.of_index, 2 * std::ssize(index_), sizeof(int64_t), decoder_);
    std::memcpy(index_.data(), words.data(), words.size());
    indexed_ = file.path();
  }

  const std::string& folder_;
  const ArrayLayout& layout_;
  /// It outlasts the reader, since getting fresh pages would take longer than inflating.
  static inline thread_local Decoder decoder_;
  std::string indexed_;
  std::vector<std::array<int64_t, 2>> index_;  ///< The offset and the bytes of each chunk of that shard.
};

/// Copies what `box` has of a chunk. With `is_one_cell`, that stands for all.
void place_chunk(const ArrayLayout& layout, const Box& tile, const std::byte* cells, bool is_one_cell,
                 int64_t cell_bytes, const Box& box, std::byte* to) {
  const Box chunk = cells_of_tiles(tile, layout.chunk_shape);
  const Box part = overlap(chunk, box);
  Shape strides(box.size());
  int64_t stride = is_one_cell ? 0 : 1;
  for (auto axis = layout.encoding.order.rbegin(); axis != layout.encoding.order.rend(); ++axis) {
    strides[*axis] = stride;
    cells += (part[*axis].begin - chunk[*axis].begin) * stride * cell_bytes;
    stride *= layout.chunk_shape[*axis];
  }
  copy_cells({to + offset_in(box, part) * cell_bytes, strides_of(shape_of(box))}, {cells, strides},
             shape_of(part), cell_bytes);
}

class ZarrNumbers final : public Array {
 public:
  ZarrNumbers(std::string folder, ArrayLayout layout, Description description)
      : Array(std::move(description)),
        folder_(std::move(folder)),
        layout_(std::move(layout)),
        fill_(layout_.fill_bits()) {}

  void read(const Box& box, std::byte* to, int threads) override {
    constexpr int64_t most_chunks = 1 << 14;
    // A chunk at work is held twice.
    constexpr int64_t most_bytes = int64_t{1} << 30;
    const int64_t cells = volume(layout_.chunk_shape);
    const int64_t width = layout_.cell_bytes;
    const ReadTeam team{.threads =
                            static_cast<int>(std::clamp<int64_t>(most_bytes / (cells * width), 1, threads))};
    std::vector<ChunkReader> readers(team.threads, {folder_, layout_});
    for (const Box& batch : split(tiles_touching(box, layout_.chunk_shape), most_chunks)) {
      const std::vector<Box> tiles = split(batch, 1);
      team.run(std::ssize(tiles), [&](int64_t index) {
        const Box& tile = tiles[index];
        const auto place = [&](const ChunkFile& file, Range part, Decoder& decoder) {
          place_chunk(layout_, tile, file.decode_cells(part, layout_.encoding, cells, width, decoder).data(),
                      false, width, box, to);
        };
        if (!readers[omp_get_thread_num() % team.threads].find(start_of(tile), place))
          place_chunk(layout_, tile, reinterpret_cast<const std::byte*>(&fill_), true, width, box, to);
      });
    }
  }

 private:
  std::string folder_;
  ArrayLayout layout_;
  uint64_t fill_;
};

/// The texts of a whole chunk.
void append_texts(const ArrayLayout& layout, const ChunkFile& file, Range part, Decoder& decoder,
                  std::vector<std::string>& texts) {
  using Cells = ArrayLayout::Cells;
  const int64_t count = volume(layout.chunk_shape);
  if (layout.cells != Cells::utf8) {
    const int64_t width = layout.cells == Cells::utf32 ? sizeof(char32_t) : 1;
    const int64_t letters = layout.cell_bytes / width;
    const std::byte* const cells =
        file.decode_cells(part, layout.encoding, count * letters, width, decoder).data();
    for (int64_t cell = 0; cell < count; ++cell) {
      const auto padded = [&]<class Letter>(Letter) {
        return std::basic_string(reinterpret_cast<const Letter*>(cells) + cell * letters, letters);
      };
      texts.push_back(width == 1 ? std::string(padded(char{}).c_str())
                                 : boost::locale::conv::utf_to_utf<char>(padded(char32_t{}).c_str()));
    }
    return;
  }
  std::span<std::byte> left = file.decode(part, layout.encoding, 16 * count,
                                          static_cast<int64_t>(limits::unstored_text_bytes), decoder);
  const auto take = [&](size_t bytes) {
    if (bytes > left.size()) throw file.damaged();
    return reinterpret_cast<const char*>(std::exchange(left, left.subspan(bytes)).data());
  };
  const auto take_number = [&] {
    uint32_t number = 0;
    std::memcpy(&number, take(sizeof number), sizeof number);
    return number;
  };
  if (take_number() != count) throw file.damaged();
  for (int64_t cell = 0; cell < count; ++cell) {
    const uint32_t length = take_number();
    texts.emplace_back(take(length), length);
  }
}

void require_readable(const std::string& folder, const ArrayLayout& layout) {
  if (!layout.flaw.empty()) throw bad_input("{} {}", folder, layout.flaw);
}

}  // namespace

ArrayPointer open_numbers(const std::string& folder, const ArrayLayout& layout,
                          Array::Description description) {
  require_readable(folder, layout);
  description.chunk_shape = layout.chunk_shape;
  return std::make_unique<ZarrNumbers>(folder, layout, std::move(description));
}

std::vector<std::string> read_texts(const std::string& folder, const ArrayLayout& layout) {
  require_readable(folder, layout);
  if (static_cast<double>(std::max(volume(layout.shape), volume(layout.chunk_shape))) >
      limits::unstored_text_bytes / 8)
    throw bad_input("{} has more texts than the limit of 2^25", folder);
  const Box all = whole(layout.shape);
  std::vector<std::string> found{layout.fill.is_string() && layout.cells != ArrayLayout::Cells::bytes
                                     ? layout.fill.get<std::string>()
                                     : ""};
  std::vector<int64_t> places(volume(all));
  ChunkReader reader(folder, layout);
  for (const Box& tile :
       places.empty() ? std::vector<Box>() : split(tiles_touching(all, layout.chunk_shape), 1)) {
    reader.find(start_of(tile), [&](const ChunkFile& file, Range part, Decoder& decoder) {
      std::vector<int64_t> own(volume(layout.chunk_shape));
      std::iota(own.begin(), own.end(), std::ssize(found));
      append_texts(layout, file, part, decoder, found);
      place_chunk(layout, tile, reinterpret_cast<const std::byte*>(own.data()), false, sizeof(int64_t), all,
                  reinterpret_cast<std::byte*>(places.data()));
    });
  }
  std::vector<std::string> texts(places.size());
  std::ranges::transform(places, texts.begin(), [&](int64_t place) { return found[place]; });
  return texts;
}

}  // namespace rankwise::io::zarr
