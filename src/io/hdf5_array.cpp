#include "src/io/hdf5_array.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "kernels/primitives/missing.hpp"
#include "src/io/hdf5_dataset.hpp"
#include "src/io/numbers.hpp"

namespace rankwise::io {
namespace {

using hdf5::check;
using hdf5::Handle;

using StoredTypes =
    TypeSet<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, float, double>;

// Small enough to share a batch among threads.
constexpr int64_t bytes_per_pread = int64_t{1} << 20;

/// Half floats are widened by the library, and booleans are enumerations of a small integer.
ElementType stored_type(const hdf5::Dataset& dataset) {
  Handle type(H5Dget_type(dataset.handle));
  if (check(H5Tget_class(type)) == H5T_ENUM) type = Handle(H5Tget_super(type));
  const H5T_class_t kind = check(H5Tget_class(type));
  const auto bytes = static_cast<int64_t>(std::bit_ceil(H5Tget_size(type)));
  if (kind == H5T_FLOAT && bytes <= 8) return bytes == 8 ? type_of<double> : type_of<float>;
  if (kind != H5T_INTEGER || bytes > 8)
    throw bad_input("{} does not hold integers or floats of up to 64 bits", dataset.label);
  const bool is_signed = check(H5Tget_sign(type)) == H5T_SGN_2;
  return {is_signed ? ElementType::Kind::signed_integer : ElementType::Kind::unsigned_integer, bytes};
}

/// Those of `markers` that a Stored can equal. Signed markers of `_Unsigned` data wrap, as its values do.
template <class Stored>
std::vector<Stored> as_stored(const std::vector<long double>& markers, bool reinterpreted) {
  std::vector<Stored> values;
  for (long double marker : markers) {
    if constexpr (std::is_integral_v<Stored>) {
      using Limits = std::numeric_limits<Stored>;
      if (reinterpreted && marker < 0) marker += 1.0L + Limits::max();
      if (marker != std::trunc(marker) || marker < Limits::lowest() || marker > Limits::max()) continue;
    }
    values.push_back(static_cast<Stored>(marker));
  }
  return values;
}

class Hdf5Array final : public ArrayReader {
 public:
  Hdf5Array(hdf5::Dataset dataset, const ReadOptions& options)
      : dataset_(std::move(dataset)), in_file_(stored_type(dataset_)), stored_(in_file_) {
    if (!dataset_.text_attribute("MATLAB_class").empty()) {
      throw bad_input(
          "{} is MATLAB's, which stores arrays transposed; write it with h5create and h5write, transposed",
          dataset_.label);
    }
    if (stored_.is_integer() && boost::iequals(dataset_.text_attribute("_Unsigned"), "true")) {
      stored_.kind = ElementType::Kind::unsigned_integer;
    }
    for (const char* name : {"_FillValue", "missing_value"}) {
      std::ranges::copy(dataset_.number_attribute(name), std::back_inserter(markers_));
    }
    for (const std::string& text : options.missing) {
      if (const auto number = parse_number<long double>(text)) markers_.push_back(*number);
    }
    const auto scale = dataset_.number_attribute("scale_factor");
    const auto offset = dataset_.number_attribute("add_offset");
    packed_ = !scale.empty() || !offset.empty();
    if (!scale.empty()) scale_ = static_cast<double>(scale.front());
    if (!offset.empty()) offset_ = static_cast<double>(offset.front());

    const bool fits_int32 = markers_.empty() && (stored_.bytes < 4 || stored_ == type_of<int32_t>);
    const ElementType type = packed_ || !stored_.is_integer() ? type_of<double>
                             : fits_int32                     ? type_of<int32_t>
                                                              : type_of<int64_t>;
    description_ = {dataset_.label, dataset_.shape, type, dataset_.text_attribute("units")};
    find_plain_bytes();
  }

  const Description& description() const override { return description_; }

  void read(int64_t row, int64_t column, const Block& to, int threads) override {
    if (stored_ == to.type() && markers_.empty() && !packed_) return read_stored(row, column, to, threads);
    raw_.resize(to.rows() * to.columns() * stored_.bytes);
    const Block raw({raw_.data(), std::ssize(raw_)}, stored_, to.rows(), to.columns());
    read_stored(row, column, raw, threads);
    StoredTypes::visit(stored_, [&]<class Stored>(Stored) {
      TypeSet<int32_t, int64_t, double>::visit(
          to.type(), [&]<class T>(T) { decode(raw.as<const Stored>(), to.as<T>(), row, threads); });
    });
  }

