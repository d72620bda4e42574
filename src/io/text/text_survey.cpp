#include "src/io/text/text_survey.hpp"

#include <mutex>

#include "kernels/primitives/missing.hpp"
#include "src/io/text/stretches.hpp"
#include "src/run/console.hpp"

namespace rankwise::io {
namespace {

/// Numbers of one length mostly differ in their last digit, which saves a call.
bool is_same_cell(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || a.back() == b.back()) && a == b;
}

double number_or_nan(const Cell& cell) { return cell.is_number() ? cell.real : missing_value<double>(); }

struct Surveyor {
  const TextRows& text;
  const CellReader& reader;
  const std::vector<std::string>& first;
  const std::vector<int64_t>& kept_columns;

  /// Stops keeping numbers once they take `most_bytes`.
  TextFindings survey(const Stretch& stretch, std::span<ColumnProfile> profiles, KeptNumbers& kept,
                      int64_t most_bytes) const {
    TextFindings found;
    Records records(text.file, text.dialect, stretch);
    records.on_comment = [&](int64_t line, std::string_view comment) {
      if (could_be_row(comment, text.dialect.delimiter, reader, std::ssize(first), false))
        found.commented_rows.add(line, comment);
    };
    std::vector<double> numbers(first.size());
    text.visit(records, [&](int64_t line, Cells cells) {
      ++found.rows;
      if (cells.size() != first.size()) found.ragged.add(line, counted(std::ssize(cells), "cell"));
      found.has_kept_all = kept.bytes() <= most_bytes;
      double* const row = found.has_kept_all && !kept_columns.empty() ? kept.add_row() : nullptr;
      const bool keeps_all = row != nullptr && kept_columns.size() == first.size();
      add_row(line, cells.first(std::min(cells.size(), first.size())), profiles.data(),
              keeps_all ? row : numbers.data());
      if (row != nullptr && !keeps_all)
        std::ranges::transform(kept_columns, row, [&](int64_t column) { return numbers[column]; });
    });
    found.empty_rows = records.empty_rows();
    return found;
  }

  void add_row(int64_t line, Cells cells, ColumnProfile* __restrict profiles,
               double* __restrict numbers) const {
    const Arff* const arff = text.arff ? &*text.arff : nullptr;
    for (size_t column = 0; column < cells.size(); ++column) {
      const std::string_view spelling = cells[column];
      ColumnProfile& profile = profiles[column];
      reader.read(
          spelling, [&](const Cell& cell) __attribute__((always_inline)) {
            profile.add(cell, line, spelling);
            numbers[column] = number_or_nan(cell);
            if (arff != nullptr) arff->check(text.file, line, column, spelling, cell);
          });
      if (!profile.repeats_first && is_same_cell(spelling, first[column])) profile.repeats_first = true;
    }
  }
};

}  // namespace

void TextFindings::merge(const TextFindings& other) {
  rows += other.rows;
  empty_rows += other.empty_rows;
  has_kept_all = has_kept_all && other.has_kept_all;
  ragged.merge(other.ragged);
  commented_rows.merge(other.commented_rows);
}

TextSurvey survey_text(const TextRows& text, const CellReader& reader, const std::vector<std::string>& first,
                       Position body, std::vector<int64_t> kept_columns) {
  const Crew& crew = text.file.crew;
  const int64_t columns = std::ssize(first);
  TextSurvey survey;
  // The profiles of a wide table must not outweigh its text.
  survey.stretches = cut_into_stretches(text.file, text.dialect, body, crew.task_bytes * (columns / 512));
  const int64_t tasks = std::ssize(survey.stretches);

  const int64_t width = std::ssize(kept_columns);
  const Surveyor surveyor{text, reader, first, kept_columns};
  std::vector<KeptNumbers> kept(tasks);
  std::mutex merging;
  const auto merge = [&](std::span<const ColumnProfile> profiles) {
    for (size_t index = 0; index < profiles.size(); ++index)
      survey.profiles[index % columns].merge(profiles[index]);
  };
  survey.profiles.resize(columns);
  const std::vector<TextFindings> findings = crew.map(tasks, [&](int64_t task) {
    // These lie apart from the cache lines of other threads.
    KeptNumbers numbers(width);
    std::vector<ColumnProfile> profiles(tasks > 1 ? columns : 0);
    const TextFindings found = surveyor.survey(survey.stretches[task], tasks > 1 ? profiles : survey.profiles,
                                               numbers, crew.free_bytes / 2 / tasks);
    const std::scoped_lock lock(merging);
    merge(profiles);
    kept[task] = std::move(numbers);
    return found;
  });
  if (crew.shares(tasks))
    merge(crew.join(tasks, std::exchange(survey.profiles, std::vector<ColumnProfile>(columns))));

  survey.first_rows = {0};
  for (const TextFindings& found : findings) {
    survey.merge(found);
    survey.first_rows.push_back(survey.rows);
  }
  if (!survey.has_kept_all || width == 0) return survey;

  KeptNumbers below(width);
  for (KeptNumbers& part : kept) below.append(std::move(part));
  below.complete(crew, survey.first_rows);
  survey.numbers = std::make_shared<KeptNumbers>(width);
  std::ranges::transform(kept_columns, survey.numbers->add_row(),
                         [&](int64_t column) { return number_or_nan(reader.read(first[column])); });
  survey.numbers->append(std::move(below));
  survey.kept_columns = std::move(kept_columns);
  return survey;
}

bool could_be_row(std::string_view comment, char delimiter, const CellReader& reader, int64_t columns,
                  bool is_above_table) {
  if (comment.size() < 2 || comment[1] == ' ' || comment[1] == '\t') return false;
  Records row(comment, {delimiter});
  const auto is_number = [&](std::string_view cell) { return reader.read(cell).is_number(); };
  return row.next() && row.width() == columns &&
         (std::ranges::any_of(row.cells(), is_number) || (!is_above_table && columns > 1));
}

}  // namespace rankwise::io
