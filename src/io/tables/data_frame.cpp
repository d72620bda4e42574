#include "src/io/tables/data_frame.hpp"

#include <filesystem>
#include <set>

#include "kernels/primitives/missing.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/arrays/markers.hpp"
#include "src/io/coordinates/cf_time.hpp"
#include "src/io/datasets/dataset_array.hpp"
#include "src/io/hdf5/hdf5_dataset.hpp"
#include "src/io/hdf5/pickle.hpp"
#include "src/io/tables/compound_rows.hpp"

namespace rankwise::io {
namespace {

using Texts = std::vector<std::string>;
using OpenMatrix = std::function<ArrayPointer()>;

Attribute group_attribute(const std::string& path, const std::string& group, const char* name) {
  return hdf5::reading(path, [&] {
    const hdf5::Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, hdf5::file_access()));
    return hdf5::read_attribute(hdf5::Handle(H5Gopen2(file, group.c_str(), H5P_DEFAULT)), name);
  });
}

/// A block of objects is one pickled array.
Texts unpickled_block(const Dataset& dataset) {
  const auto* const plain = dynamic_cast<const hdf5::PlainDataset*>(&dataset);
  if (plain == nullptr || dataset.shape != Shape{1})
    throw bad_input("{} is no block of a data frame", dataset.label);
  hvl_t bytes{};
  hdf5::reading(dataset.label, [&] {
    hdf5::check(H5Dread(plain->handle(), hdf5::Handle(H5Tvlen_create(H5T_NATIVE_UINT8)), H5S_ALL, H5S_ALL,
                        H5P_DEFAULT, &bytes));
  });
  const std::unique_ptr<void, herr_t (*)(void*)> owner(bytes.p, H5free_memory);
  const Pickle pickle({static_cast<const char*>(bytes.p), bytes.len}, dataset.label);
  return pickle.texts(pickle.value());
}

template <class T>
void spell_all(ArrayPointer numbers, Texts& texts) {
  const Box all = whole(numbers->description().shape);
  for (const T number : read_values<T>(*widened(std::move(numbers), type_of<T>), all, 1))
    texts.push_back(fmt::to_string(number));
}

/// Of whatever it holds.
Texts texts_of(const Dataset& dataset) {
  if (dataset.holds_text()) return dataset_texts(dataset).texts;
  if (dataset.holds != Dataset::Holds::numbers) return unpickled_block(dataset);
  Texts texts;
  (dataset.type.is_integer() ? spell_all<int64_t> : spell_all<double>)(dataset_array(dataset, {}), texts);
  return texts;
}

/// A column of integers as the texts that they stand for.
StoredColumn spelt_column(OpenMatrix open, int64_t column, std::function<std::string(int64_t)> spell) {
  return StoredColumn::of_texts([open = std::move(open), column, spell = std::move(spell)](Range rows) {
    Texts texts;
    for (const int64_t number :
         read_values<int64_t>(*widened(open(), type_of<int64_t>), {rows, {column, column + 1}}, 1))
      texts.push_back(is_missing(number) ? "" : spell(number));
    return texts;
  });
}

/// An index of unnamed integers matters only in a matrix whose rows have another order than its columns.
bool reorders(const Texts& index, const Texts& columns) {
  return index != columns && std::ranges::is_permutation(index, columns);
}

/// Gathers the columns in the order of their blocks.
class Frame {
 public:
  Frame(const std::string& path, const std::string& group, const ReadOptions& options)
      : path_(path), group_(group), options_(options), file_(DatasetFile::open(path)) {}

  StoredContents read() && {
    const std::string kind = attribute("pandas_type");
    const Texts order = kind.ends_with("_table") ? read_table()
                        : kind == "series"       ? read_fixed_series()
                                                 : read_fixed_frame();
    for (const std::string& name : order) {
      const auto column = by_name_.lower_bound(name);
      if (column == by_name_.end() || column->first != name) throw damaged();
      contents_.first_cells.push_back(name);
      contents_.columns.push_back(std::move(by_name_.extract(column).mapped()));
    }
    contents_.name_prefix = group_ + '/';
    return std::move(contents_);
  }

 private:
  Refusal damaged() const {
    return bad_input("{}:{} is not laid out as pandas stores a data frame", path_, group_);
  }
  Refusal has_levels() const {
    return bad_input(
        "{}:{} has an index or columns of several levels; flatten them, as with reset_index(), and save it "
        "again",
        path_, group_);
  }
  std::string attribute(const char* name) const { return group_attribute(path_, group_, name).text; }
  DatasetPointer dataset(const std::string& name) const {
    if (DatasetPointer found = file_->find(group_ + '/' + name)) return found;
    throw file_->find(group_ + '/' + name + "_level0") ? has_levels() : damaged();
  }
  /// PyTables pickles an attribute that is no string.
  std::string name_from(const std::string& text, const char* otherwise) const {
    if (text.empty() || text == "N.") return otherwise;
    return text.ends_with("\n.") ? Pickle(text, path_).value().text : text;
  }
  Texts list_from(const std::string& text) const {
    const Pickle list(text, path_);
    return list.texts(list.value());
  }

