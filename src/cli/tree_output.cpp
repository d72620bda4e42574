#include "src/cli/tree_output.hpp"

#include <nlohmann/json.hpp>
#include <numeric>

namespace rankwise::cli {

TreeOutput::TreeOutput(Invocation& invocation, const io::Model& model, const LabelledRows& queries)
    : invocation_(invocation),
      team_(invocation.team()),
      model_(model),
      rows_(queries.points->description()),
      ids_(queries.beside),
      classes_(model.classes),
      has_probabilities_(invocation.arguments().has("probabilities") ||
                         (invocation.output().is_hdf5() && classes_.count() > 0)),
      predictions_(model.kind().is_regression() ? nullptr : &classes_, {"row", rows_.shape[0]}, {},
                   !rows_.axes.front().empty_rows.empty()) {
  const int64_t width = 1 + (has_probabilities_ ? classes_.count() : 0);
  invocation.output().expect_values(rows_.shape[0] * width);
  invocation.output().expect_bytes(8 * static_cast<double>(rows_.shape[0]) * static_cast<double>(width));
  if (queries.labels && model.kind().is_regression()) true_numbers_.emplace(invocation, *queries.labels);
  if (queries.labels && !model.kind().is_regression())
    true_classes_.emplace(invocation, classes_, *queries.labels);
}

void TreeOutput::open(const std::vector<Dataset>& /*datasets*/) {
  const std::pair<std::string, int64_t> dimension{"row", rows_.shape[0]};
  io::FileLayout layout;
  if (has_probabilities_)
    layout = {{{"classes", "classes", classes_.names()}},
              {{"probabilities", {dimension, {"classes", classes_.count()}}, type_of<double>}}};
  if (invocation_.output().is_hdf5()) add_row_coordinate(layout, "row", rows_);
  auto texts = predictions_.add_to(layout);
  if (ids_) {
    const Array::Description& ids = ids_->array->description();
    id_dataset_ = layout.large.size();
    layout.large.push_back(
        {"id", {dimension}, ids.type, ids_->texts ? Attributes() : ids.meaning(), ids.marker});
    if (ids_->texts) texts.emplace(id_dataset_, *ids_->texts);
  }
  results_.emplace(team_, invocation_.output(), std::move(layout), std::move(texts));
}

std::vector<int64_t> TreeOutput::empty_among(Range rows) const {
  const Axis& axis = rows_.axes.front();
  const Range numbers = rows.shifted(axis.first);
  std::vector<int64_t> empty(std::ranges::lower_bound(axis.empty_rows, numbers.begin),
                             std::ranges::lower_bound(axis.empty_rows, numbers.end));
  for (int64_t& row : empty) row -= numbers.begin;
  return empty;
}

void TreeOutput::write(const std::string& dataset, Indices start, Indices count, const void* values) {
  const Box box = box_at(start, count);
  if (dataset == "prediction") return write_predictions(box.front(), values);
  const std::vector<int64_t> empty = empty_among(box.front());
  if (dataset == "nodes") {
    const std::span ends(static_cast<const int64_t*>(values), count[0]);
    const auto is_inner = [&nodes = model_.trees().front().nodes](int64_t node) {
      return !nodes[node].is_leaf();
    };
    stranded_ += std::ranges::count_if(ends, is_inner) -
                 std::ranges::count_if(empty, is_inner, [&](int64_t row) { return ends[row]; });
    return;
  }
  const auto* const shares = static_cast<const double*>(values);
  std::vector<double> with_gaps(shares, shares + (empty.empty() ? 0 : volume(box)));
  for (const int64_t row : empty)
    std::fill_n(&with_gaps[row * classes_.count()], classes_.count(), std::nan(""));
  results_.value().write(0, box,
                         reinterpret_cast<const std::byte*>(empty.empty() ? shares : with_gaps.data()));
}

void TreeOutput::write_predictions(Range rows, const void* values) {
  const auto with_gaps = [&]<class T>(T gap) {
    std::vector<T> predicted(static_cast<const T*>(values), static_cast<const T*>(values) + rows.size());
    for (const int64_t row : empty_among(rows)) predicted[row] = gap;
    predictions_.write(results_.value(), rows, predicted);
    return predicted;
  };
  if (model_.kind().is_regression()) {
    const std::vector<double> predicted = with_gaps(std::nan(""));
    if (true_numbers_) true_numbers_->add(predicted);
  } else {
    const std::vector<int64_t> predicted = with_gaps(io::Classes::unlabelled);
    if (true_classes_) true_classes_->add(rows.begin, predicted);
  }
  if (!ids_) return;
  std::vector<std::byte> ids(rows.size() * ids_->array->description().type.bytes);
  ids_->array->read({rows}, ids.data(), team_.threads);
  results_.value().write(id_dataset_, {rows}, ids.data());
}

io::CsvTable TreeOutput::table() const {
  io::CsvTable lines = predictions_.table(rows_.axes.front().first);
  if (ids_) {
    const std::string& name = ids_->array->description().name;
    lines.header.front() = name.empty() || name == "prediction" ? "id" : name;
    lines.fields.front() = {id_dataset_};
  }
  if (!has_probabilities_) return lines;
  for (int64_t index = 0; index < classes_.count(); ++index)
    lines.header.push_back("p_" + text_at(classes_.names(), index));
  lines.fields.push_back({.dataset = 0, .width = classes_.count()});
  return lines;
}

void TreeOutput::close(nlohmann::ordered_json& result) {
  World& world = invocation_.world();
  const auto phase = world.timings().during(Phase::write);
  const std::vector<int64_t> stranded = world.all_gather(stranded_);
  if (const int64_t all = std::reduce(stranded.begin(), stranded.end()); all > 0) {
    invocation_.logger().notice(fmt::format(
        "{} met a node with no branch for the value, and got its majority class", counted(all, "row")));
  }
  results_.value().close([&] { return table(); });
  if (true_classes_ && true_classes_->score(result)) show_confusion(result);
  if (!true_numbers_) return;
  true_numbers_->end_round();
  true_numbers_->score(result);
}

// The matrix of very many classes is made only for a report.
void TreeOutput::show_confusion(nlohmann::ordered_json& result) const {
  constexpr int64_t most_classes_shown = 16;
  const bool is_shown = classes_.count() <= most_classes_shown;
  const bool is_reported = invocation_.arguments().has("report");
  if (!is_shown && !is_reported) return;
  const std::vector<std::vector<int64_t>> counts = true_classes_.value().confusion();
  if (is_reported) result["confusion"] = counts;
  if (!is_shown || !invocation_.world().is_root()) return;
  size_t width = 0;
  for (const auto& row : counts) width = std::max(width, std::to_string(std::ranges::max(row)).size());
  invocation_.logger().notice("a line for each true class, and a column for each predicted one:");
  for (int64_t row = 0; row < std::ssize(counts); ++row) {
    std::string line;
    for (const int64_t count : counts[row]) line += fmt::format("{:>{}}", count, width + 2);
    invocation_.logger().notice(line + "  " + text_at(classes_.names(), row));
  }
}

}  // namespace rankwise::cli
