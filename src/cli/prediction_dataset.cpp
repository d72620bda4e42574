#include "src/cli/prediction_dataset.hpp"

#include <numeric>

#include "kernels/primitives/missing.hpp"
#include "src/io/writing/csv.hpp"

namespace rankwise::cli {

PredictionDataset::PredictionDataset(const io::Classes* classes, std::pair<std::string, int64_t> dimension,
                                     Attributes attributes, bool has_gaps)
    : classes_(classes),
      dataset_{"prediction", {std::move(dimension)}, type_of<double>, std::move(attributes)} {
  if (classes == nullptr || std::holds_alternative<std::vector<double>>(classes->names())) return;
  dataset_.type = type_of<int64_t>;
  if (has_gaps) dataset_.fill_value = missing_value<int64_t>();
}

const std::vector<std::string>* PredictionDataset::class_texts() const {
  return classes_ != nullptr ? std::get_if<std::vector<std::string>>(&classes_->names()) : nullptr;
}

std::map<size_t, io::TextDictionary> PredictionDataset::add_to(io::FileLayout& layout) {
  index_ = layout.large.size();
  layout.large.push_back(dataset_);
  if (class_texts() == nullptr) return {};
  return {{index_, io::TextDictionary(io::TextList(*class_texts()))}};
}

void PredictionDataset::write(io::Results& results, Range rows, const std::vector<int64_t>& classes) const {
  const auto write_all = [&](const auto& values) {
    results.write(index_, {rows}, reinterpret_cast<const std::byte*>(values.data()));
  };
  class_texts() != nullptr ? write_all(classes) : std::visit(write_all, classes_->name(classes));
}

void PredictionDataset::write(io::Results& results, Range rows, const std::vector<double>& numbers) const {
  results.write(index_, {rows}, reinterpret_cast<const std::byte*>(numbers.data()));
}

io::CsvTable PredictionDataset::table(int64_t first) const {
  io::CsvTable table{dataset_.shape().front()};
  table.add(dataset_.dimensions.front().first,
            {.compute = [first](int64_t line, std::string& csv) { io::append_cell(csv, first + line); },
             .compute_typed =
                 [first](Range lines) {
                   std::vector<int64_t> numbers(lines.size());
                   std::iota(numbers.begin(), numbers.end(), first + lines.begin);
                   return io::TypedColumn::of("", numbers);
                 }});
  table.add(dataset_.name, {index_});
  return table;
}

}  // namespace rankwise::cli
