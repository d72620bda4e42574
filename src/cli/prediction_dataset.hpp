// The predictions of knn and of trees, as a part of their results.
#pragma once

#include "src/io/sources/labels.hpp"
#include "src/io/writing/results.hpp"

namespace rankwise::cli {

class PredictionDataset {
 public:
  /// `classes` must outlive it, and are null if numbers are predicted. `has_gaps` says whether some rows get
  /// no prediction.
  PredictionDataset(const io::Classes* classes, std::pair<std::string, int64_t> dimension,
                    Attributes attributes, bool has_gaps);

  /// As the last of the large datasets. Returns the texts that `Results` needs for it.
  std::map<size_t, io::TextDictionary> add_to(io::FileLayout& layout);

  void write(io::Results& results, Range rows, const std::vector<int64_t>& classes) const;
  void write(io::Results& results, Range rows, const std::vector<double>& numbers) const;

  /// The number of each row, from `first` on, and its prediction.
  io::CsvTable table(int64_t first) const;

 private:
  const std::vector<std::string>* class_texts() const;

  const io::Classes* classes_;
  io::LargeDataset dataset_;
  size_t index_ = 0;
};

}  // namespace rankwise::cli
