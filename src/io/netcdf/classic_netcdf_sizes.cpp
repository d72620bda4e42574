// Walks the header of a classic netCDF file for its sizes alone. It is big-endian: the number of records, and
// then lists of dimensions, attributes and variables, with everything padded to four bytes.
#include <netcdf.h>

#include <filesystem>
#include <fstream>

#include "src/io/netcdf/classic_netcdf.hpp"
#include "src/io/sources/limits.hpp"

namespace rankwise::io {
namespace {

class HeaderWalk {
 public:
  explicit HeaderWalk(const std::string& path)
      : path_(path),
        file_(path, std::ios::binary),
        file_bytes_(static_cast<int64_t>(std::filesystem::file_size(path))) {
    const int64_t version = number(4) & 0xff;
    count_bytes_ = version == 5 ? 8 : 4;
    offset_bytes_ = version == 1 ? 4 : 8;
  }

  void check() {
    const int64_t records = count();
    for (int64_t left = list_length(); left > 0; --left) {
      skip_name();
      dimensions_.push_back(count());
    }
    skip_attributes();

    // A record holds one index of each variable along the dimension of length 0.
    int128 record_bytes = 0;
    int128 end_of_first_record = 0;
    int128 end = 0;
    int64_t in_records = 0;
    int64_t last_padding = 0;
    for (int64_t left = list_length(); left > 0; --left) {
      const Variable variable = read_variable();
      int128& own_end = variable.has_records ? end_of_first_record : end;
      own_end = std::max(own_end, int128{variable.begin} + variable.bytes);
      if (!variable.has_records) continue;
      ++in_records;
      record_bytes += round_up(variable.bytes, 4);
      last_padding = round_up(variable.bytes, 4) - variable.bytes;
    }
    if (in_records == 1) record_bytes -= last_padding;
    if (in_records > 0 && records > 0)
      end = std::max(end,
                     end_of_first_record + std::min<int128>(record_bytes, int128{1} << 62) * (records - 1));
    if (end > file_bytes_)
      throw bad_input("{} is cut off: it has {} of the {:.0f} bytes that its header promises", path_,
                      file_bytes_, static_cast<double>(end));
  }

 private:
  struct Variable {
    bool has_records = false;
    int64_t bytes = 0;
    int64_t begin = 0;
  };

  Refusal damaged() const { return bad_input("{} is cut off or damaged within its netCDF header", path_); }

  int64_t number(int bytes) {
    uint64_t value = 0;
    for (int byte = 0; byte < bytes; ++byte) value = value << 8 | static_cast<uint8_t>(file_.get());
    if (!file_ || value >> 63 != 0) throw damaged();
    return static_cast<int64_t>(value);
  }

  int64_t count() { return number(count_bytes_); }

  int64_t at_most(int64_t value, int64_t most) const {
    if (value > most) throw damaged();
    return value;
  }

  int64_t list_length() {
    number(4);  // its tag
    return at_most(count(), file_bytes_);
  }

  void skip(int64_t bytes) { file_.seekg(round_up(bytes, 4), std::ios::cur); }
  void skip_name() { skip(at_most(count(), NC_MAX_NAME)); }

  int64_t element_bytes() {
    constexpr std::array<int64_t, 12> of_type{0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const int64_t bytes = of_type[at_most(number(4), of_type.size() - 1)];
    if (bytes == 0) throw damaged();
    return bytes;
  }

  void skip_attributes() {
    for (int64_t left = list_length(); left > 0; --left) {
      skip_name();
      const int64_t bytes = element_bytes();
      skip(bytes * at_most(count(), file_bytes_ / bytes));
    }
  }

  Variable read_variable() {
    skip_name();
    Shape shape(at_most(count(), limits::axes));
    for (int64_t& size : shape) size = dimensions_[at_most(count(), std::ssize(dimensions_) - 1)];
    limits::require_countable(shape, path_);
    Variable variable{!shape.empty() && shape.front() == 0};
    if (variable.has_records) shape.front() = 1;
    if (volume(shape) == 0) throw damaged();
    skip_attributes();
    variable.bytes = volume(shape) * element_bytes();
    skip(count_bytes_);  // its size, which overflows for large ones
    variable.begin = number(offset_bytes_);
    return variable;
  }

  const std::string& path_;
  std::ifstream file_;
  int64_t file_bytes_;
  int count_bytes_ = 4;
  int offset_bytes_ = 4;
  Shape dimensions_;
};

}  // namespace

void require_whole_netcdf(const std::string& path) { HeaderWalk(path).check(); }

}  // namespace rankwise::io
