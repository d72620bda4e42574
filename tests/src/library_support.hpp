// Arrays that tests hand to the library, in each of the ways that it takes them.
#pragma once

#include <map>
#include <random>

#include "comm/partition.hpp"
#include "rankwise/rankwise.hpp"
#include "src/core/patch.hpp"
#include "tests/support/machines.hpp"

namespace rankwise::testing {

/// The rows of all ranks.
template <class T>
struct Rows {
  int64_t count = 0;
  int64_t width = 1;
  std::vector<T> cells = std::vector<T>(count * width);

  static Rows random(int64_t count, int64_t width, int different, int seed = 0) {
    std::mt19937 random(seed + count);
    Rows rows{count, width};
    for (T& cell : rows.cells) cell = static_cast<T>(random() % different);
    return rows;
  }

  T at(int64_t row, int64_t column) const { return cells[row * width + column]; }
  std::vector<T> slice(Range rows) const {
    return {cells.begin() + rows.begin * width, cells.begin() + rows.end * width};
  }
};

template <class T>
class RowSource final : public Source {
 public:
  RowSource(Rows<T> rows, bool is_column) : rows_(std::move(rows)), is_column_(is_column) {}

  Layout layout() const override {
    return {type_of<T>, is_column_ ? Shape{rows_.count} : Shape{rows_.count, rows_.width}};
  }

  void read(Indices start, Indices count, void* to) override {
    auto* next = static_cast<T*>(to);
    for (int64_t row = start[0]; row < start[0] + count[0]; ++row)
      next = std::copy_n(&rows_.cells[row * rows_.width + (is_column_ ? 0 : start[1])],
                         is_column_ ? 1 : count[1], next);
  }

 private:
  Rows<T> rows_;
  bool is_column_;
};

enum class Way { dense, backwards, dense_on_device, backwards_on_device, source };

class LibraryOnRanks : public MachineTest {
 protected:
  void SetUp() override {
    MachineTest::SetUp();
    if (!IsSkipped()) context();  // which makes this rank's GPU the current one
  }

  static void TearDownTestSuite() { contexts.clear(); }

  static ContextOptions options(std::optional<int64_t> memory = {}) {
    return {.device = GetParam() == "cpu" ? DeviceChoice::cpu : DeviceChoice::gpu,
            .comm = GetParam() == "gpu_nccl" ? CommChoice::nccl : CommChoice::mpi,
            .memory = memory};
  }

  /// Each is started once, since starting NCCL is slow.
  static Context& library(std::optional<int64_t> memory = {}) {
    return contexts.try_emplace({GetParam(), memory}, world().communicator(), options(memory)).first->second;
  }

  /// Calls `test` for each way, which `give` and `own` then follow.
  void for_each_way(const std::function<void()>& test) {
    using enum Way;
    for (const Way way : {dense, backwards, dense_on_device, backwards_on_device, source}) {
      way_ = way;
      SCOPED_TRACE(fmt::format("way {}", static_cast<int>(way)));
      if (GetParam() != "cpu" || (way != dense_on_device && way != backwards_on_device)) test();
    }
  }

  Location location() const {
    return way_ == Way::dense_on_device || way_ == Way::backwards_on_device ? Location::gpu : Location::host;
  }

  /// Views are uneven, and the first of several ranks has no row.
  Range own(int64_t rows) const {
    const int64_t rank = world().rank();
    const int64_t last = world().size() - 1;
    if (way_ == Way::source || last == 0) return Partition(rows, world().size()).share(world().rank());
    const auto end_of = [&](int64_t each) { return each < 0 ? 0 : rows * each * each / (last * last); };
    return {end_of(rank - 1), end_of(rank)};
  }

  template <class T>
  Input give(const Rows<T>& rows, bool is_column = false) {
    return give_some(rows, own(rows.count), is_column);
  }

  template <class T>
  Input give_some(const Rows<T>& rows, Range some, bool is_column = false) {
    if (way_ == Way::source) return *sources_.emplace_back(std::make_unique<RowSource<T>>(rows, is_column));
    std::vector<T> cells = rows.slice(some);
    const bool is_backwards = way_ == Way::backwards || way_ == Way::backwards_on_device;
    // By columns, from the last row up, and with a gap after each cell.
    if (is_backwards) cells.assign(2 * cells.size(), T{77});
    for (int64_t cell = 0; is_backwards && cell < some.size() * rows.width; ++cell)
      cells[2 * cell] = rows.at(some.end - 1 - cell % some.size(), cell / some.size());
    View view(place(cells) + (is_backwards && !some.empty() ? 2 * (some.size() - 1) : 0),
              {some.size(), rows.width}, location());
    if (is_backwards) view.strides = {-2, 2 * some.size()};
    if (is_column) view.shape.pop_back();
    if (is_column && is_backwards) view.strides.pop_back();
    return view;
  }

  /// A copy at `location()`, until the test ends.
  template <class T>
  const T* place(const std::vector<T>& cells) {
    const int64_t bytes = std::ssize(cells) * int64_t{sizeof(T)};
    std::byte* const address =
        memory_.emplace_back(allocate_owned(context().stream(), bytes, location())).get();
    context().stream().copy(address, cells.data(), bytes);
    context().stream().synchronize();
    return reinterpret_cast<const T*>(address);
  }

  Way way_ = Way::dense;

 private:
  static inline std::map<std::pair<std::string, std::optional<int64_t>>, Context> contexts;
  std::vector<std::unique_ptr<Source>> sources_;
  std::vector<Allocation> memory_;
};

}  // namespace rankwise::testing
