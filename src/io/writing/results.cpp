#include "src/io/writing/results.hpp"

#include "src/io/arrays/npy.hpp"
#include "src/io/writing/csv.hpp"

namespace rankwise::io {
namespace {

template <class Storage>
void append_bits(std::string& csv, Storage bits, const KeyFormat& format) {
  if (format.is_missing(format.key(bits))) return;
  if (format.type.kind == ElementType::Kind::unsigned_integer) return append_cell(csv, uint64_t{bits});
  if (format.type.is_integer())
    return append_cell(csv, int64_t{static_cast<std::make_signed_t<Storage>>(bits)});
  if (sizeof(Storage) == 8) return append_cell(csv, format.number(bits));
  append_cell(csv, static_cast<float>(format.number(bits)));
}

int64_t cells_per_line(const CsvTable& table) { return std::ssize(table.header); }

/// Puts the end of a line in place of its last comma.
void end_line(std::string& csv, size_t start) {
  csv.pop_back();
  csv += csv.size() == start ? "\"\"\n" : "\n";  // Those who read the table would skip an empty line.
}

}  // namespace

/// What a rank has fetched of a field, for its share of the lines.
struct Results::FieldCells {
  const CsvField& field;
  KeyFormat format = {};
  std::vector<std::byte> elements = {};
  /// If the elements are codes: the text of each, or else the list in which they are positions.
  std::optional<TextList> texts = {};
  std::shared_ptr<const TextList> dictionary = {};

  bool has_texts() const { return texts || dictionary != nullptr; }
  std::string_view text(int64_t cell) const {
    if (texts) return (*texts)[cell];
    const int64_t code = reinterpret_cast<const int64_t*>(elements.data())[cell];
    return code < 0 ? "" : (*dictionary)[code];
  }

  /// Each cell is followed by a comma.
  void append(std::string& csv, int64_t line, int64_t first_line) const {
    if (field.compute) {
      field.compute(line, csv);
      csv += ',';
      return;
    }
    const int64_t row =
        field.repeats == 1 ? line - first_line : line / field.repeats - first_line / field.repeats;
    for (int64_t cell = row * field.width; cell < (row + 1) * field.width; ++cell) {
      has_texts() ? append_cell(csv, text(cell))
                  : append_element(csv, &elements[cell * format.type.bytes], format);
      csv += ',';
    }
  }

