// idxmin and idxmax: from the positions of extremes to the coordinate of the axis that was reduced.
#pragma once

#include "src/core/base/array.hpp"
#include "src/io/tables/text_dictionary.hpp"

namespace rankwise::cli {

class ExtremePlaces {
 public:
  /// Refuses an axis without a coordinate. With `spells_dates`, times become text.
  ExtremePlaces(const Array::Description& values, int64_t axis, bool spells_dates);

  ElementType type() const {
    return std::holds_alternative<std::vector<double>>(values_) ? type_of<double> : type_of<int64_t>;
  }
  const Attributes& meaning() const { return meaning_; }
  /// If there are any, elements are their codes.
  const std::optional<io::TextDictionary>& texts() const { return texts_; }

  /// An element for each position, which is missing for -1.
  std::vector<std::byte> at(std::span<const int64_t> positions) const;

 private:
  int64_t first_;
  Column values_;
  Attributes meaning_;
  std::optional<io::TextDictionary> texts_;
};

}  // namespace rankwise::cli
