#include "src/io/writing/file_checksum.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "kernels/runtime/error.hpp"
#include "src/core/base/parallel.hpp"

namespace rankwise::io {
namespace {

constexpr std::string_view checksum_line_start = "\nrankwise CRC-32 ";
constexpr int64_t checksum_line_bytes = std::ssize(checksum_line_start) + 9;

std::string read_part(std::ifstream& file, const std::string& path, Range part) {
  std::string bytes(part.size(), '\0');
  if (!file.seekg(part.begin).read(bytes.data(), part.size()))
    throw bad_input("cannot read {}: {}", path, std::strerror(errno));
  return bytes;
}

std::string checksum_line_of(const std::string& path, int64_t size, int threads) {
  const std::vector<Range> shares = Range{0, size}.pieces(16 << 20);
  std::vector<uint32_t> of_shares(shares.size());
  run_tasks(threads, std::ssize(shares), [&](int64_t share) {
    std::ifstream file(path, std::ios::binary);
    for (const Range part : shares[share].pieces(1 << 16))
      of_shares[share] = libdeflate_crc32(of_shares[share], read_part(file, path, part).data(), part.size());
  });
  uLong crc = 0;
  for (size_t share = 0; share < shares.size(); ++share)
    crc = crc32_combine(crc, of_shares[share], shares[share].size());
  return fmt::format("{}{:08x}\n", checksum_line_start, crc);
}

}  // namespace

void append_checksum(const std::string& path, int threads) {
  const std::string end_with_checksum =
      checksum_line_of(path, static_cast<int64_t>(std::filesystem::file_size(path)), threads);
  if (!(std::ofstream(path, std::ios::binary | std::ios::app) << end_with_checksum << std::flush))
    throw fault("cannot write {}: {}", path, std::strerror(errno));
}

bool has_wrong_checksum(const std::string& path, int threads) {
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path));
  if (size < checksum_line_bytes) return false;
  std::ifstream file(path, std::ios::binary);
  const std::string end = read_part(file, path, {size - checksum_line_bytes, size});
  return end.starts_with(checksum_line_start) &&
         end != checksum_line_of(path, size - checksum_line_bytes, threads);
}

}  // namespace rankwise::io
