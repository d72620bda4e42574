// Undoes the compression of a chunk.
#pragma once

#include <span>

#include "src/io/zarr/zarr_documents.hpp"

namespace rankwise::io::zarr {

/// What a thread keeps from one chunk to the next.
class Decoder {
 public:
  /// Room for what is stored, to be filled in.
  std::span<std::byte> stored(int64_t bytes) { return held_ = room(bytes); }

  /// None if that is damaged, or would pass `most` bytes. `likely` is a guess at its size. It stays until the
  /// next call.
  std::optional<std::span<std::byte>> decode(const std::vector<Codec>& codecs, int64_t likely, int64_t most);

 private:
  enum class Outcome { done, lacks_room, is_damaged };

  /// In the buffer that `held_` is not in.
  std::span<std::byte> room(int64_t bytes);
  Outcome inflate(Codec codec, std::span<std::byte>& to) const;

  std::array<std::vector<std::byte>, 2> buffers_;
  std::span<std::byte> held_;
};

}  // namespace rankwise::io::zarr