  /// `numbers` is a column of `open`, which applies no options. `dtype` is as pandas calls it.
  StoredColumn typed(StoredColumn numbers, const OpenMatrix& open, const std::string& dtype) {
    if (dtype == "bool") {
      StoredColumn truths =
          spelt_column(open, numbers.column, [](int64_t truth) { return truth != 0 ? "True" : "False"; });
      truths.profile = {};
      truths.profile.booleans = contents_.rows;
      return truths;
    }
    if (dtype.starts_with("timedelta64") && numbers.type == type_of<int64_t>) {
      contents_.matrices.emplace_back([open, gap = Markers(numbers.type, {missing_value<int64_t>()},
                                                           options_)] { return marked(open(), gap); });
      numbers.matrix = contents_.matrices.size() - 1;
    }
    if (!dtype.starts_with("datetime64")) return numbers;
    const size_t bracket = dtype.find('[');
    const std::string step = bracket == std::string::npos
                                 ? "ns"
                                 : dtype.substr(bracket + 1, dtype.find_first_of(",]") - bracket - 1);
    const auto units = TimeUnits::parse(step + " since 1970-01-01", "proleptic_gregorian");
    if (!units) throw damaged();
    return spelt_column(open, numbers.column, [times = *units](int64_t count) {
      return describe(times.calendar, times.decode(count));
    });
  }

  void add_block(const std::string& name, const Texts& names, const char* type_attribute) {
    const DatasetPointer block = dataset(name);
    const int64_t width = std::ssize(names);
    const auto open_block = [path = path_, name = block->name] {
      return DatasetFile::open(path)->choose_one({name});
    };
    if (block->holds != Dataset::Holds::numbers) {
      const auto cells = std::make_shared<Texts>();
      for (int64_t column = 0; column < width; ++column) {
        by_name_.emplace(names[column], StoredColumn::of_texts([=, count = contents_.rows * width,
                                                                error = damaged()](Range rows) {
                           if (cells->empty()) *cells = texts_of(*open_block());
                           if (std::ssize(*cells) != count) throw Refusal(error);
                           Texts some;
                           for (int64_t row = rows.begin; row < rows.end; ++row)
                             some.push_back((*cells)[row * width + column]);
                           return some;
                         }));
      }
      return;
    }
    if (block->shape != Shape{contents_.rows, width} && (width > 1 || block->shape != Shape{contents_.rows}))
      throw damaged();
    const auto open_with = [=, axes = std::ssize(block->shape)](const ReadOptions& options) -> OpenMatrix {
      return [=] { return merged(dataset_array(*open_block(), options), {1, axes}); };
    };
    const size_t matrix = contents_.matrices.size();
    contents_.matrices.push_back(open_with(options_));
    const std::string dtype = is_boolean(*block) ? "bool" : block->attribute(type_attribute).text;
    for (int64_t column = 0; column < width; ++column)
      by_name_.emplace(
          names[column],
          typed(StoredColumn::of_numbers(matrix, column, block->type, contents_.rows), open_with({}), dtype));
  }

  static bool is_boolean(const Dataset& block) {
    const auto* const plain = dynamic_cast<const hdf5::PlainDataset*>(&block);
    return plain != nullptr && hdf5::reading(block.label, [&] {
             return H5Tget_class(hdf5::Handle(H5Dget_type(plain->handle()))) == H5T_BITFIELD;
           });
  }

  /// Returns its name, if it is a column. `columns` are the names of the others.
  Texts add_fixed_index(const char* name, const Texts& columns = {}) {
    const DatasetPointer index = dataset(name);
    if (index->shape.size() != 1) throw bad_input("{}:{} holds no data", path_, group_);
    contents_.rows =
        index->holds == Dataset::Holds::other ? std::ssize(texts_of(*index)) : index->shape.front();
    Texts names{name_from(index->attribute("name").text, "")};
    if (names.front().empty() && index->attribute("kind").text == "integer" &&
        !(std::ssize(columns) == contents_.rows && reorders(texts_of(*index), columns)))
      return {};
    add_block(name, names, "kind");
    return names;
  }

  Texts read_fixed_series() {
    Texts order = add_fixed_index("index");
    add_block("values", {order.emplace_back(name_from(attribute("name"), "values"))}, "value_type");
    return order;
  }

  Texts read_fixed_frame() {
    const Texts columns = texts_of(*dataset("axis0"));
    Texts order = add_fixed_index("axis1", columns);
    order.insert(order.end(), columns.begin(), columns.end());
    for (int64_t block = 0; file_->find(fmt::format("{}/block{}_values", group_, block)); ++block)
      add_block(fmt::format("block{}_values", block), texts_of(*dataset(fmt::format("block{}_items", block))),
                "value_type");
    return order;
  }

