#include "src/tree/predict.hpp"

#include "kernels/runtime/buffer.hpp"
#include "kernels/tree/node.hpp"
#include "kernels/tree/scores.hpp"
#include "src/core/device_stager.hpp"
#include "src/core/slab_plan.hpp"

namespace rankwise::tree {
namespace {

constexpr int64_t ample_bytes_of_rows = int64_t{256} << 20;

}  // namespace

Predictor::Predictor(const JobContext& context, const Tree& model, Array& rows)
    : context_(context),
      model_(model),
      rows_(rows),
      tree_bytes_(model.size() * int64_t{sizeof(Node) + sizeof(double)} + model.columns()),
      row_bytes_(model.columns() * rows.description().type.bytes + int64_t{sizeof(int64_t)}) {
  const int64_t memory = context.device.memory_limit();
  if (tree_bytes_ + row_bytes_ > memory) {
    throw out_of_resources("the tree and one row need {} on a rank, which has {}",
                           readable_bytes(tree_bytes_ + row_bytes_), readable_bytes(memory)) |
        more_memory();
  }
  rows_at_once_ =
      std::max<int64_t>(1, std::min(std::min(memory - tree_bytes_, ample_bytes_of_rows) / row_bytes_,
                                    AxisLayout::of(rows.description()).most_rows(context.world)));
}

std::string Predictor::describe_plan() const {
  return fmt::format("a rank has up to {}, read {} at a time\na rank holds at most {}\n",
                     counted(ceil_div(rows_.description().shape[0], context_.world.size()), "row"),
                     rows_at_once_, readable_bytes(tree_bytes_ + rows_at_once_ * row_bytes_));
}

void Predictor::run(const std::function<void(Range, std::vector<int64_t>)>& take) const {
  Device& device = context_.device;
  const Array::Description& description = rows_.description();
  const Buffer<Node> nodes(device, model_.nodes);
  const Buffer<double> values(device, model_.values);
  const Buffer<uint8_t> are_categories(device, model_.are_categories);
  const TreeView view{nodes.span().address(),
                      model_.algorithm == Algorithm::id3 ? values.span().address() : nullptr,
                      are_categories.span().address()};
  const Buffer<int64_t> ends(device, rows_at_once_);

  DeviceStager stager(context_);
  DeviceWindow window(stager, rows_);
  Progress progress(context_.logger, "predicting");
  const Range own = AxisLayout::of(description).own_rows(context_.world);
  for (const Range rows : own.pieces(rows_at_once_)) {
    progress.update(rows.begin - own.begin, own.size());
    const Range places{0, rows.size()};
    const Bytes cells(window.show({rows, {0, model_.columns()}}),
                      rows.size() * model_.columns() * description.type.bytes);
    descend(context_.stream(), view, Points::of({cells, description.type, rows.size(), model_.columns()}),
            ends.slice(places));
    take(rows, context_.stream().download(ends.slice(places)));
  }
}

}  // namespace rankwise::tree
