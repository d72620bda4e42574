#include "src/core/library/input_array.hpp"

#include "comm/partition.hpp"
#include "src/core/redistribute.hpp"

namespace rankwise {
namespace {

constexpr int64_t most_axes = 31;

/// How an input's axes become an array's.
enum class Reading { rows, whole, points };

void check_elements(const std::string& label, ElementType type, const Shape& shape,
                    std::optional<int64_t> missing) {
  if (!std::has_single_bit<uint64_t>(type.bytes) || type.bytes > 8 || (!type.is_integer() && type.bytes == 1))
    throw wrong_usage("{}: elements cannot be {}", label, type.name());
  if (shape.empty() || std::ssize(shape) > most_axes)
    throw wrong_usage("{}: an array has from 1 to {} axes, not {}", label, most_axes, shape.size());
  int64_t bytes = type.bytes;
  for (const int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes))
      throw wrong_usage("{}: no array has the shape {}", label, fmt::join(shape, " x "));
  }
  if (!missing) return;
  const int64_t bits = 8 * type.bytes;
  const int64_t above = type.kind == ElementType::Kind::signed_integer
                            ? (*missing ^ *missing >> 63) >> (bits - 1)
                        : bits < 64 ? *missing >> bits
                                    : 0;
  if (!type.is_integer() || above != 0)
    throw wrong_usage("{}: `missing` is {}, which is no integer of the type {}", label, *missing,
                      type.name());
}

void check_view(Stream& stream, const std::string& label, const View& view) {
  check_elements(label, view.type, view.shape, view.missing);
  if (!view.strides.empty() && view.strides.size() != view.shape.size())
    throw wrong_usage("{}: there are {} strides for {} axes", label, view.strides.size(), view.shape.size());
  if (view.row_axes < 1 || view.row_axes > std::ssize(view.shape))
    throw wrong_usage("{}: `row_axes` is from 1 to {}, not {}", label, view.shape.size(), view.row_axes);
  if (view.location == Location::gpu && !stream.on_gpu())
    throw wrong_usage("{}: it lies on a GPU, and the context works on CPUs", label) |
        Remedy{"device", "set {}", "gpu"};
  if (volume(view.shape) == 0) return;
  if (view.data == nullptr || reinterpret_cast<uintptr_t>(view.data) % view.type.bytes != 0)
    throw wrong_usage("{}: `data` is null, or is not aligned for {}", label, view.type.name());
  if (!stream.lies_in(view.data, view.location)) {
    throw wrong_usage("{}: `location` says that it lies on {}, and it does not", label,
                      view.location == Location::gpu ? "the context's GPU" : "the host");
  }
}

/// Its box starts at row 0.
Patch patch_of(const View& view) {
  const auto columns = view.shape.begin() + view.row_axes;
  const Shape strides = view.strides.empty() ? strides_of(view.shape) : view.strides;
  // The library never writes to it.
  Patch patch{static_cast<std::byte*>(const_cast<void*>(view.data)),
              whole({columns, view.shape.end()}),
              view.type.bytes,
              view.location,
              {},
              {}};
  // Axes that continue one another in memory are one.
  for (int64_t axis = 0; axis < view.row_axes; ++axis) {
    if (axis == 0 || patch.strides.back() != strides[axis] * view.shape[axis]) {
      patch.row_shape.push_back(1);
      patch.strides.emplace_back();
    }
    patch.row_shape.back() *= view.shape[axis];
    patch.strides.back() = strides[axis];
  }
  patch.box.insert(patch.box.begin(), {0, volume(patch.row_shape)});
  patch.strides.insert(patch.strides.end(), strides.begin() + view.row_axes, strides.end());
  if (patch.row_shape.size() == 1) patch.row_shape.clear();
  return patch;
}

Array::Description describe_input(const std::string& label, const Shape& shape, ElementType type,
                                  std::optional<int64_t> missing) {
  Array::Description description{label, label, shape, type};
  if (missing) description.marker = static_cast<uint64_t>(*missing) & (~uint64_t{0} >> (64 - 8 * type.bytes));
  return description;
}

std::string summarise(const std::string& kind, ElementType type, const Shape& shape,
                      std::optional<int64_t> missing) {
  return fmt::format("{} of {} [{}]{}", kind, type.name(), fmt::join(shape, " x "),
                     missing ? fmt::format(" with {} for missing", *missing) : "");
}

class SourceArray final : public Array {
 public:
  /// The description may have one more axis than the source, of one element.
  SourceArray(Session& session, Source& source, Description description, size_t axes)
      : Array(std::move(description)), session_(session), source_(source), axes_(axes) {}

  void read(const Box& box, std::byte* to, int /*threads*/) override {
    Shape start(axes_);
    for (size_t axis = 0; axis < axes_; ++axis) start[axis] = box[axis].begin;
    const Shape count = shape_of(box);
    if (!session_.call_back([&] { source_.read(start, std::span(count).first(axes_), to); }))
      throw bad_input("{}: reading has failed on rank {}", description().label,
                      session_.context().world.rank());
  }

 private:
  Session& session_;
  Source& source_;
  size_t axes_;
};

