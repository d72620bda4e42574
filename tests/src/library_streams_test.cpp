// Sources, sinks, plans and checkpoints of the caller's own.
#include <cstring>
#include <numeric>

#include "tests/src/library_support.hpp"

namespace rankwise::testing {
namespace {

using Bits = std::vector<char>;

Bits bits_of(const Tensor& tensor) {
  Bits bits;
  TypeSet<int32_t, int64_t, float, double>::visit(tensor.type(), [&]<class T>(T) {
    const std::vector<T> values = tensor.to_vector<T>();
    const auto* const first = reinterpret_cast<const char*>(values.data());
    bits.assign(first, first + values.size() * sizeof(T));
  });
  return bits;
}

/// Of a result that has a rank's own rows.
Bits joined_bits_of(const Tensor& tensor) { return world().all_gather_joined(bits_of(tensor)); }

class KeepingSink final : public Sink {
 public:
  explicit KeepingSink(bool needs_order) : needs_order_(needs_order) {}

  std::function<void()> on_call = [] {};

  void open(const std::vector<Dataset>& datasets) override {
    on_call();
    for (const Dataset& dataset : datasets) {
      const auto cells = static_cast<size_t>(volume(dataset.shape));
      kept_[dataset.name] = {dataset, Bits(cells * dataset.type.bytes), Bits(cells)};
    }
  }

  void write(const std::string& dataset, Indices start, Indices count, const void* values) override {
    on_call();
    Kept& kept = kept_.at(dataset);
    const Box box = box_at(start, count);
    const Box all = whole(kept.dataset.shape);
    const Bits ones(volume(box), 1);
    copy_overlap(reinterpret_cast<std::byte*>(kept.bits.data()), all, static_cast<const std::byte*>(values),
                 box, kept.dataset.type.bytes);
    copy_overlap(reinterpret_cast<std::byte*>(kept.is_written.data()), all,
                 reinterpret_cast<const std::byte*>(ones.data()), box, 1);
    if (dataset == "distances") round_.push_back(box.front());
  }

  void end_round() override {
    if (!needs_order_) return on_call();
    EXPECT_LE(round_.size(), 1);
    for (const Range rows : world().all_gather_joined(std::exchange(round_, {})))
      EXPECT_EQ(std::exchange(next_row_, rows.end), rows.begin);
    on_call();
  }

  bool needs_order() const override { return needs_order_; }

  /// Collective. Checks that each cell has come on just one rank.
  Bits bits(const std::string& dataset) const {
    const auto sum_over_ranks = [](const Bits& own) {
      Bits sum(own.size());
      for (const Bits& theirs : world().all_gather_lists(own))
        std::ranges::transform(sum, theirs, sum.begin(), std::plus<char>());
      return sum;
    };
    const Kept& kept = kept_.at(dataset);
    EXPECT_EQ(sum_over_ranks(kept.is_written), Bits(kept.is_written.size(), 1)) << dataset;
    return sum_over_ranks(kept.bits);
  }

 private:
  struct Kept {
    Dataset dataset;
    Bits bits;
    Bits is_written;
  };

