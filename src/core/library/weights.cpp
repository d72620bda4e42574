#include "src/core/library/weights.hpp"

#include "kernels/group/weights.hpp"
#include "src/core/computed_array.hpp"
#include "src/core/slab_plan.hpp"

namespace rankwise {
namespace {

Array::Description as_reals(Array::Description array) {
  array.type = type_of<double>;
  array.marker.reset();
  return array;
}

class DecodedWeights final : public ComputedArray {
 public:
  DecodedWeights(const JobContext& context, ArrayPointer given, const Description& values)
      : ComputedArray(context, describe(given->description(), values)),
        given_(std::move(given)),
        row_axis_(values.row_axis),
        is_by_rows_(description().shape.size() < values.shape.size()) {}

 private:
  static Description describe(const Description& given, const Description& values) {
    const bool is_by_rows =
        given.shape.size() == 1 || volume(without_axis(given.shape, values.row_axis)) == 1;
    Description own{given.label, "", is_by_rows ? Shape{values.shape[values.row_axis]} : values.shape,
                    type_of<double>};
    own.row_axis = is_by_rows ? 0 : values.row_axis;
    return own;
  }

  Needs needs() const override {
    return {.bytes_per_cell = 2 * given_->description().type.bytes, .allocations = 3};
  }

  void compute(Workspace& workspace, const Box& box, std::byte* to) override {
    const Description& given = given_->description();
    const bool has_more_axes = is_by_rows_ && given.shape.size() > 1;
    const Box cells =
        has_more_axes ? with_axis(Box(given.shape.size() - 1, {0, 1}), row_axis_, box.front()) : box;
    const Span<uint32_t> flaw = workspace.take<uint32_t>(1);
    workspace.stream().zero(flaw.as<std::byte>());
    group::decode_weights(workspace.stream(), workspace.spread(*given_, cells, row_axis_), given.key_format(),
                          {reinterpret_cast<double*>(to), volume(box)}, flaw);
    if (workspace.stream().download(flaw).front() != 0)
      throw bad_input("{} has a weight that is negative or infinite", given.label);
  }

  ArrayPointer given_;
  int64_t row_axis_;
  bool is_by_rows_;
};

class WeightedTerms final : public ComputedArray {
 public:
  WeightedTerms(const JobContext& context, ArrayPointer values, ArrayPointer weights)
      : ComputedArray(context, in_pairs(values->description())),
        values_(std::move(values)),
        weights_(std::move(weights)) {}

 private:
  static Description in_pairs(Description values) {
    values.shape.push_back(2);
    values.axes.emplace_back();
    if (!values.chunk_shape.empty()) values.chunk_shape.push_back(2);
    return as_reals(std::move(values));
  }

  Needs needs() const override {
    return {.bytes_per_cell = values_->description().type.bytes + int64_t{sizeof(double)}, .allocations = 2};
  }

  void compute(Workspace& workspace, const Box& box, std::byte* to) override {
    const Box cells(box.begin(), box.end() - 1);
    const AxisLayout along = AxisLayout::of(values_->description());
    const Range rows = cells[along.axis];
    const bool has_weight_for_each_cell = weights_->description().shape.size() > 1;
    const auto* const weights = reinterpret_cast<const double*>(
        workspace.load(*weights_, has_weight_for_each_cell ? cells : Box{rows}));
    const Columns values =
        along.in_memory(const_cast<std::byte*>(workspace.load(*values_, cells)),
                        values_->description().key_format(), without_axis(cells, along.axis), rows.size());
    group::weigh_values(workspace.stream(), {values, weights, has_weight_for_each_cell}, box.back(),
                        reinterpret_cast<double*>(to));
  }

  ArrayPointer values_;
  ArrayPointer weights_;
};

}  // namespace

ArrayPointer open_weights(Session& session, const Input& weights, const InputArray& values) {
  InputArray given = InputArray::of_rows(session, weights, "weights");
  given.require_to_go_with(values);
  given.unpack();
  return std::make_unique<DecodedWeights>(session.context(), std::move(given.array), values.description());
}

void weigh(Session& session, InputArray& values, ArrayPointer weights) {
  values.array =
      std::make_unique<WeightedTerms>(session.context(), std::move(values.array), std::move(weights));
}

}  // namespace rankwise
