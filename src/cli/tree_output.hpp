// The sink of a model's predictions.
#pragma once

#include "rankwise/sink.hpp"
#include "src/cli/labelled_rows.hpp"
#include "src/cli/prediction_dataset.hpp"
#include "src/cli/true_classes.hpp"
#include "src/cli/true_numbers.hpp"
#include "src/io/models/model.hpp"

namespace rankwise::cli {

/// A table's rows of empty cells get no prediction.
class TreeOutput final : public Sink {
 public:
  /// Collective. `model` and `queries` must outlive it.
  TreeOutput(Invocation& invocation, const io::Model& model, const LabelledRows& queries);

  PredictOptions wanted() const {
    return {has_probabilities_, model_.kind().algorithm == TreeAlgorithm::id3};
  }

  void open(const std::vector<Dataset>& datasets) override;
  void write(const std::string& dataset, Indices start, Indices count, const void* values) override;
  /// Collective. Adds the score if there is a truth, and tells the user.
  void close(nlohmann::ordered_json& result);

 private:
  /// Counted from the first of them.
  std::vector<int64_t> empty_among(Range rows) const;
  void write_predictions(Range rows, const void* values);
  io::CsvTable table() const;
  void show_confusion(nlohmann::ordered_json& result) const;

  Invocation& invocation_;
  io::ReadTeam team_;
  const io::Model& model_;
  const Array::Description& rows_;
  const std::optional<io::KeyArray>& ids_;
  io::Classes classes_;
  bool has_probabilities_;
  PredictionDataset predictions_;
  size_t id_dataset_ = 0;
  std::optional<TrueClasses> true_classes_;
  std::optional<TrueNumbers> true_numbers_;
  std::optional<io::Results> results_;
  int64_t stranded_ = 0;
};

}  // namespace rankwise::cli
