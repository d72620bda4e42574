// How a search for neighbours is cut up to fit a rank's memory.
#pragma once

#include "kernels/knn/search.hpp"
#include "src/core/base/context.hpp"
#include "src/knn/space.hpp"

namespace rankwise::knn {

struct Problem {
  Metric metric = Metric::squares;
  Reading reading = Reading::as_it_is;
  int64_t k = 0;  ///< 1 in a search by radius.
  int64_t width = 0;
  Range rows;  ///< Of the data, as its file counts them.
  ElementType data_type;
  int64_t queries = 0;
  ElementType query_type;
  bool is_self_join = false;
  /// The rows that each rank has at hand, if those are nearly even shares.
  std::vector<Range> shards = {};
  int64_t first_query = 0;  ///< Among all that were given.
  /// What a row and a query take on the device beside their coordinates, if those are made there.
  int64_t stored_row_bytes = 0;
  int64_t stored_query_bytes = 0;
  bool has_trees = false;  ///< From an earlier search.

  /// Without `queries`, each row of the data is one. Refuses more neighbours than there are rows.
  static Problem of(const Array::Description& data, const Array::Description* queries, const Space& space,
                    const SearchOptions& options);

  /// Counted from the first of `rows`.
  Range shard(int rank, int ranks) const;
  int64_t longest_shard(int ranks) const;

  /// For a rank that takes all queries through its own shard.
  Problem of_one_shard(int ranks) const;

  int64_t row_bytes() const { return width * data_type.bytes + stored_row_bytes; }
  int64_t query_bytes() const { return width * query_type.bytes + stored_query_bytes; }
  /// In a self-join, the row of the first query.
  int64_t first_own_row() const { return rows.begin + first_query; }
  /// A row finds itself too, and is dropped at the end.
  int64_t list_length() const { return k + (is_self_join ? 1 : 0); }
  SearchShape shape() const { return {metric, width, list_length(), rows.size()}; }
  /// About how long one CPU core needs: for all queries, or for a batch of so many.
  double core_seconds() const;
  double core_seconds(Method method, int64_t batch) const;
};

/// The same on all ranks.
struct Plan {
  Method method;
  int64_t shard_rows;  ///< Of the largest shard.
  int64_t rows_at_once;
  int64_t queries_at_once;
  int64_t workspace;
  int64_t bytes;
  /// Whether a query's owner searches first, and tells the other ranks how near a row must be.
  bool shares_limits = false;
  /// Whether each rank builds its trees once, over a region of space.
  bool keeps_trees = false;
  int64_t most_guests = 0;  ///< The queries that a region then takes at once.

  /// Whether a batch neither reads the shard again nor builds a tree.
  bool has_cheap_batches() const {
    return rows_at_once == shard_rows && (method != Method::tree || keeps_trees);
  }
  int64_t most_visits() const { return most_guests / 2; }

  /// Refuses a problem that cannot fit `memory`, of which some is `set_aside` for the caller.
  static Plan make(const Problem& problem, int ranks, int64_t memory, int64_t set_aside);

  /// Collective. A run can stop only between batches, so they are cut to about `step_seconds`, unless most of
  /// the time would then go into what each batch repeats: reading the shard if it does not stay in memory,
  /// and preparing it.
  int64_t queries_in_a_step(const JobContext& context, const Problem& problem, double step_seconds) const;

  std::string describe() const;
};

}  // namespace rankwise::knn
