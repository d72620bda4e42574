// Reads a file whose layout is the program's own, and refuses one that departs from it.
#pragma once

#include "src/io/datasets/dataset.hpp"

namespace rankwise::io {

class OwnFile {
 public:
  /// A damaged file is called a `noun`, and `remedy` says what to do then.
  OwnFile(const std::string& path, std::string noun, std::string remedy)
      : file_(DatasetFile::open(path)), noun_(std::move(noun)), remedy_(std::move(remedy)) {}

  Refusal damaged(const std::string& cause) const {
    return bad_input("{} is a damaged {}: {}; {}", file_->path(), noun_, cause, remedy_);
  }

  /// Attributes of the root.
  std::string text(const char* name) const { return file_->attribute(name).text; }
  int64_t number(const char* name) const;

  bool has(const std::string& name) const { return file_->find(name) != nullptr; }
  /// It has at least one axis, and no more cells than the file could hold.
  DatasetPointer dataset(const std::string& name) const;

  /// T is int64_t, double or std::string.
  template <class T>
  std::vector<T> values(const std::string& name, const Shape& shape) const;
  /// Of one axis, and not empty.
  template <class T>
  std::vector<T> list(const std::string& name) const {
    return values<T>(name, {std::max<int64_t>(dataset(name)->shape.front(), 1)});
  }
  /// The same, of whichever of those types it has.
  Column column(const std::string& name) const;

 private:
  std::unique_ptr<DatasetFile> file_;
  std::string noun_;
  std::string remedy_;
};

}  // namespace rankwise::io
