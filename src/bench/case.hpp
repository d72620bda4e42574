// A seeded piece of work that `generate` writes out and `bench` times. Each job lists its own.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "comm/partition.hpp"
#include "kernels/primitives/random.hpp"
#include "rankwise/rankwise.hpp"
#include "src/core/base/session.hpp"
#include "src/io/sources/source.hpp"
#include "src/io/writing/output.hpp"

namespace rankwise {

/// The type holds any int64 and any float64.
using Figures = std::vector<long double>;

/// A case whose input lies in device memory.
class Trial {
 public:
  Trial() = default;
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  virtual ~Trial() = default;

  /// Collective. One call of the library.
  virtual void run() = 0;
  /// Those of this rank's part of the last answer that the check looks at.
  virtual Figures sample() const = 0;
  /// Collective. Whether they pass a check that shares no code with `run`.
  virtual bool accepts(const Figures& figures) const = 0;

  /// Of a model that has scored itself on rows that it has not seen.
  virtual std::optional<double> accuracy() const { return std::nullopt; }

  bool is_right() const { return accepts(sample()); }
};

struct CaseSettings {
  int64_t size = 0;
  uint64_t seed = 0;
  Flavour flavour = Flavour::normal;  ///< Of a case whose input is floats.
  KeyPattern key_pattern = KeyPattern::random;
  bool all_statistics = false;
  std::optional<int64_t> queries = {};  ///< Another number than the case's own.
  const io::Source* graph = nullptr;    ///< In place of a generated one.
};

/// What the cases make their inputs with, and check their answers with.
inline JobContext machine_of(Context& context) { return Session::of(context)->context(); }

inline Range own_share(const JobContext& machine, int64_t count) {
  return Partition(count, machine.world.size()).share(machine.world.rank());
}

/// Rows of a case's input in device memory, which count against the limit.
class DeviceRows {
 public:
  /// Collective. Without `columns` there is one axis.
  DeviceRows(const JobContext& machine, ElementType type, int64_t rows, std::optional<int64_t> columns = {});

  const Block& block() const { return block_; }
  View view() const { return view_; }

 private:
  Allocation memory_;
  Block block_;
  View view_;
};

/// Some elements of a result that lies on the device.
template <class T>
std::vector<T> download(const JobContext& machine, const Tensor& tensor, Range cells) {
  if (tensor.type() != type_of<T> || cells.end > tensor.size()) return {};
  return machine.stream().download(Span(static_cast<T*>(tensor.data()) + cells.begin, cells.size()));
}

/// For a plan, which needs only the shape.
class BlankSource final : public Source {
 public:
  BlankSource(ElementType type, Shape shape) : layout_{type, std::move(shape)} {}

  Layout layout() const override { return layout_; }
  void read(Indices start, Indices count, void* to) override {
    std::fill_n(static_cast<std::byte*>(to), volume(box_at(start, count)) * layout_.type.bytes, std::byte{});
  }

 private:
  Layout layout_;
};

/// Collective. Fills a dataset with what `draw(box, cells)` leaves in device memory. A box is a run of the
/// dataset, and is cut from no row of up to `whole_row` cells.
void write_drawn(const JobContext& context, io::Hdf5Writer& writer, const io::LargeDataset& dataset,
                 const std::function<void(const Box&, Block)>& draw, int64_t whole_row = 1);

struct Case {
  std::string name;
  std::string description;
  int64_t default_size = 0;
  int64_t largest_size = 0;

  std::function<double(int64_t size)> core_seconds;  ///< Roughly.
  std::function<double(int64_t size)> input_bytes;
  /// Collective. For a dry run, which ends at its plan: the call of the case, without its input.
  std::function<void(Context&, CaseSettings)> plan;
  std::function<std::unique_ptr<Trial>(Context&, CaseSettings)> prepare;
  std::function<void(const JobContext&, CaseSettings, io::Output&)> generate;
  bool takes_graph = false;
};

}  // namespace rankwise
