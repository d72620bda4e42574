// Errors, callbacks and lifetimes in the library.
#include <cmath>

#include "tests/src/library_support.hpp"

namespace rankwise::testing {
namespace {

bool is_last_rank() { return world().rank() == world().size() - 1; }

/// Checks that `call` throws a `Kind` with these words, and that `context` then works.
template <class Kind>
void expect_error(Context& context, const std::string& words, const std::function<void()>& call,
                  const char* option = "") {
  try {
    call();
    ADD_FAILURE() << "no error with: " << words;
  } catch (const Kind& error) {
    EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
    EXPECT_EQ(std::string(error.what()).find("--"), std::string::npos) << error.what();
    EXPECT_EQ(error.option(), option) << error.what();
  }
  const std::vector<double> own{1.0 * context.rank()};
  EXPECT_EQ(percentiles(context, own, {{100}}).percentiles.to_vector<double>(),
            std::vector{context.size() - 1.0});
}

TEST_P(LibraryOnRanks, AFlawedViewOnOneRankIsAnErrorOnAll) {
  const std::vector<float> cells(12);
  const auto expect = [&](const std::string& words, const std::function<void(View&)>& spoil) {
    View view(cells.data(), {6, 2});
    if (is_last_rank()) spoil(view);
    expect_error<InputError>(library(), words, [&] { sort(library(), view); });
  };
  expect("is null", [](View& view) { view.data = nullptr; });
  expect("not aligned", [](View& view) { view.data = static_cast<const char*>(view.data) + 1; });
  expect("no array has the shape -6 x 2", [](View& view) { view.shape[0] = -6; });
  expect("no array has the shape", [](View& view) { view.shape = {int64_t{1} << 40, int64_t{1} << 40}; });
  expect("axes, not 0", [](View& view) { view.shape = {}; });
  expect("1 strides for 2 axes", [](View& view) { view.strides = {1}; });
  expect("`row_axes`", [](View& view) { view.row_axes = 3; });
  expect("cannot be float24", [](View& view) { view.type.bytes = 3; });
  expect("`missing` is 0", [](View& view) { view.missing = 0; });
  if (GetParam() != "cpu") expect("`location`", [](View& view) { view.location = Location::gpu; });
  if (world().size() == 1) return;
  expect("rank 0 has rows of float32 [2]", [](View& view) { view.shape = {4, 3}; });
  expect("has rows of int32", [](View& view) { view.type = type_of<int32_t>; });
  expect_error<InputError>(library(), "differ in what they ask",
                           [&] { sort(library(), cells, {.descending = is_last_rank()}); });
  expect_error<InputError>(library(), "differ in their graphs", [&] {
    shortest_paths(library(), Edges{9, std::vector{world().rank()}, std::vector{8}});
  });
  const std::vector<int> matrix(size_t{400} * 400, is_last_rank() ? 1 : 0);
  expect_error<InputError>(library(), "differ in their graphs", [&] {
    shortest_paths(library(), View(matrix.data(), {400, 400}));
  });
}

TEST_P(LibraryOnRanks, ErrorsNameTheCauseAndTheOption) {
  Context& context = library();
  const std::vector<int> numbers{0, 1, 2};
  const std::vector<double> gappy{0, is_last_rank() ? std::nan("") : 1, 2};
  const auto expect = [&](const char* words, const char* option, const std::function<void()>& call) {
    expect_error<InputError>(context, words, call, option);
  };
  expect("not 101", "percents", [&] { percentiles(context, numbers, {{101}}); });
  expect("no rank has a row", "", [&] { percentiles(context, std::vector<int>(), {{1}}); });
  expect("`nan = skip`", "nan", [&] { percentiles(context, gappy, {.percents = {1}, .nan = Nan::error}); });
  expect("each needs one", "", [&] { group_by(context, numbers, {std::vector{1}}); });
  expect("at least one key", "", [&] { percentiles(context, numbers, {}, {{1}}); });
  expect("does not fit int64", "", [&] {
    group_by(context, std::vector{INT64_MAX, INT64_MAX}, {std::vector{1, 1}}, {{Statistic::sum}});
  });
  expect("lower `k`", "k", [&] { NeighborIndex(context, numbers).search(numbers, {100}); });
  expect("is missing", "", [&] { NeighborIndex(context, numbers).search(gappy, {1}); });
  expect("is missing", "", [&] { NeighborIndex(context, gappy).search(numbers, {1}); });
  expect("3 coordinates", "", [&] {
    NeighborIndex(context, numbers).search(View(numbers.data(), {1, 3}), {1});
  });
  expect("is missing", "", [&] { NeighborIndex(context, numbers, {.target = gappy}); });
  expect("no labels", "probabilities",
         [&] { NeighborIndex(context, numbers).search_self({.probabilities = true}); });
  expect("2 is none", "classes", [&] { train_tree(context, numbers, numbers, {.classes = 2}); });
  expect("-1 is none", "classes", [&] {
    train_tree(context, numbers, std::vector<int8_t>{0, -1, 1}, {.classes = 300});
  });
  expect("does not fit uint16", "dtype", [&] {
    shortest_paths(context, Edges{3, numbers, std::vector{1, 2, 0}, std::vector{1, 1, 70'000}},
                   {.dtype = type_of<uint16_t>});
  });
  expect("classes are integers", "", [&] { train_tree(context, numbers, gappy); });
  expect("`min_samples_leaf`", "min_samples_leaf",
         [&] { train_tree(context, numbers, numbers, {.min_samples_leaf = 0}); });
  expect("1 is none", "categorical", [&] { train_tree(context, numbers, numbers, {.categorical = {1}}); });
  expect("edge 2", "", [&] { shortest_paths(context, Edges{2, numbers, numbers}); });
  expect("weight is missing", "", [&] { shortest_paths(context, Edges{3, numbers, numbers, gappy}); });
  expect("negative", "", [&] {
    shortest_paths(context, Edges{3, numbers, std::vector{1, 2, 0}, std::vector{1, 1, -3}});
  });
  expect("square", "", [&] { shortest_paths(context, numbers); });
  expect("3 is none", "sources", [&] {
    shortest_paths(context, Edges{3, numbers, numbers}, {.sources = {{3}}});
  });
  expect("holds int32, not float64", "", [&] { sort(context, numbers).sorted.to_vector<double>(); });

  const std::vector<double> many(100'000);
  expect_error<ResourceError>(
      library(400'000), "raise `memory`", [&] { sort(library(400'000), many); }, "memory");
}

struct Unlucky {};

class FailingSource final : public Source {
 public:
  Layout layout() const override { return {type_of<float>, {600, 60}}; }
  void read(Indices /*start*/, Indices count, void* to) override {
    if (is_last_rank()) throw Unlucky();
    std::fill_n(static_cast<float*>(to), count[0] * count[1], 1);
  }
};

TEST_P(LibraryOnRanks, ASourceThatThrowsStopsAllRanks) {
  FailingSource source;
  RowSource<int> labels(Rows<int>{600, 1}, true);
  Context& context = library();
  for (const auto& call : std::vector<std::function<void()>>{
           [&] { percentiles(context, source, {{50}}); }, [&] { sort(context, source); },
           [&] { group_by(context, source, {labels}); },
           [&] { NeighborIndex(context, source).search_self({1}); },
           [&] { train_tree(context, source, labels); }}) {
    const auto as_input_error = [&] {
      try {
        call();
      } catch (const Unlucky&) {
        EXPECT_TRUE(is_last_rank());
        throw InputError("reading has failed");
      }
    };
    expect_error<InputError>(context, "reading has failed", as_input_error);
  }
}

TEST_P(LibraryOnRanks, OneRankCancelsAnyJobAtAnyPoint) {
  int64_t until_cancelled = -1;
  ContextOptions chosen = options();
  if (is_last_rank()) chosen.should_cancel = [&] { return until_cancelled-- == 0; };
  Context context(world().communicator(), chosen);
  const auto rows = Rows<float>::random(60, 6, 9);
  const Input values = give(rows);
  const Input keys = give(Rows<int>::random(60, 1, 3), true);
  const auto square = give_some(Rows<int>::random(9, 9, 3), {0, 9});
  for (const auto& job : std::vector<std::function<Tensor()>>{
           [&] { return percentiles(context, values, {{50}}).percentiles; },
           [&] { return percentiles(context, values, {keys}, {{50}}).percentiles; },
           [&] { return group_by(context, values, {keys}, {{Statistic::mean}}).stats.at(Statistic::mean); },
           [&] { return NeighborIndex(context, values).search(values, {2}).distances; },
           [&] {
             return train_tree(context, values, keys, {.max_depth = 2})
                 .predict(context, values, {true})
                 .probabilities;
           },
           [&] { return shortest_paths(context, square, {.method = PathMethod::dense}).distances; },
           [&] { return shortest_paths(context, square, {.method = PathMethod::sparse}).distances; }}) {
    until_cancelled = -1;
    const std::vector<double> expected = job().to_vector<double>();
    int cancelled = 0;
    for (int64_t point = 0;; point += 1 + point / 8, ++cancelled) {
      until_cancelled = point;
      try {
        EXPECT_EQ(job().to_vector<double>(), expected);
        break;
      } catch (const Cancelled&) {
        continue;
      }
    }
    EXPECT_GT(cancelled, 1);
  }
}

TEST_P(LibraryOnRanks, CallbacksHearOfTheWorkAndMayThrow) {
  std::string heard;
  bool throws = false;
  ContextOptions chosen = options();
  chosen.on_notice = [&](std::string_view text) { heard += text; };
  chosen.on_progress = [&](std::string_view task, int64_t done, int64_t total) {
    heard += task;
    EXPECT_LE(done, total);
    if (throws && is_last_rank()) throw Unlucky();
  };
  Context context(world().communicator(), chosen);
  const std::vector<double> keys{1, std::nan("")};
  group_by(context, keys, {keys});
  EXPECT_NE(heard.find("without a key"), std::string::npos) << heard;
  EXPECT_NE(heard.find("grouping"), std::string::npos) << heard;
  throws = true;
  if (is_last_rank()) {
    EXPECT_THROW(group_by(context, keys, {keys}), Unlucky);
  } else {
    EXPECT_THROW(group_by(context, keys, {keys}), Cancelled);
  }
  throws = false;
  EXPECT_EQ(group_by(context, keys, {keys}).keys.front().to_vector<double>(), std::vector{1.0});
}

TEST_P(LibraryOnRanks, ResultsOutliveTheirContext) {
  if (GetParam() != "cpu") way_ = Way::dense_on_device;
  const Input values = give_some(Rows<int>{3, 1, {5, 3, 4}}, {0, 3}, true);
  std::optional<Context> context(std::in_place, options());
  const SortResult found = sort(*context, values);
  const NeighborIndex index(*context, values);
  const TreeModel model = train_tree(*context, values, values);
  context.reset();
  EXPECT_EQ(found.sorted.location(), location());
  EXPECT_EQ(found.sorted.to_vector<int>(), (std::vector{3, 4, 5}));
  EXPECT_THROW(index.search_self({1}), InputError);
  context.emplace(options());
  EXPECT_EQ(model.predict(*context, found.sorted.view()).prediction.to_vector<int64_t>(),
            (std::vector<int64_t>{3, 4, 5}));
}

TEST_P(LibraryOnRanks, AContextThatCannotBeMadeIsAnErrorOnAllRanks) {
  ContextOptions chosen = options();
  if (is_last_rank()) chosen.threads = 0;
  expect_error<InputError>(
      library(), "raise `threads`", [&] { const Context context(world().communicator(), chosen); },
      "threads");
}

}  // namespace
}  // namespace rankwise::testing
