#include "src/io/tables/compound_rows.hpp"

#include <fmt/ranges.h>

#include "src/io/arrays/markers.hpp"
#include "src/io/hdf5/hdf5_dataset.hpp"
#include "src/io/sources/limits.hpp"
#include "src/io/tables/data_frame.hpp"

namespace rankwise::io {
namespace {

/// A number or a text within a row, or an array of them.
struct Member {
  std::vector<std::string> path;    ///< Through the compounds around it.
  std::optional<ElementType> type;  ///< None for text.
  std::vector<hsize_t> array_shape = {};
  int64_t count = 1;
  size_t text_bytes = 0;  ///< 0 for text of variable length.
  H5T_cset_t text_set = H5T_CSET_ASCII;
  hid_t memory_type = H5I_INVALID_HID;  ///< Of a number.
};

/// Leaves out members of other kinds, such as references.
void list_members(hid_t compound, const std::vector<std::string>& around, std::vector<Member>& members) {
  using hdf5::check;
  for (int index = 0; index < check(H5Tget_nmembers(compound)); ++index) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(compound, index), H5free_memory);
    if (!name) throw hdf5::Error(hdf5::last_cause());
    Member member{around, {}};
    member.path.emplace_back(name.get());
    hdf5::Handle type(H5Tget_member_type(compound, index));
    const H5T_class_t kind = check(H5Tget_class(type));
    if (kind == H5T_COMPOUND) list_members(type, member.path, members);
    if (kind == H5T_ARRAY) {
      member.array_shape.resize(check(H5Tget_array_ndims(type)));
      check(H5Tget_array_dims2(type, member.array_shape.data()));
      const Shape shape(member.array_shape.begin(), member.array_shape.end());
      limits::require_countable(shape, member.path.back());
      member.count = volume(shape);
      type = hdf5::Handle(H5Tget_super(type));
    }
    const bool is_text = check(H5Tget_class(type)) == H5T_STRING;
    if (is_text) {
      member.text_bytes = check(H5Tis_variable_str(type)) != 0 ? 0 : H5Tget_size(type) + 1;
      member.text_set = check(H5Tget_cset(type));
    }
    member.type = hdf5::number_type(type);
    if (member.type) member.memory_type = hdf5::memory_type(type, *member.type);
    if (member.type || is_text) members.push_back(std::move(member));
  }
}

/// A type for rows that hold only `members`, one after another. All have the first `depth` steps in common.
hdf5::Handle packed_type(std::span<const Member> members, hid_t element, size_t depth = 0) {
  using hdf5::check;
  if (const Member& member = members.front(); member.path.size() == depth) {
    return hdf5::Handle(member.array_shape.empty() ? H5Tcopy(element)
                                                   : H5Tarray_create2(element, member.array_shape.size(),
                                                                      member.array_shape.data()));
  }
  size_t bytes = 0;
  for (const Member& member : members) bytes += member.count * H5Tget_size(element);
  hdf5::Handle compound(H5Tcreate(H5T_COMPOUND, bytes));
  for (size_t offset = 0; !members.empty();) {
    const std::string& name = members.front().path[depth];
    const size_t count =
        std::ranges::find_if(members, [&](const Member& each) { return each.path[depth] != name; }) -
        members.begin();
    const hdf5::Handle inner = packed_type(members.first(count), element, depth + 1);
    check(H5Tinsert(compound, name.c_str(), offset, inner));
    offset += H5Tget_size(inner);
    members = members.subspan(count);
  }
  return compound;
}

void read_rows(const Dataset& dataset, hid_t type, Range rows, void* to) {
  hdf5::check(H5Dread(dynamic_cast<const hdf5::PlainDataset&>(dataset).handle(), type,
                      hdf5::make_space({rows.size()}), hdf5::select_box(dataset.shape, {rows}), H5P_DEFAULT,
                      to));
}

/// The members that have one type.
class MemberMatrix final : public Array {
 public:
  MemberMatrix(DatasetPointer dataset, const std::vector<Member>& members, Description description)
      : Array(std::move(description)),
        dataset_(std::move(dataset)),
        type_(packed_type(members, members.front().memory_type)) {}

  void read(const Box& box, std::byte* to, int /*threads*/) override {
    constexpr int64_t cells_at_once = 1 << 18;
    const int64_t width = description().shape.back();
    std::vector<std::byte> stored;
    for (const Range rows : box[0].pieces(ceil_div(cells_at_once, width))) {
      stored.resize(rows.size() * width * description().type.bytes);
      hdf5::reading(dataset_->label, [&] { read_rows(*dataset_, type_, rows, stored.data()); });
      copy_overlap(to, box, stored.data(), {rows, {0, width}}, description().type.bytes);
    }
  }

 private:
  DatasetPointer dataset_;
  hdf5::Handle type_;
};

std::vector<std::string> read_member_texts(const Dataset& dataset, const Member& member, int64_t index,
                                           Range rows) {
  const hdf5::Handle text(H5Tcopy(H5T_C_S1));
  hdf5::check(H5Tset_size(text, member.text_bytes == 0 ? H5T_VARIABLE : member.text_bytes));
  hdf5::check(H5Tset_cset(text, member.text_set));
  std::vector<std::string> texts = hdf5::unpack_texts(text, rows.size() * member.count, [&](void* to) {
    read_rows(dataset, packed_type({&member, 1}, text), rows, to);
  });
  for (int64_t row = 0; row < rows.size(); ++row) texts[row].swap(texts[row * member.count + index]);
  texts.resize(rows.size());
  for (const std::string& each : texts) require_utf8(each, dataset.label);
  return texts;
}