 private:
  /// Values that lie in the file just as they do in memory are read by all threads, past the library.
  void find_plain_bytes() {
    const Handle creation(H5Dget_create_plist(dataset_.handle));
    const Handle access(H5Fget_access_plist(dataset_.file));
    const Handle home(H5Iget_file_id(dataset_.handle));  // An external link leads to another file.
    const bool plain =
        H5Pget_layout(creation) == H5D_CONTIGUOUS && check(H5Pget_external_count(creation)) == 0 &&
        H5Pget_driver(access) == H5FD_SEC2 && H5Dget_storage_size(dataset_.handle) > 0 &&
        check(H5Tequal(Handle(H5Dget_type(dataset_.handle)), hdf5::native_type(in_file_))) != 0;
    if (!plain) return;
    void* descriptor = nullptr;
    check(H5Fget_vfd_handle(home, access, &descriptor));
    descriptor_ = *static_cast<int*>(descriptor);
    first_byte_ = static_cast<int64_t>(H5Dget_offset(dataset_.handle));
  }

  void read_stored(int64_t row, int64_t column, const Block& to, int threads) const {
    if (descriptor_ < 0) {
      return hdf5::reading(dataset_.label, [&] {
        const std::vector<int64_t> shape{to.rows(), to.columns()};
        check(H5Dread(dataset_.handle, hdf5::native_type(in_file_), hdf5::make_space(shape),
                      hdf5::select_box(dataset_.handle, {row, column}, shape), H5P_DEFAULT,
                      to.bytes().address()));
      });
    }
    const int64_t width = description_.shape[1];
    const int64_t rows_per_call = to.columns() == width ? ceil_div(bytes_per_pread, to.row_bytes()) : 1;
    int64_t failures = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : failures) if (to.rows() > rows_per_call)
    for (int64_t first = 0; first < to.rows(); first += rows_per_call) {
      const Bytes part = to.slice({first, std::min(first + rows_per_call, to.rows())}).bytes();
      const int64_t position = first_byte_ + ((row + first) * width + column) * stored_.bytes;
      int64_t done = 0;
      for (int64_t got = 1; done < part.size() && got > 0; done += std::max<int64_t>(got, 0)) {
        got = pread(descriptor_, part.address() + done, part.size() - done, position + done);
      }
      if (done < part.size()) ++failures;
    }
    if (failures > 0)
      throw bad_input("{}, from row {}: the file is cut off or cannot be read", dataset_.label, row);
  }

  template <class Stored, class T>
  void decode(Matrix<const Stored> from, Matrix<T> to, int64_t first_row, int threads) const {
    const std::vector<Stored> markers = as_stored<Stored>(markers_, stored_ != in_file_);
    const int64_t count = from.rows() * from.columns();
    int64_t too_large = count;
#pragma omp parallel for num_threads(threads) reduction(min : too_large)
    for (int64_t index = 0; index < count; ++index) {
      const Stored value = from.address()[index];
      T& result = to.address()[index];
      if constexpr (sizeof(T) == 8) {
        if (std::find(markers.begin(), markers.end(), value) != markers.end()) {
          result = missing_value<T>();
          continue;
        }
      }
      result = static_cast<T>(value);
      if constexpr (std::is_floating_point_v<T>) {
        if (packed_) result = result * scale_ + offset_;
      } else if (std::is_unsigned_v<Stored> && result < 0) {
        too_large = std::min(too_large, index);
      }
    }
    if (too_large == count) return;
    throw bad_input(
        "{}, row {}: {} is past the largest int64; if it stands for no value, name it with --missing",
        dataset_.label, first_row + too_large / from.columns(), from.address()[too_large]);
  }

  hdf5::Dataset dataset_;
  ElementType in_file_;
  ElementType stored_;  ///< The same bits as `_Unsigned` has them understood.
  std::vector<long double> markers_;
  bool packed_ = false;
  double scale_ = 1;
  double offset_ = 0;
  Description description_;
  int descriptor_ = -1;
  int64_t first_byte_ = 0;
  std::vector<std::byte> raw_;
};

}  // namespace

std::unique_ptr<ArrayReader> open_hdf5_array(const Source& source, const ReadOptions& options) {
  return hdf5::reading(source.path,
                       [&] { return std::make_unique<Hdf5Array>(hdf5::Dataset::open(source), options); });
}

}  // namespace rankwise::io
