#include "src/io/sources/labels.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "kernels/primitives/missing.hpp"
#include "src/io/arrays/array_source.hpp"
#include "src/io/sources/limits.hpp"
#include "src/io/text/numbers.hpp"
#include "src/io/text/strings.hpp"

namespace rankwise::io {
namespace {

/// Calls `visit(row, number)` for the labels that are not missing. A long double holds every element exactly.
template <class Visit>
void for_each_label(Array& array, Range rows, int threads, Visit visit) {
  constexpr int64_t labels_at_once = 1 << 22;
  const KeyFormat format = array.description().key_format();
  StorageTypes::visit(format.storage_type(), [&]<class Storage>(Storage) {
    for (const Box& part : split({rows}, labels_at_once)) {
      int64_t row = part.front().begin;
      for (const Storage bits : read_values<Storage>(array, part, threads)) {
        long double number = format.number(bits);
        if (format.type == type_of<int64_t>) number = static_cast<int64_t>(bits);
        if (format.type == type_of<uint64_t>) number = bits;
        if (!format.is_missing(format.key(bits))) visit(row, number);
        ++row;
      }
    }
  });
}

template <class T>
std::vector<T> different_labels(Array& array, int threads) {
  std::unordered_set<T> found;
  for_each_label(
      array, {0, array.description().shape.front()}, threads, [&](int64_t row, long double number) {
        if (std::is_integral_v<T> && number >= 0x1p63L)
          throw bad_input("{}, row {}: the label is past the largest int64", array.description().label, row);
        found.insert(static_cast<T>(number + 0));  // -0 is the class 0
        if (std::ssize(found) > limits::classes)
          throw bad_input("{} has more than {} classes, the limit; are these the labels?",
                          array.description().label, limits::classes);
      });
  std::vector<T> sorted(found.begin(), found.end());
  std::ranges::sort(sorted);
  return sorted;
}

/// Finds a class by a label that is a number or text, whatever the classes are.
template <class T>
class ClassIndex {
 public:
  explicit ClassIndex(const std::vector<T>& names) {
    for (const T& name : names) classes_.emplace(name, std::ssize(classes_));
  }

  int64_t of_number(long double number) const {
    if constexpr (std::is_arithmetic_v<T>) {
      return find(number);
    } else {
      return find(fmt::to_string(static_cast<double>(number)));
    }
  }

  int64_t of_text(const std::string& text) const {
    if constexpr (std::is_arithmetic_v<T>) {
      const std::optional<T> number = parse_number<T>(text);
      return number ? find(*number) : Classes::no_class;
    } else {
      const std::optional<bool> truth = parse_boolean(text);
      if (!truth || classes_.contains(text)) return find(text);
      const auto alike =
          std::ranges::find(classes_, truth, [](const auto& each) { return parse_boolean(each.first); });
      return alike != classes_.end() ? alike->second : Classes::no_class;
    }
  }

 private:
  template <class Name>
  int64_t find(const Name& name) const {
    const auto found = classes_.find(name);
    return found != classes_.end() ? found->second : Classes::no_class;
  }

  std::map<T, int64_t, std::less<>> classes_;
};

}  // namespace

Classes::Classes(const KeyArray& labels, int threads) {
  const Array::Description& description = labels.array->description();
  if (labels.texts && labels.are_declared) {
    names_ = labels.texts->all().strings();
  } else if (labels.texts) {
    std::vector<std::string> present;
    for (const int64_t code : different_labels<int64_t>(*labels.array, threads))
      present.emplace_back((*labels.texts)[code]);
    names_ = present;
  } else if (description.type.is_integer()) {
    names_ = different_labels<int64_t>(*labels.array, threads);
  } else {
    names_ = different_labels<double>(*labels.array, threads);
  }
  of_rows_ = finder(labels, threads)({0, description.shape.front()});
  if (const auto missing = std::ranges::find(of_rows_, unlabelled); missing != of_rows_.end()) {
    throw bad_input("{}, row {}: the label is missing; fill it in or drop the row", description.label,
                    description.axes.front().number(missing - of_rows_.begin()));
  }
}

std::unique_ptr<rankwise::Source> Classes::as_source() const {
  return std::make_unique<ColumnSource<int32_t>>(
      std::ssize(of_rows_), [this](int64_t row) { return static_cast<int32_t>(of_rows_[row]); });
}

Classes::Finder Classes::finder(const KeyArray& labels, int threads) const {
  return std::visit(
      [&](const auto& names) -> Finder {
        ClassIndex index(names);
        std::vector<int64_t> of_texts;
        for (int64_t code = 0; labels.texts && code < labels.texts->size(); ++code)
          of_texts.push_back(index.of_text(std::string((*labels.texts)[code])));
        return [&labels, threads, index = std::move(index), of_texts = std::move(of_texts)](Range rows) {
          std::vector<int64_t> classes(rows.size(), unlabelled);
          for_each_label(*labels.array, rows, threads, [&](int64_t row, long double number) {
            classes[row - rows.begin] =
                labels.texts ? of_texts[static_cast<int64_t>(number)] : index.of_number(number);
          });
          return classes;
        };
      },
      names_);
}

Column Classes::name(const std::vector<int64_t>& classes) const {
  return std::visit(
      [&]<class T>(const std::vector<T>& names) -> Column {
        std::vector<T> named(classes.size());
        std::ranges::transform(classes, named.begin(), [&](int64_t index) {
          if (index != unlabelled) return names[index];
          if constexpr (std::is_arithmetic_v<T>) {
            return missing_value<T>();
          } else {
            return T();
          }
        });
        return named;
      },
      names_);
}

std::string quote_label(const KeyArray& labels, int64_t row) {
  const KeyFormat format = labels.array->description().key_format();
  double number = 0;
  StorageTypes::visit(format.storage_type(), [&]<class Storage>(Storage) {
    number = format.number(read_values<Storage>(*labels.array, {{row, row + 1}}, 1).front());
  });
  return labels.texts ? excerpt((*labels.texts)[static_cast<int64_t>(number)])
                      : excerpt(fmt::to_string(number));
}

std::vector<double> read_numbers(const KeyArray& labels, int threads) {
  const Array::Description& description = labels.array->description();
  const auto number_of = [&](int64_t row, std::string_view text) {
    if (const auto number = parse_real(text)) return *number;
    if (const auto truth = parse_boolean(text)) return *truth ? 1.0 : 0.0;
    throw bad_input("{}, row {}: {} is not a number; --label takes classes, and --missing names no value",
                    description.label, description.axes.front().number(row), excerpt(text));
  };
  std::vector<double> numbers(description.shape.front(), std::nan(""));
  for_each_label(*labels.array, {0, std::ssize(numbers)}, threads, [&](int64_t row, long double number) {
    numbers[row] = labels.texts ? number_of(row, (*labels.texts)[static_cast<int64_t>(number)])
                                : static_cast<double>(number);
  });
  return numbers;
}

}  // namespace rankwise::io