bool holds_records(const DatasetFile& file, const std::string& name) {
  const DatasetPointer dataset = file.find(name);
  return dataset ? dataset->holds == Dataset::Holds::records
                 : std::ranges::count(data_frames_in(file), name.substr(name.starts_with('/') ? 1 : 0)) > 0;
}

std::optional<CompoundSource> find_by_name(const DatasetFile& file,
                                           const std::vector<std::string>& selection) {
  if (selection.empty()) return std::nullopt;
  const std::string& item = selection.front();
  if (selection.size() == 1 && holds_records(file, item)) return {{item, {}}};
  const std::string dataset = item.substr(0, item.rfind('/'));
  if (dataset == item || !holds_records(file, dataset)) return std::nullopt;
  CompoundSource found{dataset, selection};
  for (std::string& column : found.columns)
    column.erase(0, column.starts_with(dataset + '/') ? dataset.size() + 1 : 0);
  return found;
}

std::optional<CompoundSource> find_table(const DatasetFile& file, const Source& source) {
  if (auto named = find_by_name(file, source.selection)) return named;
  if (!source.selection.empty() && file.find(source.selection.front())) return std::nullopt;
  if (const auto values = find_by_name(file, source.beside.value_or(source.selection)))
    return {{values->dataset, source.selection}};
  if (const std::vector<std::string> frames = data_frames_in(file); !frames.empty()) {
    if (frames.size() == 1) return {{frames.front(), source.selection}};
    throw bad_input("{0} has several data frames: {1}; select one, as in {0}:{2}", file.path(),
                    fmt::join(frames, ", "), frames.front());
  }
  const std::vector<DatasetPointer> all = file.choose({});
  if (all.size() > 1 || all.front()->holds != Dataset::Holds::records) return std::nullopt;
  return {{all.front()->name, source.selection}};
}

}  // namespace

std::optional<CompoundSource> find_compound_rows(const DatasetFile& file, const Source& source) {
  std::optional<CompoundSource> found = find_table(file, source);
  if (found) found->is_frame = !file.find(found->dataset);
  return found;
}

StoredContents contents_of_compound_rows(const std::string& path, const std::string& dataset,
                                         const ReadOptions& options) {
  const auto open = [path, dataset] { return DatasetFile::open(path)->choose_one({dataset}); };
  const DatasetPointer rows = open();
  std::vector<Member> members;
  hdf5::reading(rows->label, [&] {
    const auto& plain = dynamic_cast<const hdf5::PlainDataset&>(*rows);
    const hdf5::Handle type(H5Dget_type(plain.handle()));
    plain.require_stored(static_cast<double>(H5Tget_size(type)), limits::unstored_text_bytes);
    list_members(type, {}, members);
  });
  if (members.empty()) throw bad_input("{} has no fields of numbers or text", rows->label);

  StoredContents contents{rows->shape.front(), {}, {}, {}};
  contents.name_prefix = dataset + '/';
  std::vector<std::vector<Member>> of_type;
  std::vector<int64_t> widths;
  for (const Member& member : members) {
    if (std::ssize(contents.columns) + member.count > limits::columns)
      throw bad_input("{} has more than {} columns, the limit", rows->label, limits::columns);
    const std::string name = fmt::to_string(fmt::join(member.path, "."));
    require_utf8(name, rows->label);
    for (int64_t index = 0; index < member.count; ++index)
      contents.first_cells.push_back(member.array_shape.empty() ? name : fmt::format("{}[{}]", name, index));
    for (int64_t index = 0; index < member.count && !member.type; ++index) {
      contents.columns.push_back(StoredColumn::of_texts([open, member, index, path](Range some) {
        return hdf5::reading(path, [&] { return read_member_texts(*open(), member, index, some); });
      }));
    }
    if (!member.type) continue;
    const size_t matrix = std::ranges::find(of_type, member.memory_type,
                                            [](const auto& alike) { return alike.front().memory_type; }) -
                          of_type.begin();
    (matrix < of_type.size() ? of_type[matrix] : of_type.emplace_back()).push_back(member);
    widths.resize(of_type.size());
    for (int64_t index = 0; index < member.count; ++index) {
      contents.columns.push_back(
          StoredColumn::of_numbers(matrix, widths[matrix]++, *member.type, contents.rows));
    }
  }
  for (size_t matrix = 0; matrix < of_type.size(); ++matrix) {
    const Array::Description description{rows->label,
                                         rows->name,
                                         {contents.rows, widths[matrix]},
                                         of_type[matrix].front().type.value_or(ElementType{})};
    contents.matrices.emplace_back(
        [open, description, alike = of_type[matrix], markers = Markers(description.type, {}, options)] {
          return hdf5::reading(description.label, [&] {
            return marked(std::make_unique<MemberMatrix>(open(), alike, description), markers);
          });
        });
  }
  return contents;
}

}  // namespace rankwise::io
