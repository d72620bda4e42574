#include "src/io/datasets/own_file.hpp"

#include <filesystem>

#include "src/io/text/strings.hpp"

namespace rankwise::io {

int64_t OwnFile::number(const char* name) const {
  const std::vector<long double> found = file_->attribute(name).numbers;
  if (found.size() != 1 || !(std::fabs(found.front()) < 0x1p62L))
    throw damaged(fmt::format("the attribute {} is missing or no number", name));
  return static_cast<int64_t>(found.front());
}

DatasetPointer OwnFile::dataset(const std::string& name) const {
  // Deflate shrinks nothing by more.
  constexpr int64_t best_compression = 1100;
  DatasetPointer found = file_->find(name);
  if (!found) throw damaged(fmt::format("/{} is missing", name));
  if (found->shape.empty() || 8 * volume(found->shape) / best_compression >
                                  static_cast<int64_t>(std::filesystem::file_size(file_->path())))
    throw damaged(fmt::format("/{} has an impossible size", name));
  return found;
}

template <class T>
std::vector<T> OwnFile::values(const std::string& name, const Shape& shape) const {
  const DatasetPointer found = dataset(name);
  if (found->shape != shape) throw damaged(fmt::format("the size of /{} does not fit the rest", name));
  if constexpr (std::is_same_v<T, std::string>) {
    if (found->holds_text()) {
      std::vector<std::string> texts = found->texts();
      for (const std::string& each : texts) require_utf8(each, found->label);
      return texts;
    }
  } else if (found->holds == Dataset::Holds::numbers && found->type == type_of<T>) {
    return read_values<T>(*found->numbers(), whole(shape), 1);
  }
  throw damaged(fmt::format("/{} is of the wrong type", name));
}

template std::vector<int64_t> OwnFile::values(const std::string&, const Shape&) const;
template std::vector<double> OwnFile::values(const std::string&, const Shape&) const;
template std::vector<std::string> OwnFile::values(const std::string&, const Shape&) const;

Column OwnFile::column(const std::string& name) const {
  const DatasetPointer found = dataset(name);
  if (found->holds_text()) return list<std::string>(name);
  if (found->type == type_of<double>) return list<double>(name);
  return list<int64_t>(name);
}

}  // namespace rankwise::io
