#include "src/io/writing/results.hpp"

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

/// What a rank has fetched of a field, for its share of the lines.
struct FieldCells {
  const CsvField& field;
  KeyFormat format = {};
  std::vector<std::byte> elements = {};
  TextList texts = {};  ///< Of the elements, if those are codes.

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
      texts.size() > 0 ? append_cell(csv, texts[cell])
                       : append_element(csv, &elements[cell * format.type.bytes], format);
      csv += ',';
    }
  }
};

/// Puts the end of a line in place of its last comma.
void end_line(std::string& csv, size_t start) {
  csv.pop_back();
  csv += csv.size() == start ? "\"\"\n" : "\n";  // Those who read the table would skip an empty line.
}

}  // namespace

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
  if (!writer_ || texts_.contains(dataset)) return held_.add(dataset, box, values);
  writer_->write(datasets_[dataset].name, box, datasets_[dataset].type, values);
}

void Results::close(const std::function<CsvTable()>& table) {
  const auto phase = team_.world->timings().during(Phase::write);
  if (!writer_) return print(table());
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

void Results::print(const CsvTable& table) {
  constexpr int64_t cells_per_thread = 1 << 17;
  constexpr int64_t least_cells = 1 << 14;  // Fewer do not repay a rank's writing them.
  const int ranks = team_.world->size();
  std::string header;
  for (const std::string& name : table.header) header += csv_cell(name) + ',';
  end_line(header, 0);
  output_.append(header);

  const int64_t most = ceil_div(cells_per_thread * (team_.workers / ranks), cells_per_line(table));
  for (const Range lines : Range{0, table.lines}.even_pieces(most * ranks)) {
    const int64_t each = std::max(ceil_div(lines.size(), ranks), least_cells / cells_per_line(table));
    output_.append_of_ranks(format(table, [&](int rank) {
      return Range{0, each}.shifted(lines.begin + rank * each).within(lines);
    }));
  }
}

std::vector<std::string> Results::format(const CsvTable& table,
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
    if (!field.compute && texts_.contains(field.dataset))
      cells.texts = texts_of(field.dataset, cells.elements);
    fields.push_back(std::move(cells));
  }

  const Range own = lines_of(team_.world->rank());
  return format_in_pieces(own, cells_per_line(table), team_.threads, [&](Range lines, std::string& csv) {
    for (int64_t line = lines.begin; line < lines.end; ++line) {
      const size_t start = csv.size();
      for (const FieldCells& cells : fields) cells.append(csv, line, own.begin);
      end_line(csv, start);
    }
  });
}

}  // namespace rankwise::io
