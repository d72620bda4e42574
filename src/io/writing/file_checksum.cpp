#include "src/io/writing/file_checksum.hpp"

#include <zlib.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "kernels/runtime/error.hpp"
#include "kernels/runtime/range.hpp"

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

std::string checksum_line_of(std::ifstream& file, const std::string& path, int64_t size) {
  uLong crc = 0;
  for (const Range part : Range{0, size}.pieces(1 << 20))
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(read_part(file, path, part).data()), part.size());
  return fmt::format("{}{:08x}\n", checksum_line_start, crc);
}

}  // namespace

void append_checksum(const std::string& path) {
  std::ifstream written(path, std::ios::binary);
  const std::string end_with_checksum =
      checksum_line_of(written, path, static_cast<int64_t>(std::filesystem::file_size(path)));
  if (!(std::ofstream(path, std::ios::binary | std::ios::app) << end_with_checksum << std::flush))
    throw fault("cannot write {}: {}", path, std::strerror(errno));
}

bool has_wrong_checksum(const std::string& path) {
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path));
  if (size < checksum_line_bytes) return false;
  std::ifstream file(path, std::ios::binary);
  const std::string end = read_part(file, path, {size - checksum_line_bytes, size});
  return end.starts_with(checksum_line_start) &&
         end != checksum_line_of(file, path, size - checksum_line_bytes);
}

}  // namespace rankwise::io
