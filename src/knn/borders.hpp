// Cuts space into a region for each rank, so that all have about as many points.
#pragma once

#include "kernels/knn/regions.hpp"
#include "src/core/base/context.hpp"

namespace rankwise::knn {

class Borders {
 public:
  /// Collective. Goes by a sample of each rank's `shard`.
  Borders(const JobContext& context, Points shard, double largest, Lifetime lifetime);

  /// What it takes of the device at the most.
  static int64_t bytes(int ranks, int64_t shard_rows, int64_t width);

  Regions regions() const { return {ranks_, borders_.span().address(), boxes_.span().address(), largest_}; }

 private:
  int ranks_;
  double largest_;
  Buffer<Border> borders_;
  Buffer<double> boxes_;
};

}  // namespace rankwise::knn