  bool needs_order_;
  std::map<std::string, Kept> kept_;
  std::vector<Range> round_;
  int64_t next_row_ = 0;
};

/// A call, which without a sink returns the bits of each of its datasets.
using Job = std::function<std::map<std::string, Bits>(Sink*)>;

std::vector<Job> each_job(Context& context, const Input& values, const Input& keys, const Input& square) {
  using Found = std::map<std::string, Bits>;
  const auto paths = [&](PathMethod method) -> Job {
    return [&, method](Sink* sink) -> Found {
      const PathResult found = shortest_paths(
          context, square, {.method = method, .predecessors = true, .dtype = type_of<int32_t>}, sink);
      return {{"distances", joined_bits_of(found.distances)},
              {"predecessors", joined_bits_of(found.predecessors)},
              {"distance_sum", joined_bits_of(found.distance_sum)}};
    };
  };
  return {
      [&](Sink* sink) -> Found {
        const PercentileResult found = percentiles(context, values, {{5, 50}}, sink);
        return {{"percentiles", bits_of(found.percentiles)}, {"count", bits_of(found.count)}};
      },
      [&](Sink* sink) -> Found {
        const PercentileResult found = percentiles(context, values, {keys}, {{5, 50}}, sink);
        return {{"percentiles", bits_of(found.percentiles)}, {"key_0", bits_of(found.keys.at(0))}};
      },
      [&](Sink* sink) -> Found {
        const SortResult found = sort(context, values, {.indices = true}, sink);
        return {{"sorted", joined_bits_of(found.sorted)}, {"indices", joined_bits_of(found.indices)}};
      },
      [&](Sink* sink) -> Found {
        const GroupResult found = group_by(context, values, {keys, keys}, {{Statistic::argmax}}, sink);
        return {{"argmax", bits_of(found.stats.at(Statistic::argmax))}, {"key_1", bits_of(found.keys.at(1))}};
      },
      [&](Sink* sink) -> Found {
        const NeighborResult found = NeighborIndex(context, values, {.label = keys})
                                         .search_self({.k = 3, .probabilities = true}, sink);
        return {{"neighbors", joined_bits_of(found.neighbors)},
                {"prediction", joined_bits_of(found.prediction)},
                {"probabilities", joined_bits_of(found.probabilities)}};
      },
      [&](Sink* sink) -> Found {
        const PredictResult found =
            train_tree(context, values, keys, {.max_depth = 3}).predict(context, values, {true, true}, sink);
        return {{"prediction", joined_bits_of(found.prediction)},
                {"probabilities", joined_bits_of(found.probabilities)},
                {"nodes", joined_bits_of(found.nodes)}};
      },
      paths(PathMethod::dense),
      paths(PathMethod::sparse)};
}

TEST_P(LibraryOnRanks, ASinkGetsWhatTheTensorsHold) {
  for_each_way([&] {
    if (way_ == Way::backwards || way_ == Way::backwards_on_device) return;
    const Input values = give(Rows<float>::random(90, 4, 50));
    const Input keys = give(Rows<int>::random(90, 1, 5), true);
    const Input square = give_some(Rows<int>::random(70, 70, 4), {0, 70});
    for (const Job& job : each_job(library(), values, keys, square)) {
      const auto expected = job(nullptr);
      for (const bool needs_order : {false, true}) {
        KeepingSink sink(needs_order);
        for (const auto& [dataset, bits] : job(&sink)) {
          EXPECT_TRUE(bits.empty()) << dataset;
          EXPECT_FALSE(expected.at(dataset).empty()) << dataset;
          EXPECT_EQ(sink.bits(dataset), expected.at(dataset)) << dataset;
        }
      }
    }
  });
}

struct Full {};

TEST_P(LibraryOnRanks, ASinkThatThrowsAtAnyCallStopsAllRanks) {
  const bool is_last = world().rank() == world().size() - 1;
  const Input values = give(Rows<float>::random(30, 4, 50));
  const Input keys = give(Rows<int>::random(30, 1, 5), true);
  const Input square = give_some(Rows<int>::random(9, 9, 4), {0, 9});
  for (const Job& job : each_job(library(), values, keys, square)) {
    int failures = 0;
    for (bool has_failed = true; has_failed; failures += has_failed ? 1 : 0) {
      KeepingSink sink(failures % 2 == 0);
      sink.on_call = [&, left = failures]() mutable {
        if (is_last && left-- == 0) throw Full();
      };
      try {
        job(&sink);
        has_failed = false;
      } catch (const Full&) {
        EXPECT_TRUE(is_last);
      } catch (const InputError& error) {
        EXPECT_FALSE(is_last) << error.what();
      }
    }
    EXPECT_GT(failures, 0);
  }
}

TEST_P(LibraryOnRanks, APlanComesBeforeTheWork) {
  std::string plan;
  ContextOptions chosen = options();
  if (world().is_root()) {
    chosen.on_plan = [&](std::string_view text) {
      plan = text;
      throw Full();
    };
  }
  Context context(world().communicator(), chosen);
  KeepingSink sink(false);
  sink.on_call = [] { ADD_FAILURE() << "the work has started"; };
  const auto call = [&] { sort(context, give(Rows<int>::random(30, 4, 9)), {}, &sink); };
  if (world().is_root()) {
    EXPECT_THROW(call(), Full);
    EXPECT_TRUE(plan.starts_with("4 columns of 30 rows")) << plan;
  } else {
    EXPECT_THROW(call(), Cancelled);
  }
}

/// [2][4] of int16 along axis 1, from row 10, as halves from 100.
class PackedSource final : public Source {
 public:
  Layout layout() const override {
    return {.type = type_of<int16_t>,
            .shape = {2, 4},
            .missing = -1,
            .packing = Packing{0.5, 100},
            .row_axis = 1,
            .first_row = 10,
            .names = {"tide", [](int64_t column) { return column == 0 ? "north" : "south"; }}};
  }

