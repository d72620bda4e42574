#include "src/io/hdf5/matlab.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "src/io/arrays/array_views.hpp"
#include "src/io/sources/limits.hpp"

namespace rankwise::io::hdf5 {
namespace {

bool has_attribute(hid_t object, const char* name) { return check(H5Aexists(object, name)) != 0; }

/// Where each cell of an array with the reversed axes lies in one of `shape`.
std::vector<int64_t> transposed_offsets(const Shape& shape) {
  std::vector<int64_t> offsets{0};
  const Shape strides = strides_of(shape);
  for (size_t axis = shape.size(); axis-- > 0;) {
    std::vector<int64_t> longer;
    for (const int64_t offset : offsets) {
      for (int64_t index = 0; index < shape[axis]; ++index) longer.push_back(offset + index * strides[axis]);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

/// Each row of a matrix of UTF-16 letters, less the spaces that pad it.
std::vector<std::string> rows_of_letters(const PlainDataset& stored) {
  if (has_attribute(stored.handle(), "MATLAB_empty")) return {""};
  if (stored.attribute("MATLAB_class").text != "char" || stored.shape.size() != 2 ||
      stored.holds != Dataset::Holds::numbers || stored.type.bytes != 2)
    throw bad_input("{} holds other things than rows of text", stored.label);
  stored.require_stored(sizeof(std::u16string), limits::unstored_text_bytes);
  const std::vector<char16_t> letters = read_values<char16_t>(*stored.numbers(), whole(stored.shape), 1);
  std::vector<std::string> rows;
  for (int64_t row = 0; !letters.empty() && row < stored.shape[1]; ++row) {
    std::u16string word;
    for (size_t at = row; at < letters.size() && letters[at] != 0; at += stored.shape[1]) word += letters[at];
    rows.push_back(boost::trim_right_copy(boost::locale::conv::utf_to_utf<char>(word)));
  }
  return rows;
}

class MatlabVariable final : public Dataset {
 public:
  MatlabVariable(Handle object, std::string path, const std::string& variable) : path_(std::move(path)) {
    label = path_ + ':' + variable;
    name = variable;
    const std::string kind = read_attribute(object, "MATLAB_class").text;
    if (H5Iget_type(object) != H5I_DATASET || has_attribute(object, "MATLAB_object_decode")) {
      why_no_numbers =
          has_attribute(object, "MATLAB_sparse")
              ? "is a sparse matrix; save it with full(), or as Matrix Market"
              : fmt::format("is a MATLAB {}; save its contents as numbers, or with cellstr()", kind);
      return;
    }
    if (has_attribute(object, "MATLAB_empty")) {
      shape = {0};
      why_no_numbers = "holds no values";
      return;
    }
    stored_.emplace(std::move(object), path_, variable);
    shape.assign(stored_->shape.rbegin(), stored_->shape.rend());
    type = stored_->type;
    if (kind == "cell" || (kind == "char" && shape.size() == 2)) holds = Holds::text;
    if (kind == "char" && shape.size() == 2) shape.pop_back();
    if (kind != "char" && stored_->holds == Holds::numbers) holds = Holds::numbers;
  }

  ArrayPointer numbers() const override { return transposed(stored_.value().numbers()); }

  std::vector<std::string> texts() const override {
    const PlainDataset& stored = stored_.value();
    return reading(label, [&] {
      return stored.attribute("MATLAB_class").text == "cell" ? texts_of_cells(stored)
                                                             : rows_of_letters(stored);
    });
  }

  Attribute attribute(const char* /*attribute_name*/) const override { return {}; }
  DatasetPointer scale(unsigned /*axis*/) const override { return nullptr; }
  std::string axis_label(unsigned /*axis*/) const override { return ""; }

 private:
  std::vector<std::string> texts_of_cells(const PlainDataset& stored) const {
    stored.require_stored(sizeof(std::string), limits::unstored_text_bytes);
    std::vector<hobj_ref_t> cells(volume(shape));
    if (cells.empty()) return {};
    check(H5Dread(stored.handle(), H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells.data()));
    std::vector<std::string> texts;
    for (const int64_t offset : transposed_offsets(stored.shape)) {
      Handle cell(H5Rdereference2(stored.handle(), H5P_DEFAULT, H5R_OBJECT, &cells[offset]));
      std::vector<std::string> rows;
      if (H5Iget_type(cell) == H5I_DATASET) rows = rows_of_letters({std::move(cell), path_, name});
      if (rows.size() != 1) throw bad_input("{} holds other things than rows of text", label);
      texts.push_back(std::move(rows.front()));
    }
    return texts;
  }

  std::string path_;
  std::optional<PlainDataset> stored_;
};

}  // namespace

DatasetPointer open_matlab_variable(Handle object, const std::string& path, const std::string& name) {
  if (H5Iget_type(object) == H5I_GROUP && read_attribute(object, "MATLAB_class").text == "struct")
    return nullptr;
  return std::make_unique<MatlabVariable>(std::move(object), path, name);
}

bool is_part_of_sparse_matrix(hid_t file, const std::string& name) {
  const size_t slash = name.rfind('/');
  return slash != 0 && slash != std::string::npos &&
         check(H5Aexists_by_name(file, name.substr(0, slash).c_str(), "MATLAB_sparse", H5P_DEFAULT)) != 0;
}

}  // namespace rankwise::io::hdf5