InputArray open_source(Session& session, Source& source, const std::string& label, Reading reading) {
  World& world = session.context().world;
  Source::Layout layout;
  if (!session.call_back([&] { layout = source.layout(); }))
    throw bad_input("{}: reading has failed on rank {}", label, world.rank());
  check_elements(label, layout.type, layout.shape, layout.missing);
  const size_t axes = layout.shape.size();
  if (!layout.chunk_shape.empty() &&
      (layout.chunk_shape.size() != axes || std::ranges::min(layout.chunk_shape) < 1))
    throw wrong_usage("{}: `chunk_shape` has a size of at least 1 for each axis, or is empty", label);
  require_same(world, label,
               summarise("a source", layout.type, layout.shape, layout.missing) +
                   fmt::format(" in chunks of [{}]", fmt::join(layout.chunk_shape, " x ")));
  if (reading == Reading::points && axes == 1) {
    layout.shape.push_back(1);
    if (!layout.chunk_shape.empty()) layout.chunk_shape.push_back(1);
  }
  Array::Description description = describe_input(label, layout.shape, layout.type, layout.missing);
  description.chunk_shape = layout.chunk_shape;
  return {std::make_unique<SourceArray>(session, source, description, axes),
          Partition(layout.shape.front(), world.size()).share(world.rank())};
}

InputArray open_view(const JobContext& context, const View& view, const std::string& label, Reading reading) {
  World& world = context.world;
  check_view(context.stream(), label, view);
  if (view.location == Location::host) context.stream().synchronize();  // Queued work may be filling it.
  Patch patch = patch_of(view);
  if (reading == Reading::points && patch.box.size() == 1) {
    patch.box.push_back({0, 1});
    patch.strides.push_back(1);
  }
  Shape shape = shape_of(patch.box);
  require_same(world, label,
               reading == Reading::whole
                   ? summarise("an array", view.type, shape, view.missing)
                   : summarise("rows", view.type, without_axis(shape, 0), view.missing));
  std::vector<Range> shards;
  if (reading != Reading::whole && world.size() > 1) {
    shape.front() = 0;
    for (const int64_t rows : world.all_gather(patch.box.front().size())) {
      shards.push_back(Range{0, rows}.shifted(shape.front()));
      shape.front() += rows;
    }
    patch.box.front() = shards[world.rank()];
  }
  Array::Description description = describe_input(label, shape, view.type, view.missing);
  description.shards = shards;
  return {std::make_unique<PatchArray>(context.stream(), description, std::vector{patch}), patch.box.front(),
          view.location};
}

InputArray open_input(Session& session, const Input& input, const std::string& label, Reading reading) {
  const View* const view = std::get_if<View>(&input);
  InputArray opened = view != nullptr ? open_view(session.context(), *view, label, reading)
                                      : open_source(session, std::get<1>(input), label, reading);
  if (volume(without_axis(opened.description().shape, 0)) == 0)
    throw bad_input("{}: there are no columns", label);
  return opened;
}

}  // namespace

InputArray InputArray::of_rows(Session& session, const Input& input, const std::string& label) {
  return open_input(session, input, label, Reading::rows);
}

InputArray InputArray::whole_on_each_rank(Session& session, const Input& input, const std::string& label) {
  return open_input(session, input, label, Reading::whole);
}

InputArray InputArray::of_points(Session& session, const Input& input, const std::string& label) {
  InputArray points = open_input(session, input, label, Reading::points);
  if (const Shape& shape = points.description().shape; shape.size() != 2)
    throw bad_input("{}: the shape is {}, but a row has just one axis of columns", label,
                    fmt::join(shape, " x "));
  return points;
}

void InputArray::require_rows() const {
  if (rows() == 0) throw bad_input("{}: no rank has a row", description().label);
}

void InputArray::require_one_for_each_row_of(const InputArray& other) const {
  const Array::Description& own = description();
  if (own.shape != Shape{other.rows()}) {
    throw bad_input("{}: the shape is {}, but {} has {}, and each needs one", own.label,
                    fmt::join(own.shape, " x "), other.description().label, counted(other.rows(), "row"));
  }
  const std::vector<Range>& shards = other.description().shards;
  for (size_t rank = 0; rank < std::min(own.shards.size(), shards.size()); ++rank) {
    if (own.shards[rank] == shards[rank]) continue;
    throw bad_input("{}: rank {} gives {} for {} of {}", own.label, rank, own.shards[rank].size(),
                    counted(shards[rank].size(), "row"), other.description().label);
  }
}

void InputArray::gather(const JobContext& context, const std::vector<Box>& boxes) {
  if (description().shards.empty()) return;
  Array::Description moved = description();
  moved.shards.clear();
  const std::vector<Patch>& held = static_cast<const PatchArray&>(*array).patches();
  const bool has_all =
      std::ranges::all_of(boxes, [&](const Box& box) { return overlap(box, held.front().box) == box; });
  auto gathered =
      PatchArray::allocate(context.stream(), moved, has_all ? std::vector<Box>() : boxes, location);
  redistribute(context, gathered->patches(), held, std::ssize(moved.shape), moved.type.bytes);
  array = has_all ? std::make_unique<PatchArray>(context.stream(), moved, held) : std::move(gathered);
}

}  // namespace rankwise
