#include "src/cli/neighbor_lines.hpp"

#include "src/io/arrays/npy.hpp"
#include "src/io/writing/csv.hpp"

namespace rankwise::cli {
namespace {

void append_int32(std::string& bytes, int64_t number) {
  const auto narrow = static_cast<int32_t>(number);
  bytes.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
}

}  // namespace

NeighborLines::NeighborLines(io::Output& output, const KnnInput& input, const ListShape& shape, int threads)
    : output_(output),
      input_(input),
      shape_(shape),
      threads_(threads),
      first_query_(input.queries->description().axes.front().first) {
  if (output.extension() == ".ibin") {
    append_int32(header_, shape.queries);
    append_int32(header_, shape.k);
  } else if (output.is_npy()) {
    header_ = io::npy_header(type_of<int64_t>, {shape.queries, shape.k});
  } else if (output.is_parquet()) {
    add_columns(0, {}, {});
    output.append_rows(std::exchange(columns_, {}), threads);
  } else if (!output.is_raw()) {
    header_ = "query,rank,neighbor,distance\n";
  }
}

void NeighborLines::add(int64_t first, std::span<const int64_t> rows, std::span<const double> distances) {
  output_.is_raw()       ? add_indices(first, rows)
  : output_.is_parquet() ? add_columns(first, rows, distances)
                         : add_text(first, rows, distances);
}

void NeighborLines::add_text(int64_t first, std::span<const int64_t> rows,
                             std::span<const double> distances) {
  pieces_ = io::format_in_pieces({0, std::ssize(rows)}, 4, threads_, [&](Range cells, std::string& csv) {
    const auto append = [&](int64_t number, const RowNames* names) {
      names != nullptr ? names->append_cell(csv, number) : io::append_cell(csv, number);
      csv += ',';
    };
    for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
      const int64_t query = shape_.query_of(first + cell);
      append(first_query_ + query, input_.query_names.get());
      append(first + cell - shape_.first_cell(query), nullptr);
      append(rows[cell], input_.names.get());
      io::append_cell(csv, distances[cell]);
      csv += '\n';
    }
  });
}

void NeighborLines::add_columns(int64_t first, std::span<const int64_t> rows,
                                std::span<const double> distances) {
  std::vector<int64_t> queries(rows.size());
  std::vector<int64_t> ranks(rows.size());
  for (int64_t cell = 0; cell < std::ssize(rows); ++cell) {
    const int64_t query = shape_.query_of(first + cell);
    queries[cell] = first_query_ + query;
    ranks[cell] = first + cell - shape_.first_cell(query);
  }
  using io::TypedColumn;
  const auto named = [](const char* name, const std::vector<int64_t>& numbers, const RowNames* names) {
    return names != nullptr ? names->column(name, numbers) : TypedColumn::of(name, numbers);
  };
  columns_ = {named("query", queries, input_.query_names.get()), TypedColumn::of("rank", ranks),
              named("neighbor", {rows.begin(), rows.end()}, input_.names.get()),
              TypedColumn::of("distance", std::vector(distances.begin(), distances.end()))};
}

void NeighborLines::append_lengths(std::string& bytes, int64_t cell) const {
  if (output_.extension() != ".ivecs") return;
  for (int64_t query = cell == 0 ? 0 : shape_.query_of(cell - 1) + 1;
       query < shape_.queries && shape_.first_cell(query) == cell; ++query)
    append_int32(bytes, shape_.first_cell(query + 1) - cell);
}

void NeighborLines::add_indices(int64_t first, std::span<const int64_t> rows) {
  if (output_.is_npy())
    return void(pieces_.emplace_back(reinterpret_cast<const char*>(rows.data()), rows.size_bytes()));
  std::string& bytes = pieces_.emplace_back();
  for (int64_t cell = first, next_list = first; const int64_t row : rows) {
    if (cell == next_list) {
      append_lengths(bytes, cell);
      next_list = shape_.first_cell(shape_.query_of(cell) + 1);
    }
    append_int32(bytes, row);
    ++cell;
  }
}

void NeighborLines::end_round() {
  output_.append(std::exchange(header_, {}));
  output_.is_parquet() ? output_.append_rows(std::exchange(columns_, {}), threads_)
                       : output_.append_of_ranks(std::exchange(pieces_, {}));
}

void NeighborLines::close() {
  append_lengths(header_, shape_.cells());
  output_.append(header_);
}

}  // namespace rankwise::cli
