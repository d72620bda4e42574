#include "src/io/writing/output.hpp"

#include <unistd.h>

#include <fmt/ranges.h>
#include <boost/algorithm/string/case_conv.hpp>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "kernels/primitives/missing.hpp"
#include "src/core/base/logger.hpp"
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
  if (is_file() && !is_hdf5() && world_.is_root()) file_->require_space(bytes);
}

Hdf5Writer Output::open_hdf5(const FileLayout& layout) const {
  return {world_, *file_, layout, command_line_};
}

void Output::append(std::string_view text) {
  if (!world_.is_root() || text.empty()) return;
  const auto phase = world_.timings().during(Phase::write);
  has_shielded_text_ = has_shielded_text_ || (!is_indices() && has_shielded_cell(text));
  if (file_) return file_->append(text);
  if (before_printing) std::exchange(before_printing, {})();
  print(text);
}

void Output::append_of_ranks(std::string text) {
  const std::vector<size_t> sizes = world_.all_gather(text.size());
  for (int rank = 0; rank < world_.size(); ++rank) {
    if (sizes[rank] > 0)
      append(world_.send_to_root(rank == world_.rank() ? std::exchange(text, {}) : "", rank));
  }
}

void Output::append_numbered(const std::string& header, int64_t first, const Column& values, bool has_gaps) {
  const auto* const integers = has_gaps ? std::get_if<std::vector<int64_t>>(&values) : nullptr;
  constexpr int64_t lines_at_once = 1 << 20;
  const auto phase = world_.timings().during(Phase::write);
  append(header + '\n');
  for (const Range rows : Range{0, length(values)}.pieces(lines_at_once)) {
    std::string text;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      text += fmt::format("{},{}\n", first + row,
                          integers != nullptr && is_missing((*integers)[row])
                              ? ""
                              : std::visit([&](const auto& all) { return csv_cell(all[row]); }, values));
    }
    append(text);
  }
}

void Output::write_table(const std::vector<SmallDataset>& columns) {
  if (is_hdf5()) return open_hdf5({columns}).close();
  if (!world_.is_root()) return;
  const auto phase = world_.timings().during(Phase::write);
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

void Output::end_with_checksum() const {
  world_.agree();
  if (world_.is_root()) append_checksum(file_->path());
}

void Output::flush() {
  const auto phase = world_.timings().during(Phase::write);
  if (file_ && world_.is_root()) file_->flush();
}

void Output::publish() {
  if (!file_ || !world_.is_root()) return;
  refuse_existing(*path_, force_);  // It may have appeared during a long run.
  file_->publish();
}

}  // namespace rankwise::io