  StoredColumn categories(const StoredColumn& codes, const OpenMatrix& open, const std::string& field) const {
    const std::string name = fmt::format("{}/meta/{}/meta/table", group_, field);
    if (!file_->find(name)) return spelt_column(open, codes.column, [](int64_t /*code*/) { return ""; });
    const TablePointer list = stored_table(contents_of_compound_rows(path_, name, {}), {path_, {}}, {}, {});
    Texts texts;
    list->for_each_row({list->columns() - 1},
                       [&](int64_t /*line*/, Cells cells) { texts.emplace_back(cells.back()); });
    StoredColumn column = spelt_column(open, codes.column, [texts](int64_t code) {
      return code >= 0 && code < std::ssize(texts) ? texts[code] : "";
    });
    column.profile = list->profile(list->columns() - 1);
    return column;
  }

  void add_field(const Dataset& rows, const StoredContents& stored, const std::string& field,
                 const Texts& names) {
    const auto fact = [&](const char* suffix) { return rows.attribute((field + suffix).c_str()).text; };
    const std::string gap = name_from(fact("_nan_rep"), name_from(attribute("nan_rep"), "nan").c_str());
    const auto is_its = [&](const std::string& cell) {
      return cell == field || cell.starts_with(field + '[');
    };
    const size_t first = std::ranges::find_if(stored.first_cells, is_its) - stored.first_cells.begin();
    if (first + names.size() > stored.columns.size()) throw damaged();
    for (size_t index = 0; index < names.size(); ++index) {
      StoredColumn column = stored.columns[first + index];
      if (column.read_texts) {
        column.read_texts = [read = column.read_texts, gap](Range some) {
          Texts texts = read(some);
          std::ranges::replace(texts, gap, std::string());
          return texts;
        };
      } else if (const OpenMatrix& open = stored.matrices[column.matrix]; fact("_meta") == "category") {
        column = categories(column, open, field);
      } else {
        column = typed(column, open, fact(field == "index" ? "_kind" : "_dtype"));
      }
      by_name_.emplace(names[index], std::move(column));
    }
  }

  Texts read_table() {
    const DatasetPointer rows = dataset("table");
    if (rows->holds != Dataset::Holds::records) throw damaged();
    const StoredContents stored = contents_of_compound_rows(path_, rows->name, {});
    contents_.rows = stored.rows;
    contents_.matrices = contents_of_compound_rows(path_, rows->name, options_).matrices;

    const Pickle axes(attribute("non_index_axes"), path_);
    if (axes.value().items.empty() || axes.value().items.front()->items.empty()) throw damaged();
    const Pickled& columns = *axes.value().items.front()->items.back();
    if (!columns.items.empty() && columns.items.front()->kind == Pickled::Kind::list) throw has_levels();
    Texts order = axes.texts(columns);
    for (const std::string& field : list_from(attribute("values_cols")))
      add_field(*rows, stored, field, list_from(rows->attribute((field + "_kind").c_str()).text));

    const Pickle info(attribute("info"), path_);
    const Pickled* const index = info.value().find("index");
    const Pickled* const name = index != nullptr ? index->find("index_name") : nullptr;
    const Texts names{name != nullptr ? name->text : ""};
    if (names.front().empty() && rows->attribute("index_kind").text == "integer") {
      if (std::ssize(order) != stored.rows) return order;
      const StoredColumn& numbers = stored.columns.front();
      if (!reorders(spelt_column(stored.matrices.at(numbers.matrix), numbers.column,
                                 [](int64_t label) { return std::to_string(label); })
                        .read_texts({0, stored.rows}),
                    order))
        return order;
    }
    add_field(*rows, stored, "index", names);
    return with_axis(std::move(order), 0, names.front());
  }

  std::string path_;
  std::string group_;
  const ReadOptions& options_;
  std::unique_ptr<DatasetFile> file_;
  StoredContents contents_;
  std::multimap<std::string, StoredColumn> by_name_;
};

}  // namespace

std::vector<std::string> data_frames_in(const DatasetFile& file) {
  if (file.attribute("PYTABLES_FORMAT_VERSION").text.empty()) return {};
  std::set<std::string> groups;
  for (const std::string& name : file.names()) groups.insert(std::filesystem::path(name).parent_path());
  std::vector<std::string> frames;
  for (const std::string& group : groups) {
    // The categories of a frame are a series within it.
    const auto is_around = [&](const std::string& frame) { return group.starts_with(frame + "/meta/"); };
    if (!group.empty() && std::ranges::none_of(frames, is_around) &&
        !group_attribute(file.path(), group, "pandas_type").text.empty())
      frames.push_back(group);
  }
  return frames;
}

StoredContents contents_of_data_frame(const std::string& path, const std::string& group,
                                      const ReadOptions& options) {
  return Frame(path, group, options).read();
}

}  // namespace rankwise::io
