#include "src/cli/row_names.hpp"

#include <bit>

#include "kernels/primitives/missing.hpp"
#include "src/core/base/widening.hpp"
#include "src/io/coordinates/cf_time.hpp"
#include "src/io/writing/csv.hpp"

namespace rankwise::cli {

RowNames::RowNames(io::KeyArray names, int64_t first_row, int threads, bool spells_dates)
    : first_row_(first_row), texts_(std::move(names.texts)) {
  if (texts_ && texts_->is_spread()) texts_->gather();
  const Array::Description& stored = names.array->description();
  const bool are_integers = stored.type.is_integer() && !stored.packing;
  const ElementType type = !are_integers            ? type_of<double>
                           : stored.type.bytes == 8 ? stored.type
                                                    : type_of<int64_t>;
  const ArrayPointer wide =
      are_integers && stored.type == type ? std::move(names.array) : widened(std::move(names.array), type);
  description_ = wide->description();
  elements_ = read_values<int64_t>(*wide, whole(description_.shape), threads);
  gap_ = are_integers ? static_cast<int64_t>(description_.marker.value_or(
                            type == type_of<uint64_t> ? -1 : missing_value<int64_t>()))
                      : std::bit_cast<int64_t>(missing_value<double>());
  const auto times =
      spells_dates ? io::TimeUnits::parse(description_.units, description_.calendar) : std::nullopt;
  if (!times || texts_) return;
  io::TextList dates;
  for (int64_t& bits : elements_) {
    const std::optional<io::Instant> instant = !are_integers  ? times->decode(std::bit_cast<double>(bits))
                                               : bits != gap_ ? std::optional(times->decode(bits))
                                                              : std::nullopt;
    bits = instant ? dates.size() : missing_value<int64_t>();
    if (instant) dates.push_back(io::describe(times->calendar, *instant));
  }
  texts_.emplace(std::move(dates));
  description_.type = type_of<int64_t>;
  gap_ = missing_value<int64_t>();
}

size_t RowNames::add_to(io::FileLayout& layout, std::map<size_t, io::TextDictionary>& texts,
                        const std::string& name,
                        const std::vector<std::pair<std::string, int64_t>>& dimensions, bool has_gaps) const {
  if (texts_) texts.emplace(layout.large.size(), *texts_);
  layout.large.push_back({name, dimensions, description_.type, texts_ ? Attributes() : description_.meaning(),
                          has_gaps && description_.type.is_integer() ? gap_ : description_.marker});
  return layout.large.size() - 1;
}

std::vector<int64_t> RowNames::elements(std::span<const int64_t> rows) const {
  std::vector<int64_t> some(rows.size());
  std::ranges::transform(rows, some.begin(), [&](int64_t row) { return element(row); });
  return some;
}

void RowNames::append_cell(std::string& csv, int64_t row) const {
  const int64_t bits = element(row);
  if (row < 0) return;
  if (!texts_)
    return io::append_element(csv, reinterpret_cast<const std::byte*>(&bits), description_.key_format());
  if (bits >= 0) io::append_cell(csv, (*texts_)[bits]);
}

io::TypedColumn RowNames::column(const std::string& name, std::span<const int64_t> rows) const {
  io::TypedColumn column = io::TypedColumn::of(name, elements(rows));
  column.format = KeyFormat::of(
      description_.type, description_.type.is_integer() ? std::optional<uint64_t>(gap_) : std::nullopt);
  if (!texts_) return column;
  io::TextList& own = column.texts.emplace();
  for (const int64_t row : rows) own.push_back(element(row) < 0 ? "" : (*texts_)[element(row)]);
  return column;
}

}  // namespace rankwise::cli