  /// Of the cell at `place` among the field's in each line. If it `stays` on this rank, the threads that
  /// encode it look up its texts.
  TypedColumn typed(Range lines, int64_t place, bool stays) {
    if (field.compute) return field.compute_typed(lines);
    const auto cell_of = [&](int64_t line) {
      return (field.repeats == 1 ? line - lines.begin : line / field.repeats - lines.begin / field.repeats) *
                 field.width +
             place;
    };
    TypedColumn column{"", format};
    if (has_texts()) {
      TextList& own = column.texts.emplace();
      if (stays) column.dictionary = dictionary;
      for (int64_t line = lines.begin; !column.dictionary && line < lines.end; ++line)
        own.push_back(text(cell_of(line)));
    }
    if (field.repeats == 1 && field.width == 1) {
      column.elements = std::move(elements);
      return column;
    }
    const int64_t bytes = format.type.bytes;
    column.elements.resize(lines.size() * bytes);
    for (int64_t line = lines.begin; line < lines.end; ++line)
      std::copy_n(&elements[cell_of(line) * bytes], bytes, &column.elements[(line - lines.begin) * bytes]);
    return column;
  }
};

void append_element(std::string& csv, const std::byte* element, const KeyFormat& format) {
  StorageTypes::visit(format.storage_type(), [&]<class Storage>(Storage) {
    append_bits(csv, *reinterpret_cast<const Storage*>(element), format);
  });
}

Results::Results(ReadTeam team, Output& output, FileLayout layout, std::map<size_t, TextDictionary> texts)
    : team_(std::move(team)), output_(output), datasets_(std::move(layout.large)), texts_(std::move(texts)) {
  layout.large.clear();
  for (size_t index = 0; index < datasets_.size(); ++index) {
    held_.declare(datasets_[index].shape(), datasets_[index].type.bytes);
    if (!texts_.contains(index)) layout.large.push_back(datasets_[index]);
  }
  if (output.is_hdf5()) writer_.emplace(output.open_hdf5(layout));
}

void Results::write(size_t dataset, const Box& box, const std::byte* values) {
  if (output_.is_npy() && dataset > 0) return;
  if (!writer_ || texts_.contains(dataset)) return held_.add(dataset, box, values);
  writer_->write(datasets_[dataset].name, box, datasets_[dataset].type, values);
}

void Results::close(const std::function<CsvTable()>& table) {
  const auto phase = team_.world->timings().during(Phase::write);
  if (!writer_) return output_.is_npy() ? write_npy() : write_lines(table());
  writer_->close();
  for (const auto& entry : texts_) {
    const size_t dataset = entry.first;
    writer_->add_text_after_closing(datasets_[dataset], [&](Range some) {
      const auto wanted_by = [&](int rank) {
        return std::vector<HeldParts::Run>{{dataset, rank == 0 ? some : Range()}};
      };
      return texts_of(dataset, held_.fetch(wanted_by).front());
    });
  }
}

TextList Results::texts_of(size_t dataset, std::span<const std::byte> codes) const {
  const ElementType type = datasets_[dataset].type;
  std::vector<int64_t> wide(codes.size() / type.bytes);
  StorageTypes::visit(KeyFormat::of(type).storage_type(), [&]<class Storage>(Storage) {
    std::copy_n(reinterpret_cast<const Storage*>(codes.data()), wide.size(), wide.begin());
  });
  return texts_.at(dataset).fetch(wide);
}

void Results::write_npy() {
  constexpr int64_t bytes_at_once = 1 << 24;
  const LargeDataset& dataset = datasets_.front();
  const int64_t each = bytes_at_once / dataset.type.bytes;
  output_.append(npy_header(dataset.type, dataset.shape()));
  for (const Range cells : Range{0, volume(dataset.shape())}.pieces(each * team_.world->size())) {
    const std::vector<std::byte> own =
        std::move(held_
                      .fetch([&](int rank) {
                        return std::vector<HeldParts::Run>{
                            {0, Range{0, each}.shifted(cells.begin + rank * each).within(cells)}};
                      })
                      .front());
    StorageTypes::visit(KeyFormat::of(dataset.type).storage_type(), [&]<class Storage>(Storage) {
      const std::span elements(reinterpret_cast<const Storage*>(own.data()), own.size() / sizeof(Storage));
      if (dataset.type.is_integer() && dataset.fill_value &&
          std::ranges::count(elements, static_cast<Storage>(*dataset.fill_value)) > 0)
        throw bad_input("{} has missing integers, for which .npy has no mark; write .h5, .parquet or .csv",
                        dataset.name);
    });
    output_.append_of_ranks({std::string(reinterpret_cast<const char*>(own.data()), own.size())});
  }
}

void Results::write_lines(const CsvTable& table) {
  constexpr int64_t cells_per_thread = 1 << 17;
  constexpr int64_t least_cells = 1 << 14;  // Fewer do not repay a rank's writing them.
  const int ranks = team_.world->size();
  if (!output_.is_parquet()) {
    std::string header;
    for (const std::string& name : table.header) header += csv_cell(name) + ',';
    end_line(header, 0);
    output_.append(header);
  }

  const int64_t most = ceil_div(cells_per_thread * (team_.workers / ranks), cells_per_line(table));
  // Parquet learns its columns even from no lines.
  for (const Range lines :
       table.lines > 0 ? Range{0, table.lines}.even_pieces(most * ranks) : std::vector<Range>(1)) {
    const int64_t each = std::max(ceil_div(lines.size(), ranks), least_cells / cells_per_line(table));
    const auto lines_of = [&](int rank) {
      return Range{0, each}.shifted(lines.begin + rank * each).within(lines);
    };
    std::vector<FieldCells> fields = fetch(table, lines_of);
    const Range own = lines_of(team_.world->rank());
    if (output_.is_parquet()) {
      std::vector<std::pair<FieldCells*, int64_t>> places;
      for (FieldCells& cells : fields) {
        for (int64_t place = 0; place < cells.field.width; ++place) places.emplace_back(&cells, place);
      }
      std::vector<TypedColumn> columns(places.size());
      team_.alone().run(std::ssize(places), [&](int64_t column) {
        columns[column] = places[column].first->typed(own, places[column].second, team_.world->is_root());
        columns[column].name = table.header[column];
      });
      output_.append_rows(std::move(columns), team_.threads);
      continue;
    }
    output_.append_of_ranks(
        format_in_pieces(own, cells_per_line(table), team_.threads, [&](Range some, std::string& csv) {
          for (int64_t line = some.begin; line < some.end; ++line) {
            const size_t start = csv.size();
            for (const FieldCells& cells : fields) cells.append(csv, line, own.begin);
            end_line(csv, start);
          }
        }));
  }
}

std::vector<Results::FieldCells> Results::fetch(const CsvTable& table,
                                                const std::function<Range(int rank)>& lines_of) const {
  std::vector<std::vector<std::byte>> fetched = held_.fetch([&](int rank) {
    const Range lines = lines_of(rank);
    std::vector<HeldParts::Run> runs;
    for (const CsvField& field : table.fields) {
      const Range cells{lines.begin / field.repeats * field.width,
                        ceil_div(lines.end, field.repeats) * field.width};
      runs.push_back({field.dataset, field.compute || lines.empty() ? Range() : cells.shifted(field.first)});
    }
    return runs;
  });
  std::vector<FieldCells> fields;
  for (const CsvField& field : table.fields) {
    const LargeDataset& dataset = datasets_[field.dataset];
    FieldCells cells{field, KeyFormat::of(dataset.type, dataset.fill_value),
                     std::move(fetched[fields.size()])};
    if (const auto texts = texts_.find(field.dataset); !field.compute && texts != texts_.end()) {
      if (texts->second.is_at_hand() && dataset.type == type_of<int64_t>) {
        cells.dictionary = {std::make_shared<TextDictionary>(texts->second), &texts->second.all()};
      } else {
        cells.texts = texts_of(field.dataset, cells.elements);
      }
    }
    fields.push_back(std::move(cells));
  }
  return fields;
}

}  // namespace rankwise::io
