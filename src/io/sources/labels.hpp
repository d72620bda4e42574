// The class or the number that belongs to each row.
#pragma once

#include "src/io/sources/key_arrays.hpp"

namespace rankwise::io {

/// `labels` has one axis in all of these.
class Classes {
 public:
  static constexpr int64_t unlabelled = -1;
  static constexpr int64_t no_class = -2;

  /// Holds the class of every row. Refuses a missing label.
  Classes(const KeyArray& labels, int threads);
  /// Without rows.
  explicit Classes(Column names) : names_(std::move(names)) {}

  /// In order: numbers by value, and text as declared or else by bytes.
  const Column& names() const { return names_; }
  int64_t count() const { return length(names_); }
  /// The class of each row, for a job. It refers to this.
  std::unique_ptr<rankwise::Source> as_source() const;

  /// Gives the class of each of some rows of other labels, or one of the constants above. It refers to
  /// `labels`.
  using Finder = std::function<std::vector<int64_t>(Range rows)>;
  Finder finder(const KeyArray& labels, int threads) const;

  /// The name of each class in a list. `unlabelled` becomes a missing value.
  Column name(const std::vector<int64_t>& classes) const;

 private:
  Column names_;
  std::vector<int64_t> of_rows_;
};

/// For messages.
std::string quote_label(const KeyArray& labels, int64_t row);

/// A missing one is NaN. Refuses text.
std::vector<double> read_numbers(const KeyArray& labels, int threads);

}  // namespace rankwise::io
