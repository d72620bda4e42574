#include "src/io/writing/output.hpp"

#include <unistd.h>

#include <fmt/ranges.h>
#include <boost/algorithm/string/case_conv.hpp>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "src/core/base/logger.hpp"
#include "src/io/arrow/arrow_io.hpp"
#include "src/io/sources/read_team.hpp"
#include "src/io/writing/csv.hpp"
#include "src/io/writing/file_checksum.hpp"
#include "src/io/writing/visible_text.hpp"

namespace rankwise::io {
namespace {

namespace fs = std::filesystem;

constexpr int64_t most_values_unasked = 1'000'000;

void refuse_existing(const std::string& path, bool force) {
  std::error_code error;
  if (!fs::exists(path, error)) return;
  if (!fs::is_regular_file(path)) throw wrong_usage("{} is not a plain file, and cannot be replaced", path);
  if (!force) throw wrong_usage("{} exists; give --force to replace it", path);
}

}  // namespace

void print(std::string_view text) {
  static const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  const std::string visible = is_terminal ? with_visible_controls(text, "\n\t") : "";
  if (is_terminal) text = visible;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw fault("cannot write to standard output: {}", std::strerror(errno));
  }
}

void protect_input(const std::string& input, const std::string& output) {
  std::error_code error;
  if (fs::equivalent(input, output, error)) {
    throw wrong_usage("{} is an input, and is never replaced; choose another name to write to", output);
  }
}

std::vector<std::string> format_in_pieces(Range items, int64_t cells_per_item, int threads,
                                          const std::function<void(Range, std::string&)>& format) {
  constexpr int64_t cells_per_piece = 1 << 13;
  const std::vector<Range> ranges = items.pieces(ceil_div(cells_per_piece, cells_per_item));
  std::vector<std::string> pieces(ranges.size());
  ReadTeam{.threads = threads}.run(std::ssize(ranges), [&](int64_t index) {
    std::string text;  // Neighbours in the list would share cache lines.
    format(ranges[index], text);
    pieces[index] = std::move(text);
  });
  return pieces;
}

Output::Output(World& world, std::optional<std::string> path, bool force, std::string command_line,
               const std::vector<std::string>& extensions)
    : world_(world), path_(std::move(path)), force_(force), command_line_(std::move(command_line)) {
  if (!path_ || path_ == "-") return;
  extension_ = boost::to_lower_copy(fs::path(*path_).extension().string());
  if (std::ranges::count(extensions, extension_) == 0) {
    throw wrong_usage("-o {}: the name must end in {} or {}{}", *path_,
                      fmt::join(extensions.begin(), extensions.end() - 1, ", "), extensions.back(),
                      extensions.front() == ".h5" ? "" : ", or be - for standard output");
  }
  if (world.is_root()) refuse_existing(*path_, force);
  file_ = std::make_unique<PendingFile>(world, *path_);
  if (is_parquet() && world.is_root()) parquet_ = ParquetWriter::open(*file_);
}

void Output::expect_values(int64_t values) const {
  if (!path_ && values > most_values_unasked) {
    throw wrong_usage(
        "the result has up to {} values, too many to print unasked; give -o FILE.h5, -o FILE.csv or -o -",
        values);
  }
}

void Output::expect_bytes(double bytes) const {
  if (is_hdf5() && world_.is_root()) file_->require_space(bytes);
}

void Output::expect_text(double bytes) const {
  if (is_file() && !is_hdf5() && !is_parquet() && world_.is_root()) file_->require_space(bytes);
}

Hdf5Writer Output::open_hdf5(const FileLayout& layout) const {
  return {world_, *file_, layout, command_line_};
}

void Output::append(std::string_view text) {
  if (!world_.is_root() || text.empty()) return;
  const auto phase = world_.timings().during(Phase::write);
  has_shielded_text_ = has_shielded_text_ || (!is_raw() && has_shielded_cell(text));
  if (file_) return file_->append(text);
  if (before_printing) std::exchange(before_printing, {})();
  print(text);
}

bool Output::can_all_write() {
  if (!can_all_write_)
    can_all_write_ = file_ && std::ranges::min(world_.all_gather(file_->open_on_this_rank() ? 1 : 0)) == 1;
  return *can_all_write_;
}

