// The stored values that stand for a missing one. Readers reduce them to NaN, or to a single integer.
#pragma once

#include <optional>
#include <vector>

#include "src/core/base/array.hpp"
#include "src/io/sources/source.hpp"

namespace rankwise::io {

class Markers {
 public:
  /// Takes those of `numbers` and of `--missing` that an element can equal; floats are rounded to `type`.
  /// With `wrap`, negative numbers stand for their bits, as the values of `_Unsigned` data do.
  Markers(ElementType type, std::vector<long double> numbers, const ReadOptions& options, bool wrap = false);

  /// The bits of the one that remains among integers.
  std::optional<uint64_t> remaining() const;

  void apply(std::byte* elements, int64_t count, int threads) const;

  bool allows_rounding(const std::string& name) const {
    return rounds_integers_ || std::ranges::count(as_numbers_, name) > 0;
  }
  /// Notes that `--numbers` has found its dataset.
  void note_use(const std::string& name) const { use_->typed_columns.insert(name); }

 private:
  bool rounds_integers_;
  std::vector<std::string> as_numbers_;
  std::shared_ptr<OptionUse> use_;
  ElementType type_;
  std::vector<uint64_t> bits_;
};

/// With `markers` applied to all that is read, and leave to round if the options give it.
ArrayPointer marked(ArrayPointer array, Markers markers);

}  // namespace rankwise::io
