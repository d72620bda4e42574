#include "src/core/library/labels.hpp"

#include <numeric>
#include <unordered_map>

namespace rankwise {
namespace {

constexpr int64_t labels_at_once = 1 << 18;
constexpr int64_t most_classes = std::numeric_limits<int32_t>::max();

/// Calls `visit(row, label)`. Refuses one that is missing or past int64.
template <class Visit>
void for_each_label(Array& labels, int threads, Visit visit) {
  const Array::Description& given = labels.description();
  const bool is_signed = given.type.kind == ElementType::Kind::signed_integer;
  StorageTypes::visit(given.key_format().storage_type(), [&]<class Storage>(Storage) {
    for (const Range rows : Range{0, given.shape.front()}.pieces(labels_at_once)) {
      int64_t row = rows.begin;
      for (const Storage bits : read_values<Storage>(labels, {rows}, threads)) {
        const int64_t label =
            is_signed ? int64_t{static_cast<std::make_signed_t<Storage>>(bits)} : static_cast<int64_t>(bits);
        if (bits == given.marker || (label < 0 && !is_signed)) {
          throw bad_input("{}, row {}: it is {}", given.label, given.row_number(row),
                          bits == given.marker ? "missing" : "past the largest int64");
        }
        visit(row++, label);
      }
    }
  });
}

}  // namespace

void check_labels(const Array::Description& labels, std::optional<int64_t> classes) {
  if (!labels.type.is_integer() || labels.packing)
    throw bad_input("{}: they are {}, and classes are integers", labels.label,
                    labels.packing ? "packed" : labels.type.name());
  if (classes && (*classes < 1 || *classes > most_classes))
    throw wrong_usage("there are from 1 to {} classes, not {}", most_classes, *classes) |
        Remedy{"classes", "correct {}"};
}

EncodedLabels encode_labels(Session& session, InputArray labels, std::optional<int64_t> classes) {
  const Array::Description given = labels.description();
  check_labels(given, classes);
  if (labels.description().is_confined) labels.gather(session, {{{0, labels.rows()}}});
  EncodedLabels encoded{std::vector<int64_t>(classes.value_or(0)), std::vector<uint32_t>(labels.rows())};
  if (classes) {
    std::iota(encoded.classes.begin(), encoded.classes.end(), 0);
    for_each_label(*labels.array, session.threads(), [&](int64_t row, int64_t label) {
      if (label < 0 || label >= *classes)
        throw bad_input("{}, row {}: the classes are 0-{}, and {} is none", given.label,
                        given.row_number(row), *classes - 1, label) |
            Remedy{"classes", "correct or unset {}"};
      encoded.of_rows[row] = label;
    });
    return encoded;
  }

  // Classes are first numbered as they come.
  std::unordered_map<int64_t, uint32_t> numbers;
  for_each_label(*labels.array, session.threads(), [&](int64_t row, int64_t label) {
    encoded.of_rows[row] = numbers.try_emplace(label, numbers.size()).first->second;
  });
  for (const auto& entry : numbers) encoded.classes.push_back(entry.first);
  std::ranges::sort(encoded.classes);
  std::vector<uint32_t> ranks(numbers.size());
  for (uint32_t rank = 0; rank < ranks.size(); ++rank) ranks[numbers[encoded.classes[rank]]] = rank;
  for (uint32_t& number : encoded.of_rows) number = ranks[number];
  return encoded;
}

}  // namespace rankwise
