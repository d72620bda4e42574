// The parts of some datasets that each rank has made, until ranks fetch the cells that they write.
#pragma once

#include "src/core/base/box.hpp"
#include "src/core/base/spill_log.hpp"
#include "src/io/sources/read_team.hpp"

namespace rankwise::io {

/// They wait in host memory, and past the team's limit in scratch files.
class HeldParts {
 public:
  explicit HeldParts(const ReadTeam& team)
      : team_(team), log_(std::max(team.kept_bytes, least_room), team.scratch) {}

  /// Datasets are counted in the order in which they are declared.
  void declare(Shape shape, int64_t element_bytes) { datasets_.push_back({std::move(shape), element_bytes}); }
  void add(size_t dataset, const Box& box, const std::byte* cells);

  /// Cells that follow one another in C order.
  struct Run {
    size_t dataset;
    Range cells;
  };

  /// Collective. The cells of each run that this rank wants. `wanted_by` is the same on all ranks.
  std::vector<std::vector<std::byte>> fetch(const std::function<std::vector<Run>(int rank)>& wanted_by) const;

 private:
  struct Part {
    Box box;
    const std::byte* cells;
    Range span;  ///< From its first cell to past its last, in the dataset's C order.
  };

  struct Dataset {
    Shape shape;
    int64_t element_bytes;
    std::vector<Part> parts = {};
  };

  /// A small result needs no scratch file.
  static constexpr int64_t least_room = 16 << 20;

  /// With each box of a run that one of this rank's parts has.
  void for_each_overlap(const Run& run, const std::function<void(const Part&, const Box&)>& use) const;
  /// Appends what this rank has of a run.
  void pack(const Run& run, int64_t index, std::vector<std::byte>& message) const;

  const ReadTeam& team_;
  std::vector<Dataset> datasets_;
  SpillLog log_;
};

}  // namespace rankwise::io
