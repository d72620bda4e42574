#include "src/io/tables/shared_rows.hpp"

#include "kernels/primitives/missing.hpp"
#include "src/core/base/spill_buffer.hpp"
#include "src/io/arrays/memory_array.hpp"
#include "src/io/tables/text_codes.hpp"

namespace rankwise::io {
namespace {

class SharedRows final : public Array {
 public:
  SharedRows(const Table& table, ArrayPointer own, std::vector<int64_t> columns,
             std::map<int64_t, TextDictionary> texts, std::function<int64_t(std::string_view)> integer_of)
      : Array(own->description()),
        table_(table.shared_from_this()),
        own_(std::move(own)),
        columns_(std::move(columns)),
        texts_(std::move(texts)),
        integer_of_(std::move(integer_of)),
        others_(table.parts()) {}

  void read(const Box& box, std::byte* to, int threads) override {
    const ReadTeam& team = table_->team();
    const int64_t cell_bytes = description().type.bytes;
    const Box own{box[0].within(description().shards[team.world->rank()]), box[1]};
    if (volume(own) > 0) own_->read(own, to + offset_in(box, own) * cell_bytes, threads);
    if (own == box) return;

    std::vector<int64_t> parts;
    for (int64_t part = 0; part < table_->parts(); ++part) {
      if (!team.own(table_->parts()).contains(part) && !table_->rows_of(part).within(box[0]).empty())
        parts.push_back(part);
    }
    for (const auto& [index, texts] : texts_) codes_.try_emplace(index, texts.all());
    team.alone().run(std::ssize(parts), [&](int64_t index) {
      const int64_t part = parts[index];
      if (others_[part].data() == nullptr)
        TypeSet<int64_t, uint64_t, float, double>::visit(description().type,
                                                         [&]<class T>(T) { others_[part] = parse<T>(part); });
      copy_overlap(to, box, others_[part].data(), {table_->rows_of(part), {0, std::ssize(columns_)}},
                   cell_bytes);
      others_[part].page_out();
    });
  }

 private:
  /// So many are parsed between two times that spilled pages are let go.
  static constexpr int64_t cells_per_turn = 1 << 17;

  template <class T>
  SpillBuffer parse(int64_t part) const {
    const ReadTeam& team = table_->team();
    SpillBuffer parsed(table_->rows_of(part).size() * std::ssize(columns_) * int64_t{sizeof(T)},
                       team.kept_bytes / table_->parts(), team.scratch);
    T* next = reinterpret_cast<T*>(parsed.data());
    const T* unpaged = next;
    table_->visit_rows(part, columns_, [&](int64_t /*line*/, Cells cells) {
      if (next - unpaged >= cells_per_turn) parsed.page_out(std::exchange(unpaged, next), next);
      for (int64_t index = 0; index < std::ssize(columns_); ++index, ++next) {
        *next = value_of<T>(cells[columns_[index]], part, index);
      }
    });
    return parsed;
  }

  template <class T>
  T value_of(std::string_view spelling, int64_t part, int64_t index) const {
    const T gap = std::is_integral_v<T>
                      ? static_cast<T>(description().marker.value_or(missing_value<int64_t>()))
                      : std::numeric_limits<T>::quiet_NaN();
    const Cell cell = table_->reader_of(part).read(spelling);
    if (cell.is_missing_text()) return gap;
    if (integer_of_) return static_cast<T>(integer_of_(spelling));
    if (const auto known = codes_.find(index); known != codes_.end())
      return static_cast<T>(code_of(spelling, known->second));
    if constexpr (std::is_unsigned_v<T>) return parse_number<T>(spelling).value_or(gap);
    return !cell.has_value()       ? gap
           : std::is_integral_v<T> ? static_cast<T>(cell.integer)
                                   : static_cast<T>(cell.real);
  }

  int64_t code_of(std::string_view text, const TextCodes& codes) const {
    const int64_t code = codes.find(text);
    if (code < 0) throw bad_input("{} has changed while it was being read", table_->path());
    return code;
  }

  std::shared_ptr<const Table> table_;
  ArrayPointer own_;
  std::vector<int64_t> columns_;
  std::map<int64_t, TextDictionary> texts_;
  std::function<int64_t(std::string_view)> integer_of_;
  std::map<int64_t, TextCodes> codes_;  ///< Of those, once a part of another rank is parsed.
  std::vector<SpillBuffer> others_;     ///< By part.
};

}  // namespace

ArrayPointer with_all_rows(const Table& table, Array& own) {
  const ReadTeam& team = table.team();
  Array::Description description = own.description();
  const Range rows = std::exchange(description.shards, {})[team.world->rank()];
  const int64_t row_bytes = description.shape[1] * description.type.bytes;
  team.require_memory(static_cast<double>(table.rows()) * static_cast<double>(row_bytes),
                      "the values of " + table.path());
  description.chunk_shape.clear();
  auto all = std::make_unique<MemoryArray<int64_t>>(description);  // No type is wider.
  auto* const cells = reinterpret_cast<std::byte*>(all->values());
  if (!rows.empty())
    own.read({rows, {0, description.shape[1]}}, cells + rows.begin * row_bytes, team.threads);
  std::vector<int64_t> starts{0};
  for (int64_t part = 0; part < table.parts(); ++part) starts.push_back(table.rows_of(part).end);
  team.complete(cells, row_bytes, starts);
  return all;
}

ArrayPointer with_own_rows(const Table& table, ArrayPointer own, const std::vector<int64_t>& columns,
                           const std::map<int64_t, TextDictionary>& texts,
                           std::function<int64_t(std::string_view)> integer_of) {
  return std::make_unique<SharedRows>(table, std::move(own), columns, texts, std::move(integer_of));
}

}  // namespace rankwise::io
