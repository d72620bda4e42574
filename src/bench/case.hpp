// A seeded piece of work that `generate` writes out and `bench` times. Each job lists its own.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "comm/partition.hpp"
#include "kernels/primitives/random.hpp"
#include "src/core/context.hpp"
#include "src/io/sources/source.hpp"
#include "src/io/writing/output.hpp"

namespace rankwise {

/// The type holds any int64 and any float64.
using Figures = std::vector<long double>;

/// A case whose input lies in device memory as a file has it.
class Trial {
 public:
  Trial() = default;
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  virtual ~Trial() = default;

  /// Collective. All the work from there to the answer, by the code that the command runs.
  virtual void run() = 0;
  /// Those of this rank's part of the last answer that the check looks at.
  virtual Figures sample() const = 0;
  /// Collective. Whether they pass a check that shares no code with `run`.
  virtual bool accepts(const Figures& figures) const = 0;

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
  /// Above 1, a lone rank does what the first of so many would, without exchanges and so without an answer.
  int share_of = 1;

  int ranks(const World& world) const { return world.size() * share_of; }
  Range own(const World& world, int64_t count) const {
    return Partition(count, ranks(world)).share(world.rank());
  }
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

  std::function<double(int64_t size)> core_seconds;
  std::function<double(int64_t size)> input_bytes;
  /// Collective. For a dry run; refuses work that cannot fit.
  std::function<std::string(const JobContext&, int64_t size)> describe_plan;
  std::function<std::unique_ptr<Trial>(const JobContext&, CaseSettings)> prepare;
  std::function<void(const JobContext&, CaseSettings, io::Output&)> generate;
  bool takes_graph = false;
};

}  // namespace rankwise
