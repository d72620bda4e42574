#include "src/io/vertices.hpp"

#include <algorithm>
#include <numeric>

#include "src/io/hdf5_dataset.hpp"
#include "src/io/numbers.hpp"
#include "src/io/table.hpp"

namespace rankwise::io {
namespace {

/// "7", and also "7.0" and "7e0", as programs that know only floats write ids.
std::optional<int64_t> parse_id(std::string_view text) {
  if (const auto integer = parse_integer(text)) return integer;
  const auto real = parse_real(text);
  return real && is_exact_integer(*real) ? std::optional(static_cast<int64_t>(*real)) : std::nullopt;
}

std::vector<std::string> read_dataset_of_names(const Source& source) {
  const hdf5::Dataset dataset = hdf5::open_dataset(source, {});
  if (dataset.shape.size() != 1) throw bad_input("--sources: {} is not one-dimensional", dataset.label);
  return hdf5::reading(dataset.label, [&] {
    std::vector<std::string> names = hdf5::read_texts(dataset.handle);
    if (!names.empty() || dataset.shape[0] == 0) return names;
    std::vector<long double> ids(dataset.shape[0]);
    hdf5::check(H5Dread(dataset.handle, H5T_NATIVE_LDOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, ids.data()));
    for (const long double id : ids) names.push_back(fmt::format("{:.20g}", id));
    return names;
  });
}

std::vector<int64_t> select_from_table(const Vertices& vertices, const Source& source,
                                       const Console& console) {
  const TextFile file = TextFile::load(source.path);
  // Whole lines are names, spaces and all, unless columns are asked for.
  ReadOptions options;
  if (source.selection.empty()) options.delimiter = '\t';
  const auto starts_with_no_vertex = [&](const Table& table) {
    const auto is_heading = [&](const std::string& cell) {
      return !vertices.find(cell) && table.read(cell).is_word();
    };
    return table.rows() > 0 && std::ranges::all_of(table.first_record().cells, is_heading);
  };
  const Table table(file, source, options, console, {starts_with_no_vertex, {}});
  if (table.has_header() && source.selection.empty() && vertices.has_names()) {
    console.warning(
        fmt::format("{}: {} is no vertex, and is taken for a header", source.path, excerpt(table.name(0))));
  }
  const std::vector<int64_t> columns = table.selected();
  if (columns.size() != 1) throw bad_input("--sources: select one column of {0}, as in {0}:0", source.path);

  std::vector<int64_t> positions;
  table.for_each_row([&](int64_t line, auto cells) {
    positions.push_back(
        vertices.require(cells[columns.front()], fmt::format("{}, line {}", source.path, line)));
  });
  return positions;
}

}  // namespace

Column Vertices::column(const std::vector<int64_t>& positions) const {
  const auto gather = [&](auto value_at) {
    std::vector<decltype(value_at(0))> values(positions.size());
    std::ranges::transform(positions, values.begin(), value_at);
    return values;
  };
  if (has_names()) return gather([&](int64_t position) { return names_[position]; });
  return gather([&](int64_t position) { return id(position); });
}

std::vector<int64_t> Vertices::all_positions() const {
  std::vector<int64_t> positions(size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

int64_t Vertices::count_below(int64_t wanted) const {
  if (!ids_.empty()) return std::ranges::lower_bound(ids_, wanted) - ids_.begin();
  return std::clamp(wanted, consecutive_.begin, consecutive_.end) - consecutive_.begin;
}

std::optional<int64_t> Vertices::find(std::string_view name) const {
  if (has_names()) {
    const auto found = std::lower_bound(names_.begin(), names_.end(), name);
    return found != names_.end() && *found == name ? std::optional(found - names_.begin()) : std::nullopt;
  }
  const auto wanted = parse_id(name);
  if (!wanted) return std::nullopt;
  const int64_t position = count_below(*wanted);
  return position < size() && id(position) == *wanted ? std::optional(position) : std::nullopt;
}

int64_t Vertices::require(std::string_view name, std::string_view origin) const {
  if (const auto position = find(name)) return *position;
  throw bad_input("{}: {} is not a vertex; they run from {} to {}", origin, excerpt(name),
                  excerpt(this->name(0)), excerpt(this->name(size() - 1)));
}

std::vector<int64_t> Vertices::select(const std::string& list, const Console& console) const {
  std::vector<int64_t> positions;
  if (names_a_file(list)) {
    const Source source = Source::parse(list);
    if (!hdf5::is_hdf5_file(source.path)) return select_from_table(*this, source, console);
    for (const std::string& name : read_dataset_of_names(source))
      positions.push_back(require(name, source.path));
  } else {
    for (const std::string& item : split_list(list)) {
      const auto interval = has_names() || find(item) ? std::nullopt : parse_interval(item);
      if (!interval) {
        positions.push_back(require(item, "--sources"));
        continue;
      }
      const auto [first, last] = *interval;
      if (first < id(0) || last > id(size() - 1) || last < first) {
        throw bad_input("--sources: {} is no range within the ids {} to {}", item, id(0), id(size() - 1));
      }
      for (int64_t at = count_below(first); at < size() && id(at) <= last; ++at) positions.push_back(at);
    }
  }
  if (positions.empty()) throw bad_input("--sources: '{}' names no vertex", list);
  return positions;
}

}  // namespace rankwise::io