void Output::append_of_ranks(std::vector<std::string> pieces) {
  struct Part {
    int64_t bytes;
    int64_t end_of_file;
    int64_t shielded_pieces;
  };
  const auto phase = world_.timings().during(Phase::write);
  const std::vector<Part> parts =
      world_.all_gather(Part{total_size(pieces), file_ ? file_->end : 0,
                             is_raw() ? 0 : std::ranges::count_if(pieces, has_shielded_cell)});
  if (world_.size() == 1 && file_) {
    has_shielded_text_ = has_shielded_text_ || parts.front().shielded_pieces > 0;
    return file_->append_meanwhile(std::move(pieces));
  }
  const bool others_have_text =
      std::any_of(parts.begin() + 1, parts.end(), [](const Part& part) { return part.bytes > 0; });
  if (others_have_text && can_all_write()) {
    file_->end = parts.front().end_of_file;
    for (int rank = 0; rank < world_.size(); ++rank) {
      if (rank == world_.rank()) file_->write_at(file_->end, pieces);
      file_->end += parts[rank].bytes;
      has_shielded_text_ = has_shielded_text_ || parts[rank].shielded_pieces > 0;
    }
    return;
  }
  std::string own;
  for (std::string& piece : pieces) world_.is_root() ? append(piece) : void(own += std::exchange(piece, {}));
  for (int rank = 1; rank < world_.size(); ++rank) {
    if (parts[rank].bytes > 0)
      append(world_.send_to_root(rank == world_.rank() ? std::exchange(own, {}) : "", rank));
  }
}

void Output::append_rows(std::vector<TypedColumn> own, int threads) {
  const auto phase = world_.timings().during(Phase::write);
  if (parquet_columns_.empty()) {
    for (const TypedColumn& column : own)
      parquet_columns_.push_back(
          {column.name, column.format, {}, column.texts ? std::optional(TextList()) : std::nullopt});
  }
  const std::vector<size_t> widths =
      world_.all_gather(own.empty() || own.front().rows() == 0 ? 0 : own.size());
  if (world_.is_root() && !own.empty()) parquet_->append(std::exchange(own, {}), threads);
  for (int rank = 1; rank < world_.size(); ++rank) {
    const auto pass_on = [&](std::span<const std::byte> bytes) {
      return world_.send_to_root({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, rank);
    };
    std::vector<TypedColumn> theirs = parquet_columns_;
    for (size_t index = 0; index < widths[rank]; ++index) {
      const TypedColumn sent = rank == world_.rank() ? std::move(own[index]) : TypedColumn();
      const std::vector<char> letters =
          sent.texts ? sent.texts->letters({0, sent.texts->size()}) : std::vector<char>();
      const std::string elements = pass_on(sent.elements);
      const std::string texts = pass_on(std::as_bytes(std::span(letters)));
      if (!world_.is_root()) continue;
      const std::span bytes = std::as_bytes(std::span(elements));
      theirs[index].elements.assign(bytes.begin(), bytes.end());
      if (theirs[index].texts) theirs[index].texts = TextList(std::vector(texts.begin(), texts.end()));
    }
    if (world_.is_root() && widths[rank] > 0) parquet_->append(std::move(theirs), threads);
  }
}

void Output::write_table(const std::vector<SmallDataset>& columns) {
  if (is_hdf5()) return open_hdf5({columns}).close();
  if (!world_.is_root()) return;
  const auto phase = world_.timings().during(Phase::write);
  if (is_parquet()) {
    std::vector<TypedColumn> typed;
    typed.reserve(columns.size());
    for (const SmallDataset& column : columns) typed.push_back(TypedColumn::of(column.name, column.values));
    return parquet_->append(std::move(typed), 1);
  }
  std::string text;
  const auto add_line = [&](auto cell_of) {
    for (const SmallDataset& column : columns)
      text += cell_of(column) + (&column == &columns.back() ? '\n' : ',');
  };
  add_line([](const SmallDataset& column) { return csv_cell(column.name); });
  for (int64_t row = 0; row < length(columns.front().values); ++row) {
    add_line([&](const SmallDataset& column) {
      return std::visit([&](const auto& values) { return csv_cell(values[row]); }, column.values);
    });
  }
  append(text);
}

void Output::end_with_checksum(int threads) const {
  world_.agree();
  if (world_.is_root()) append_checksum(file_->path(), threads);
}

void Output::flush() {
  const auto phase = world_.timings().during(Phase::write);
  if (parquet_) parquet_->close();
  if (file_) file_->flush();
  world_.agree();
}

void Output::publish() {
  if (!file_ || !world_.is_root()) return;
  refuse_existing(*path_, force_);  // It may have appeared during a long run.
  file_->publish();
}

}  // namespace rankwise::io
