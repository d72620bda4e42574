#include "src/io/zarr/zarr_codecs.hpp"

#include <blosc.h>
#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <boost/crc.hpp>

#include "src/core/base/large_vector.hpp"

namespace rankwise::io::zarr {

std::span<std::byte> Decoder::room(int64_t bytes) {
  std::vector<std::byte>& buffer = buffers_[held_.data() == buffers_[0].data() ? 1 : 0];
  if (std::ssize(buffer) <= bytes) buffer = large_vector<std::byte>(bytes + bytes / 8 + 1);
  return std::span(buffer).first(bytes);
}

Decoder::Outcome Decoder::inflate(Codec codec, std::span<std::byte>& to) const {
  size_t bytes = 0;
  if (codec == Codec::blosc) {
    if (blosc_cbuffer_validate(held_.data(), held_.size(), &bytes) != 0) return Outcome::is_damaged;
    if (bytes > to.size()) return Outcome::lacks_room;
    if (std::cmp_not_equal(blosc_decompress_ctx(held_.data(), to.data(), bytes, 1), bytes))
      return Outcome::is_damaged;
  } else if (codec == Codec::zstd) {
    bytes = ZSTD_decompress(to.data(), to.size(), held_.data(), held_.size());
    if (ZSTD_isError(bytes) != 0)
      return ZSTD_getErrorCode(bytes) == ZSTD_error_dstSize_tooSmall ? Outcome::lacks_room
                                                                     : Outcome::is_damaged;
  } else {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (state == nullptr) throw std::bad_alloc();
    const libdeflate_result result =
        (codec == Codec::gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
            state.get(), held_.data(), held_.size(), to.data(), to.size(), &bytes);
    if (result != LIBDEFLATE_SUCCESS)
      return result == LIBDEFLATE_INSUFFICIENT_SPACE ? Outcome::lacks_room : Outcome::is_damaged;
  }
  to = to.first(bytes);
  return Outcome::done;
}

std::optional<std::span<std::byte>> Decoder::decode(const std::vector<Codec>& codecs, int64_t likely,
                                                    int64_t most) {
  for (auto codec = codecs.rbegin(); codec != codecs.rend(); ++codec) {
    if (*codec == Codec::crc32c) {
      uint32_t stated = 0;
      if (held_.size() < sizeof stated) return std::nullopt;
      std::memcpy(&stated, held_.last(sizeof stated).data(), sizeof stated);
      held_ = held_.first(held_.size() - sizeof stated);
      if (boost::crc<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true>(held_.data(), held_.size()) !=
          stated)
        return std::nullopt;
      continue;
    }
    for (int64_t bytes = likely;; bytes = std::min(4 * bytes + 1, most)) {
      std::span<std::byte> inflated = room(bytes);
      const Outcome outcome = inflate(*codec, inflated);
      if (outcome == Outcome::is_damaged || (outcome == Outcome::lacks_room && bytes >= most))
        return std::nullopt;
      if (outcome == Outcome::lacks_room) continue;
      held_ = inflated;
      break;
    }
  }
  return held_;
}

}  // namespace rankwise::io::zarr