  void read(Indices start, Indices count, void* to) override {
    constexpr std::array<int16_t, 8> cells{6, 2, 8, 4, 1, -1, 5, 3};
    copy_overlap(static_cast<std::byte*>(to), box_at(start, count), std::as_bytes(std::span(cells)).data(),
                 whole({2, 4}), sizeof(int16_t));
  }
};

TEST_P(LibraryOnRanks, ASourceSaysHowItIsToBeRead) {
  PackedSource source;
  EXPECT_EQ(percentiles(library(), source, {{50}}).percentiles.to_vector<double>(),
            (std::vector{102.5, 101.5}));
  RowSource<int> keys({4, 1, {7, 7, 9, 9}}, true);
  GroupResult groups = group_by(library(), source, {keys}, {{Statistic::argmax, Statistic::min}});
  EXPECT_EQ(groups.stats[Statistic::argmax].to_vector<int64_t>(), (std::vector<int64_t>{10, 10, 12, 12}));
  EXPECT_EQ(groups.stats[Statistic::min].to_vector<double>(), (std::vector{101.0, 100.5, 102.0, 101.5}));
  KeepingSink sink(false);
  sort(library(), source, {.indices = true}, &sink);
  const std::array<int64_t, 8> indices{11, 13, 10, 12, 10, 13, 12, 11};
  EXPECT_EQ(std::memcmp(sink.bits("indices").data(), indices.data(), sizeof indices), 0);
  try {
    percentiles(library(), source, {.percents = {50}, .nan = Nan::error});
    ADD_FAILURE();
  } catch (const InputError& error) {
    EXPECT_TRUE(std::string(error.what()).starts_with("tide: column south lacks 1 value, first in row 11"))
        << error.what();
  }
  EXPECT_THROW(NeighborIndex(library(), source), InputError);
}

/// Every rank has a copy, and they trade their writes at a commit. It stops after each step.
class SharedCheckpoint final : public Checkpoint {
 public:
  State state() const override { return state_; }
  void read(int64_t offset, std::span<std::byte> bytes) override {
    std::copy_n(&bytes_.at(offset + bytes.size() - 1) + 1 - bytes.size(), bytes.size(), bytes.begin());
  }
  void write(int64_t offset, std::span<const std::byte> rows, int64_t /*row_bytes*/) override {
    for (const std::byte byte : rows) written_.push_back({offset++, byte});
  }
  Due what_is_due(bool is_finished) override { return is_finished ? Due::nothing : Due::stop; }
  void start_anew() override {}
  void commit(const State& state) override {
    state_ = state;
    bytes_.resize(state.rows * state.row_bytes);
    for (const auto& [offset, byte] : world().all_gather_joined(std::exchange(written_, {})))
      bytes_.at(offset) = byte;
  }

 private:
  struct Written {
    int64_t offset;
    std::byte byte;
  };

  State state_;
  std::vector<std::byte> bytes_;
  std::vector<Written> written_;
};

TEST_P(LibraryOnRanks, ACallGoesOnFromItsCheckpoint) {
  Context& context = library(400'000);
  const NeighborIndex index(context, give(Rows<float>::random(900, 3, 500)));
  const Input square = give_some(Rows<int>::random(130, 130, 9), {0, 130});
  const auto paths = [&](PathMethod method, Checkpoint* checkpoint) {
    return shortest_paths(library(), square, {.method = method, .checkpoint = checkpoint}).distances;
  };
  for (const auto& job : std::vector<std::function<Tensor(Checkpoint*)>>{
           [&](Checkpoint* checkpoint) {
             return index.search_self({.k = 9, .checkpoint = checkpoint}).distances;
           },
           std::bind_front(paths, PathMethod::dense), std::bind_front(paths, PathMethod::sparse)}) {
    const Bits expected = joined_bits_of(job(nullptr));
    SharedCheckpoint checkpoint;
    int stops = 0;
    for (; stops < 100; ++stops) {
      try {
        EXPECT_EQ(joined_bits_of(job(&checkpoint)), expected);
        break;
      } catch (const Cancelled& stop) {
        EXPECT_NE(std::string(stop.what()).find("are saved in the checkpoint"), std::string::npos);
      }
    }
    EXPECT_TRUE(stops > 0 && stops < 100) << stops;
    EXPECT_THROW(index.search_self({.k = 2, .checkpoint = &checkpoint}), InputError);
  }
}

}  // namespace
}  // namespace rankwise::testing
