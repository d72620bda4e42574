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
             std::map<int64_t, TextDictionary> texts)
      : Array(own->description()),
        table_(table.shared_from_this()),
        own_(std::move(own)),
        columns_(std::move(columns)),
        texts_(std::move(texts)),
        others_(table.parts()) {}

  void read(const Box& box, std::byte* to, int threads) override {
    const ReadTeam& team = table_->team();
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
        others_[part] = description().type.is_integer() ? parse<int64_t>(part) : parse<double>(part);
      copy_overlap(to, box, others_[part].data(), {table_->rows_of(part), {0, std::ssize(columns_)}},
                   cell_bytes);
      others_[part].page_out();
    });
  }

 private:
  static constexpr int64_t cell_bytes = 8;
  /// So many are parsed between two times that spilled pages are let go.
  static constexpr int64_t cells_per_turn = 1 << 17;

  template <class T>
  SpillBuffer parse(int64_t part) const {
    const ReadTeam& team = table_->team();
    SpillBuffer parsed(table_->rows_of(part).size() * std::ssize(columns_) * cell_bytes,
                       team.kept_bytes / table_->parts(), team.scratch);
    T* next = reinterpret_cast<T*>(parsed.data());
    const T* unpaged = next;
    table_->visit_rows(part, columns_, [&](int64_t /*line*/, Cells cells) {
      if (next - unpaged >= cells_per_turn) parsed.page_out(std::exchange(unpaged, next), next);
      for (int64_t index = 0; index < std::ssize(columns_); ++index, ++next) {
        const std::string_view spelling = cells[columns_[index]];
        const Cell cell = table_->reader_of(part).read(spelling);
        const auto known = codes_.find(index);
        if (known == codes_.end()) {
          *next = cell.has_value() ? std::get<T>(std::pair(cell.integer, cell.real)) : missing_value<T>();
        } else {
          *next =
              cell.is_missing_text() ? missing_value<T>() : static_cast<T>(code_of(spelling, known->second));
        }
      }
    });
    return parsed;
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
  auto all = std::make_unique<MemoryArray<int64_t>>(description);  // or float64, which is as wide
  auto* const cells = reinterpret_cast<std::byte*>(all->values());
  if (!rows.empty())
    own.read({rows, {0, description.shape[1]}}, cells + rows.begin * row_bytes, team.threads);
  std::vector<int64_t> starts{0};
  for (int64_t part = 0; part < table.parts(); ++part) starts.push_back(table.rows_of(part).end);
  team.complete(cells, row_bytes, starts);
  return all;
}

ArrayPointer with_own_rows(const Table& table, ArrayPointer own, const std::vector<int64_t>& columns,
                           const std::map<int64_t, TextDictionary>& texts) {
  return std::make_unique<SharedRows>(table, std::move(own), columns, texts);
}

}  // namespace rankwise::io
