// The lines of a graph format whose vertices are numbered from 1, and the checks of those numbers.
#pragma once

#include "src/io/numbers.hpp"
#include "src/io/records.hpp"
#include "src/io/text_file.hpp"
#include "src/io/vertices.hpp"

namespace rankwise::io {

class NumberedLines : public Records {
 public:
  NumberedLines(const TextFile& file, const ReadOptions& options, std::string_view comment_marks)
      : Records(file.text, ' ', comment_marks), file_(file) {
    skip_lines(options.skip_rows);
  }

  std::string_view operator[](int64_t cell) const { return cells()[cell]; }

  template <class... Args>
  Refusal error(fmt::format_string<Args...> cause, Args&&... args) const {
    return file_.error_at(line(), cause, std::forward<Args>(args)...);
  }

  /// Refuses a line that has not `expected` cells, showing the `form` that it should have.
  void require_width(int64_t expected, std::string_view form) const {
    if (width() != expected) throw error("expected '{}', but found {}", form, counted(width(), "cell"));
  }

  int64_t count(int64_t cell, std::string_view things) const {
    const auto number = parse_integer(cells()[cell]);
    if (!number || *number < 0) throw error("{} is not a number of {}", excerpt(cells()[cell]), things);
    return *number;
  }

  /// Reads the number of vertices, against which `vertex` then checks.
  int64_t vertex_count(int64_t cell) {
    vertices_ = count(cell, "vertices");
    if (vertices_ < 1 || vertices_ > Vertices::most) {
      throw error("a graph has from 1 to {} vertices, not {}", Vertices::most, vertices_);
    }
    return vertices_;
  }

  /// The position, from 0, of the vertex that a cell names.
  int64_t vertex(int64_t cell) const {
    const auto id = parse_integer(cells()[cell]);
    if (!id || *id < 1 || *id > vertices_)
      throw error("{} is not a vertex from 1 to {}", excerpt(cells()[cell]), vertices_);
    return *id - 1;
  }

  Vertices vertices() const { return Vertices(Range{1, vertices_ + 1}); }

  /// Refuses a file that has more or fewer `things` than its header promised.
  void require_total(int64_t found, int64_t promised, std::string_view things) const {
    if (found == promised) return;
    throw bad_input("{}: the header promises {} {}, but the file has {}; {}", file_.path, promised, things,
                    found, found < promised ? "is it cut off?" : "correct the header");
  }

 private:
  const TextFile& file_;
  int64_t vertices_ = 0;
};

}  // namespace rankwise::io
