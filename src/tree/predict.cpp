#include "src/tree/predict.hpp"

#include <cmath>

#include "src/core/device_stager.hpp"
#include "src/core/patch.hpp"
#include "src/core/slab_plan.hpp"

namespace rankwise::tree {

int64_t Predictor::bytes_of(const PackView& pack) const {
  const int64_t copied =
      pack.sizes.bytes() + (pack.outcome_starts != nullptr ? 8 * (pack.sizes.nodes + 1) : 0);
  return pack.sizes.trees * int64_t{sizeof(TreeView)} +
         (pack.location == location_of(context_.stream()) ? 0 : copied);
}

Predictor::Predictor(const JobContext& context, const TreeKind& kind, std::vector<PackView> packs,
                     Array& rows, const PredictOptions& options, const Electorate& electorate)
    : context_(context),
      kind_(kind),
      packs_(std::move(packs)),
      rows_(rows),
      wants_ends_(options.nodes),
      electorate_(electorate) {
  int64_t all = 0;
  int64_t largest = 0;
  for (const PackView& pack : packs_) {
    trees_ += pack.sizes.trees;
    all += bytes_of(pack);
    largest = std::max(largest, bytes_of(pack));
  }
  sums_of_a_row_ = kind.is_regression() ? 1 : options.probabilities || trees_ > 1 ? kind.classes : 0;
  const int64_t row_bytes = kind.columns() * rows.description().type.bytes + 8 * sums_of_a_row_ +
                            (wants_ends_ ? 20 : 12) + (electorate.out_of_bag ? ceil_div(trees_, 8) : 0);
  const int64_t fixed = kind.columns() + (electorate.out_of_bag ? 4 * trees_ : 0);
  const int64_t memory = context.device.memory_left() - fixed;
  if (largest + row_bytes > memory) {
    const int64_t limit = context.device.memory_limit();
    throw out_of_resources("{} tree and one row need {} on a rank, which has {}",
                           trees_ > 1 ? "the largest" : "the",
                           readable_bytes(limit - memory + largest + row_bytes), readable_bytes(limit)) |
        more_memory();
  }
  const int64_t room = std::max(largest, std::min({all, memory / 4 * 3, memory - row_bytes}));
  for (int64_t index = 0, held = 0; index < std::ssize(packs_); ++index) {
    held += bytes_of(packs_[index]);
    if (index == 0 || held > room) {
      stages_.push_back({index, index});
      held = bytes_of(packs_[index]);
    }
    ++stages_.back().end;
  }
  // Many rows repay bringing a tree into the cache, or onto the device.
  const int64_t ample = stages_.size() > 1 ? memory : int64_t{trees_ > 1 ? 256 : 32} << 20;
  rows_at_once_ = std::max<int64_t>(1, std::min(std::min(memory - room, ample) / row_bytes,
                                                AxisLayout::of(rows.description()).most_rows(context.world)));
  bytes_ = fixed + room + rows_at_once_ * row_bytes;
}

double Predictor::core_seconds(int64_t rows, const std::vector<PackView>& packs) {
  double steps = 0;
  for (const PackView& pack : packs) {
    const auto trees = static_cast<double>(pack.sizes.trees);
    steps += trees * (2 + std::log2(static_cast<double>(pack.sizes.nodes) / trees));
  }
  return 6e-9 * steps * static_cast<double>(rows);
}

std::string Predictor::describe_plan() const {
  return fmt::format("a rank has up to {}, read {} at a time\na rank holds at most {}\n",
                     counted(ceil_div(rows_.description().shape[0], context_.world.size()), "row"),
                     rows_at_once_, readable_bytes(bytes_));
}

Predictor::Stage Predictor::load(Range some_packs) const {
  const auto phase = context_.during(context_.device.is_gpu() ? Phase::transfer : Phase::compute);
  const int64_t cache_bytes = context_.device.is_gpu() ? 16 << 20 : 1 << 19;
  const std::span packs = std::span(packs_).subspan(some_packs.begin, some_packs.size());
  int64_t bytes = 0;
  for (const PackView& pack : packs) bytes += bytes_of(pack) - pack.sizes.trees * int64_t{sizeof(TreeView)};
  Stage stage{{context_.device, bytes}, {}, {}};
  std::byte* next = stage.copies.span().address();
  std::vector<TreeView> trees;
  int64_t cached = 0;
  for (const PackView& pack : packs) {
    const auto on_device = [&]<class T>(const T* items, int64_t count) -> const T* {
      if (count == 0 || items == nullptr) return nullptr;
      if (pack.location == location_of(context_.stream())) return items;
      context_.stream().copy(next, items, count * int64_t{sizeof(T)});
      return reinterpret_cast<const T*>(std::exchange(next, next + count * sizeof(T)));
    };
    TreeView tree{on_device(pack.nodes, pack.sizes.nodes), on_device(pack.outcomes, pack.sizes.outcomes), 0,
                  on_device(pack.values, pack.sizes.values),
                  on_device(pack.outcome_starts, pack.sizes.nodes + 1)};
    for (; tree.root < pack.sizes.trees; ++tree.root) {
      cached += pack.sizes.bytes() / pack.sizes.trees;
      if (trees.empty() || cached > cache_bytes) {
        stage.groups.push_back({std::ssize(trees), std::ssize(trees)});
        cached = pack.sizes.bytes() / pack.sizes.trees;
      }
      trees.push_back(tree);
      ++stage.groups.back().end;
    }
  }
  stage.trees = {context_.device, trees};
  return stage;
}

void Predictor::run(const std::function<void(Range, const Votes&)>& take) const {
  Device& device = context_.device;
  Stream& stream = context_.stream();
  const Array::Description& description = rows_.description();
  const int64_t words = electorate_.out_of_bag ? ceil_div(rows_at_once_, 32) : 0;
  const Buffer<uint8_t> are_categories(device, kind_.are_categories);
  const Buffer<double> sums(device, rows_at_once_ * sums_of_a_row_);
  const Buffer<uint32_t> voters(device, rows_at_once_);
  const Buffer<int64_t> winners(device, rows_at_once_);
  const Buffer<int64_t> ends(device, wants_ends_ ? rows_at_once_ : 0);
  const Buffer<uint32_t> drawn(device, trees_ * words);
  Stage stage;

  DeviceStager stager(context_);
  DeviceWindow window(stager, rows_);
  Progress progress(context_.logger, "predicting");
  const Range own = AxisLayout::of(description).own_rows(context_.world);
  for (const Range rows : own.pieces(rows_at_once_)) {
    const Bytes cells(window.show({rows, {0, kind_.columns()}}),
                      rows.size() * kind_.columns() * description.type.bytes);
    const Votes votes{Points::of({cells, description.type, rows.size(), kind_.columns()}),
                      are_categories.span().address(),
                      kind_.classes,
                      sums_of_a_row_ > 0 ? sums.span().address() : nullptr,
                      voters.span().address(),
                      winners.span().address(),
                      wants_ends_ ? ends.span().address() : nullptr};
    stream.zero(sums.span().as<std::byte>());
    stream.zero(voters.span().as<std::byte>());
    if (const auto& bags = electorate_.out_of_bag)
      mark_drawn_rows(stream, bags->first, bags->second, rows, {drawn.span().address(), trees_, words});
    int64_t done = 0;
    for (const Range some_packs : stages_) {
      if (stages_.size() > 1 || stage.groups.empty()) {
        stage = {};
        stage = load(some_packs);
      }
      for (const Range group : stage.groups) {
        progress.update(rows.begin - own.begin + rows.size() * done / trees_, own.size());
        context_.world.refuse_if_cancelled();
        add_votes(stream, stage.trees.slice(group),
                  {rows.begin, electorate_.fold, electorate_.folds,
                   words > 0 ? drawn.span().address() + done * words : nullptr, words},
                  votes);
        done += group.size();
      }
    }
    count_votes(stream, votes);
    take(rows, votes);
  }
}

}  // namespace rankwise::tree
