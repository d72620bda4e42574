#include "src/io/netcdf/classic_netcdf.hpp"

#include <netcdf.h>

#include <filesystem>
#include <fstream>

#include "src/io/sources/limits.hpp"

namespace rankwise::io {
namespace {

using NameBuffer = std::array<char, NC_MAX_NAME + 1>;

std::optional<ElementType> netcdf_number_type(nc_type type) {
  static const std::map<nc_type, ElementType> types{
      {NC_BYTE, type_of<int8_t>},     {NC_UBYTE, type_of<uint8_t>},   {NC_SHORT, type_of<int16_t>},
      {NC_USHORT, type_of<uint16_t>}, {NC_INT, type_of<int32_t>},     {NC_UINT, type_of<uint32_t>},
      {NC_INT64, type_of<int64_t>},   {NC_UINT64, type_of<uint64_t>}, {NC_FLOAT, type_of<float>},
      {NC_DOUBLE, type_of<double>}};
  return types.contains(type) ? std::optional(types.at(type)) : std::nullopt;
}

/// An open file, shared by all that reads from it.
class Netcdf {
 public:
  explicit Netcdf(std::string file_path) : path(std::move(file_path)) {
    require_whole_netcdf(path);
    // The library would take some relative names for URLs.
    check(nc_open(std::filesystem::canonical(path).c_str(), NC_NOWRITE, &id));
  }
  Netcdf(const Netcdf&) = delete;
  Netcdf& operator=(const Netcdf&) = delete;
  ~Netcdf() { static_cast<void>(nc_close(id)); }

  void check(int status) const {
    if (status != NC_NOERR) throw bad_input("{} cannot be read as netCDF: {}", path, nc_strerror(status));
  }

  Attribute attribute(int variable, const char* name) const {
    nc_type type = NC_NAT;
    size_t length = 0;
    const int status = nc_inq_att(id, variable, name, &type, &length);
    if (status == NC_ENOTATT) return {};
    check(status);
    if (type == NC_CHAR) {
      std::vector<char> text(length + 1);
      check(nc_get_att_text(id, variable, name, text.data()));
      return {text.data(), {}};
    }
    const auto numbers = [&]<class T>(int (*get)(int, int, const char*, T*)) {
      std::vector<T> values(length);
      if (length > 0) check(get(id, variable, name, values.data()));
      return Attribute{"", {values.begin(), values.end()}, type == NC_FLOAT || type == NC_DOUBLE};
    };
    return type == NC_INT64    ? numbers(nc_get_att_longlong)
           : type == NC_UINT64 ? numbers(nc_get_att_ulonglong)
                               : numbers(nc_get_att_double);
  }

  std::string path;
  int id = -1;
};

class NetcdfNumbers final : public Array {
 public:
  NetcdfNumbers(std::shared_ptr<const Netcdf> file, int variable, Description description)
      : Array(std::move(description)), file_(std::move(file)), variable_(variable) {}

  void read(const Box& box, std::byte* to, int /*threads*/) override {
    std::vector<size_t> start;
    std::vector<size_t> count;
    for (const Range along : box) {
      start.push_back(along.begin);
      count.push_back(along.size());
    }
    file_->check(nc_get_vara(file_->id, variable_, start.data(), count.data(), to));
  }

 private:
  std::shared_ptr<const Netcdf> file_;
  int variable_;
};

class NetcdfVariable final : public Dataset {
 public:
  /// Null if there is none.
  static std::unique_ptr<NetcdfVariable> find(const std::shared_ptr<const Netcdf>& file,
                                              const std::string& name) {
    int variable = 0;
    if (nc_inq_varid(file->id, name.c_str(), &variable) != NC_NOERR) return nullptr;
    return std::make_unique<NetcdfVariable>(file, variable, name);
  }

  NetcdfVariable(std::shared_ptr<const Netcdf> file, int variable, const std::string& variable_name)
      : file_(std::move(file)), variable_(variable) {
    name = variable_name;
    label = file_->path + ':' + name;
    nc_type stored = NC_NAT;
    int axes = 0;
    file_->check(nc_inq_var(file_->id, variable, nullptr, &stored, &axes, nullptr, nullptr));
    std::vector<int> dimensions(axes);
    file_->check(nc_inq_vardimid(file_->id, variable, dimensions.data()));
    for (const int dimension : dimensions) {
      NameBuffer dimension_name{};
      size_t length = 0;
      file_->check(nc_inq_dim(file_->id, dimension, dimension_name.data(), &length));
      axis_names_.emplace_back(dimension_name.data());
      shape.push_back(static_cast<int64_t>(length));
    }
    limits::require_countable(shape, label);
    is_scale = axes > 0 && axis_names_.front() == name;
    const std::optional<ElementType> number = netcdf_number_type(stored);
    holds = number ? Holds::numbers : Holds::letters;
    type = number.value_or(type_of<uint8_t>);
  }

  ArrayPointer numbers() const override {
    return std::make_unique<NetcdfNumbers>(file_, variable_, Array::Description{label, name, shape, type});
  }

  std::vector<std::string> texts() const override {
    std::vector<std::string> letters;
    for (const char letter : read_values<char>(*numbers(), whole(shape), 1))
      letters.emplace_back(letter != 0 ? 1 : 0, letter);
    return letters;
  }

  Attribute attribute(const char* attribute_name) const override {
    return file_->attribute(variable_, attribute_name);
  }

  DatasetPointer scale(unsigned axis) const override {
    DatasetPointer found = find(file_, axis_names_[axis]);
    return found && found->is_scale ? std::move(found) : nullptr;
  }

  std::string axis_label(unsigned axis) const override { return axis_names_[axis]; }

  std::vector<std::string> attribute_names() const override {
    int count = 0;
    file_->check(nc_inq_varnatts(file_->id, variable_, &count));
    std::vector<std::string> names;
    for (int number = 0; number < count; ++number) {
      NameBuffer attribute_name{};
      file_->check(nc_inq_attname(file_->id, variable_, number, attribute_name.data()));
      names.emplace_back(attribute_name.data());
    }
    return names;
  }

  DatasetPointer sibling(const std::string& sibling_name) const override { return find(file_, sibling_name); }
  bool is_netcdf() const override { return true; }

 private:
  std::shared_ptr<const Netcdf> file_;
  int variable_;
  std::vector<std::string> axis_names_;
};

class NetcdfFile final : public DatasetFile {
 public:
  explicit NetcdfFile(const std::string& path) : DatasetFile(path), file_(std::make_shared<Netcdf>(path)) {}

  std::vector<std::string> names() const override {
    int variables = 0;
    file_->check(nc_inq_nvars(file_->id, &variables));
    std::vector<std::string> all;
    for (int variable = 0; variable < variables; ++variable) {
      NameBuffer name{};
      file_->check(nc_inq_varname(file_->id, variable, name.data()));
      all.emplace_back(name.data());
    }
    return all;
  }

  DatasetPointer find(const std::string& name) const override {
    return NetcdfVariable::find(file_, name.substr(name.starts_with('/') ? 1 : 0));
  }
  Attribute attribute(const char* name) const override { return file_->attribute(NC_GLOBAL, name); }

 private:
  std::shared_ptr<const Netcdf> file_;
};

}  // namespace

bool is_classic_netcdf(const std::string& path) {
  std::string start(4, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), 4);
  return start == "CDF\1" || start == "CDF\2" || start == "CDF\5";
}

std::unique_ptr<DatasetFile> open_classic_netcdf(const std::string& path) {
  return std::make_unique<NetcdfFile>(path);
}

}  // namespace rankwise::io
