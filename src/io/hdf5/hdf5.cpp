#include "src/io/hdf5/hdf5.hpp"

#include <bit>
#include <cstring>

namespace rankwise::io::hdf5 {
namespace {

void start_library() {
  [[maybe_unused]] static const bool started = [] {
    // At exit the library would close abandoned files, which waits for ranks that may be gone.
    static_cast<void>(H5dont_atexit());  // fails only if it comes too late to matter
    return check(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr)) == 0;
  }();
}

std::vector<hsize_t> as_sizes(const std::vector<int64_t>& values) { return {values.begin(), values.end()}; }

hid_t half_type() {
  static const hid_t half = [] {
    Handle type(H5Tcopy(H5T_NATIVE_FLOAT));
    check(H5Tset_fields(type, 15, 10, 5, 0, 10));
    check(H5Tset_size(type, 2));
    check(H5Tset_ebias(type, 15));
    return type.release();
  }();
  return half;
}

}  // namespace

std::string last_cause() {
  std::string cause = "unknown cause";
  const auto keep = [](unsigned /*depth*/, const H5E_error2_t* error, void* kept) -> herr_t {
    // A missing filter is named on the way down, above less telling complaints about the search for it.
    auto& text = *static_cast<std::string*>(kept);
    if (error->desc != nullptr && !text.starts_with("required filter")) text = error->desc;
    return 0;
  };
  if (H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep, &cause) < 0) return cause;

  // A failed system call is described at length, with the part that users need in the middle.
  constexpr std::string_view lead = "error message = '";
  const size_t start = cause.find(lead);
  if (start == std::string::npos) return cause;
  cause.erase(0, start + lead.size());
  return cause.substr(0, cause.find('\''));
}

Handle file_access() {
  start_library();
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // Locks fail on some Lustre and NFS mounts. Inputs are only read, and outputs have names of their own.
  check(H5Pset_file_locking(access, false, true));
  return access;
}

hid_t native_type(ElementType type) {
  if (!type.is_integer())
    return type.bytes == 8 ? H5T_NATIVE_DOUBLE : type.bytes == 4 ? H5T_NATIVE_FLOAT : half_type();
  const bool is_signed = type.kind == ElementType::Kind::signed_integer;
  switch (type.bytes) {
    case 1: return is_signed ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
    case 2: return is_signed ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
    case 4: return is_signed ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
    default: return is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
  }
}

std::optional<ElementType> number_type(hid_t type) {
  using Kind = ElementType::Kind;
  const H5T_class_t kind = check(H5Tget_class(type));
  if (kind == H5T_ENUM) return number_type(Handle(H5Tget_super(type)));
  const auto bytes = static_cast<int64_t>(std::bit_ceil(H5Tget_size(type)));
  if (kind == H5T_BITFIELD && bytes == 1) return type_of<uint8_t>;  // as PyTables stores booleans
  if (bytes > 8 || (kind != H5T_FLOAT && kind != H5T_INTEGER)) return std::nullopt;
  if (kind == H5T_INTEGER)
    return {{check(H5Tget_sign(type)) == H5T_SGN_2 ? Kind::signed_integer : Kind::unsigned_integer, bytes}};
  // Other short floats than IEEE's halves are widened by the library.
  const bool is_half = bytes == 2 && H5Tget_ebias(type) == H5Tget_ebias(half_type());
  return {{Kind::real, is_half ? 2 : std::max<int64_t>(bytes, 4)}};
}

hid_t memory_type(hid_t stored, ElementType type) {
  return check(H5Tget_class(stored)) == H5T_BITFIELD ? H5T_NATIVE_B8 : native_type(type);
}

Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, H5T_VARIABLE));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

Handle make_space(const Shape& shape) {
  if (shape.empty()) return Handle(H5Screate(H5S_SCALAR));
  return Handle(H5Screate_simple(static_cast<int>(shape.size()), as_sizes(shape).data(), nullptr));
}

Shape shape_of(hid_t space) {
  std::vector<hsize_t> shape(check(H5Sget_simple_extent_ndims(space)));
  check(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  return {shape.begin(), shape.end()};
}

Handle select_box(const Shape& shape, const Box& box) {
  Handle space = make_space(shape);
  if (shape.empty()) return space;
  std::vector<hsize_t> start(box.size());
  std::ranges::transform(box, start.begin(), &Range::begin);
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, as_sizes(shape_of(box)).data(),
                            nullptr));
  return space;
}

std::vector<std::string> read_texts(hid_t object) {
  const bool is_attribute = H5Iget_type(object) == H5I_ATTR;
  const Handle type(is_attribute ? H5Aget_type(object) : H5Dget_type(object));
  const Handle space(is_attribute ? H5Aget_space(object) : H5Dget_space(object));
  if (check(H5Tget_class(type)) != H5T_STRING) return {};
  return unpack_texts(type, check(H5Sget_simple_extent_npoints(space)), [&](void* to) {
    check(is_attribute ? H5Aread(object, type, to)
                       : H5Dread(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, to));
  });
}

std::vector<std::string> unpack_texts(hid_t type, int64_t count, const std::function<void(void*)>& read) {
  std::vector<std::string> texts(count);
  if (count == 0) return texts;
  if (check(H5Tis_variable_str(type)) != 0) {
    std::vector<char*> pointers(texts.size());
    read(pointers.data());
    for (size_t index = 0; index < texts.size(); ++index) {
      if (pointers[index] != nullptr) texts[index] = pointers[index];
      check(H5free_memory(pointers[index]));
    }
  } else {
    const size_t width = H5Tget_size(type);
    const bool is_padded = check(H5Tget_strpad(type)) == H5T_STR_SPACEPAD;  // as Fortran writes it
    std::vector<char> letters(texts.size() * width);
    read(letters.data());
    for (size_t index = 0; index < texts.size(); ++index) {
      texts[index].assign(&letters[index * width], strnlen(&letters[index * width], width));
      if (is_padded) texts[index].erase(texts[index].find_last_not_of(' ') + 1);
    }
  }
  return texts;
}

std::string library_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  check(H5get_libversion(&major, &minor, &release));
  return fmt::format("{}.{}.{}", major, minor, release);
}

bool is_hdf5_file(const std::string& path) {
  start_library();
  return H5Fis_hdf5(path.c_str()) > 0;  // One that cannot be opened is left for the text reader to name.
}

}  // namespace rankwise::io::hdf5
