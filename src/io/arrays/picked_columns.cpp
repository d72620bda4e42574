#include "src/io/arrays/picked_columns.hpp"

#include "kernels/runtime/error.hpp"
#include "src/io/arrays/array_views.hpp"

namespace rankwise::io {
namespace {

class PickedColumns final : public Array {
 public:
  PickedColumns(Description description, std::vector<ArrayPointer> matrices,
                std::vector<PickedColumn> columns)
      : Array(std::move(description)), matrices_(std::move(matrices)), columns_(std::move(columns)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    std::map<size_t, Moves> moves;
    for (int64_t index = box[1].begin; index < box[1].end; ++index)
      moves[columns_[index].matrix].emplace_back(columns_[index].column, index - box[1].begin);
    StorageTypes::visit(description().key_format().storage_type(), [&]<class Storage>(Storage) {
      for (const auto& [matrix, own] : moves)
        read_from(*matrices_[matrix], own, box, reinterpret_cast<Storage*>(to), threads);
    });
  }

 private:
  /// From a column of a matrix to one of the box.
  using Moves = std::vector<std::pair<int64_t, int64_t>>;

  template <class Storage>
  void read_from(Array& matrix, const Moves& moves, const Box& box, Storage* to, int threads) {
    constexpr int64_t cells_per_thread = 1 << 18;
    const Range span{std::ranges::min(moves).first, std::ranges::max(moves).first + 1};
    const int64_t width = box[1].size();
    const auto stays = [&](const auto& move) { return move.first - span.begin == move.second; };
    if (std::ssize(moves) == width && std::ranges::all_of(moves, stays))
      return matrix.read({box[0], span}, reinterpret_cast<std::byte*>(to), threads);

    const Shape& chunk_shape = matrix.description().chunk_shape;
    const int64_t grain_rows = chunk_shape.empty() ? 1 : chunk_shape.front();
    std::vector<Storage> stored;
    for (const Box& part :
         split({box[0]}, std::max(threads * cells_per_thread / span.size(), grain_rows), {grain_rows})) {
      const Range rows = part.front();
      stored.resize(rows.size() * span.size());
      matrix.read({rows, span}, reinterpret_cast<std::byte*>(stored.data()), threads);
      Storage* const first = to + (rows.begin - box[0].begin) * width;
#pragma omp parallel for num_threads(threads) if (std::ssize(stored) > cells_per_thread)
      for (int64_t row = 0; row < rows.size(); ++row) {
        for (const auto& move : moves)
          first[row * width + move.second] = stored[row * span.size() + move.first - span.begin];
      }
    }
  }

  std::vector<ArrayPointer> matrices_;
  std::vector<PickedColumn> columns_;
};

}  // namespace

ArrayPointer picked_columns(Array::Description description, std::vector<ArrayPointer> matrices,
                            std::vector<PickedColumn> columns) {
  std::vector<Array::Description> stored;
  stored.reserve(matrices.size());
  for (const ArrayPointer& matrix : matrices) stored.push_back(matrix->description());
  const bool are_alike = std::ranges::all_of(
      stored, [&](const auto& each) { return are_stored_alike(each, stored.front()) && !each.packing; });
  const ElementType wide = common_type(stored);
  description.marker.reset();
  for (ArrayPointer& matrix : matrices) {
    if (!are_alike) {
      Array::Description own = matrix->description();
      own.may_round = own.may_round || description.may_round;
      own.name = description.origin && description.origin->width > 0 ? description.name : own.name;
      matrix = widened(redescribed(std::move(matrix), std::move(own)), wide);
    }
    description.type = matrix->description().type;
    if (matrix->description().marker) description.marker = matrix->description().marker;
  }
  return std::make_unique<PickedColumns>(std::move(description), std::move(matrices), std::move(columns));
}

ArrayPointer side_by_side(const std::string& label, std::vector<ArrayPointer> columns) {
  for (ArrayPointer& column : columns) column = squeezed(std::move(column));
  const Array::Description first = columns.front()->description();
  Array::Description table{label, first.name, {volume(first.shape), std::ssize(columns)}, first.type};
  table.units = first.units;
  TableOrigin& origin = table.origin.emplace();
  std::vector<PickedColumn> picked;
  for (ArrayPointer& column : columns) {
    const Array::Description each = column->description();
    if (each.shape.size() != 1)
      throw bad_input("{} has {} axes, but datasets side by side must each have one", each.label,
                      each.shape.size());
    if (each.shape != first.shape) {
      throw bad_input("{} has {} rows and {} has {}, but datasets side by side must be of one length",
                      first.label, first.shape[0], each.label, each.shape[0]);
    }
    if (each.units != table.units) table.units.clear();
    table.column_names.push_back(each.name);
    origin.positions.push_back(std::ssize(origin.names));
    origin.names.push_back(each.name);
    picked.push_back({picked.size(), 0});
    column = merged(std::move(column), {1, 1});
  }
  table.axes = {first.axes[0], {"column"}};
  table.may_round =
      std::ranges::any_of(columns, [](const ArrayPointer& each) { return each->description().may_round; });
  return picked_columns(std::move(table), std::move(columns), std::move(picked));
}

}  // namespace rankwise::io
