// Arrays as the sources that the jobs take.
#pragma once

#include "rankwise/source.hpp"
#include "src/core/base/array.hpp"
#include "src/io/sources/read_team.hpp"

namespace rankwise::io {

class ArraySource final : public rankwise::Source {
 public:
  /// `array` must outlive it. Messages name its columns only if it has names for them, or `row_axis` is
  /// given.
  ArraySource(Array& array, const ReadTeam& team, std::optional<int64_t> row_axis = {});

  Names names;

  Layout layout() const override;
  void read(Indices start, Indices count, void* to) override;

 private:
  Array& array_;
  int threads_;
  int rank_;
  int64_t row_axis_;
};

/// One value for each row, which a function computes.
template <class T>
class ColumnSource final : public rankwise::Source {
 public:
  template <class Value>
  ColumnSource(int64_t rows, Value value, const Names& names = {})
      : layout_{.type = type_of<T>, .shape = {rows}, .names = names}, fill_([value](Range some, T* to) {
          for (int64_t row = some.begin; row < some.end; ++row) *to++ = value(row);
        }) {}

  Layout layout() const override { return layout_; }
  void read(Indices start, Indices count, void* to) override {
    fill_(box_at(start, count).front(), static_cast<T*>(to));
  }

 private:
  Layout layout_;
  std::function<void(Range, T*)> fill_;
};

/// Of the array itself and of its rows. `array` must outlive them.
Names names_of(const Array::Description& array, int64_t row_axis = 0);

}  // namespace rankwise::io
