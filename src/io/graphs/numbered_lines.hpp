// The lines of a graph format whose vertices are numbered from 1, and the checks of those numbers.
#pragma once

#include "src/io/graphs/edge_collector.hpp"
#include "src/io/graphs/graph.hpp"
#include "src/io/text/numbers.hpp"
#include "src/io/text/stretches.hpp"
#include "src/io/text/strings.hpp"

namespace rankwise::io {

class NumberedLines : public Records {
 public:
  NumberedLines(const TextFile& file, const ReadOptions& options, std::string_view comment_marks)
      : NumberedLines(file, {' ', comment_marks, false}, {}, 0) {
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
  int64_t vertex_count(int64_t cell);

  /// The position, from 0, of the vertex that a cell names.
  int64_t vertex(int64_t cell) const {
    const auto id = parse_integer(cells()[cell]);
    if (!id || *id < 1 || *id > vertices_) throw no_vertex(line(), cells()[cell]);
    return *id - 1;
  }

  /// Refuses a file that has more or fewer `things` than its header promised.
  void require_total(int64_t found, int64_t promised, std::string_view things) const;

  /// `start`, two vertices and perhaps a weight, all plain integers.
  struct UsualLine {
    std::string_view start;
    int64_t width;
    int64_t count;  ///< What the header promises.
  };

  /// The lines past the header, in stretches.
  class Body {
   public:
    /// Collective. Blank lines count only `with_blanks`. With `are_numbered`, `read` is told the number of
    /// each line.
    Body(const NumberedLines& header, const GraphOptions& options, bool with_blanks, bool are_numbered);

    /// Collective. Calls `read(line, number, edges)` for each, and returns the sum of what that returns. A
    /// line of the `usual` form may be taken without that call, and counts as 1.
    template <class Total, class Read>
    Total read_edges(bool undirected, const Read& read, const UsualLine& usual = {}) {
      std::vector<Total> totals(tasks());
      EdgeCollector none([&](int64_t line) { return header_.file_.place(line); }, options_);
      if (undirected) none.make_undirected();
      is_directed_ = !undirected;
      list_ = none.collect(team(), tasks(), [&](int64_t task, EdgeCollector& edges) {
        NumberedLines lines = lines_of(task);
        Total total{};
        std::vector<uint32_t> integers(options_.reading.missing.empty() ? usual.width * lines_at_once : 0);
        edges.reserve(likely_edges(usual.count));
        for (int64_t number = first_numbers_[task]; advance(lines); ++number) {
          total += read(lines, number, edges);
          if constexpr (std::is_integral_v<Total>) total += lines.take_usual_lines(usual, integers, edges);
        }
        totals[task] = total;
      });
      Total sum{};
      for (const Total& total : team().map(tasks(), [&](int64_t task) { return totals[task]; })) sum += total;
      return sum;
    }

    Graph graph() &&;

   private:
    static constexpr int64_t lines_at_once = 1024;

    /// Of a task. A header is believed only as far as the file could hold so many.
    int64_t likely_edges(int64_t promised) const;
    const ReadTeam& team() const { return header_.file_.team; }
    int64_t tasks() const { return std::ssize(stretches_); }
    NumberedLines lines_of(int64_t task) const {
      return {header_.file_, header_.dialect_, stretches_[task], header_.vertices_};
    }
    bool advance(NumberedLines& lines) const { return with_blanks_ ? lines.next_or_blank() : lines.next(); }

    const NumberedLines& header_;
    const GraphOptions& options_;
    bool with_blanks_;
    bool is_directed_ = true;
    std::vector<Stretch> stretches_;
    std::vector<int64_t> first_numbers_;
    EdgeList list_;
  };

 private:
  NumberedLines(const TextFile& file, const Dialect& dialect, const Stretch& stretch, int64_t vertices)
      : Records(file, dialect, stretch), file_(file), dialect_(dialect), vertices_(vertices) {}

  /// Returns how many. `integers` is scratch, without which none is taken.
  int64_t take_usual_lines(const UsualLine& usual, std::span<uint32_t> integers, EdgeCollector& edges);
  Refusal no_vertex(int64_t at_line, std::string_view text) const {
    return file_.error_at(at_line, "{} is not a vertex from 1 to {}", excerpt(text), vertices_);
  }

  const TextFile& file_;
  Dialect dialect_;
  int64_t vertices_;
};

}  // namespace rankwise::io
