// A filter cannot tell rows apart that are copies, or lie in a tight cluster. A sample shows both. Copies are
// then passed over, and the queries of each cluster get a frame that is centred on it.
#include <optional>
#include <span>

#include "kernels/knn/copies.hpp"
#include "kernels/knn/regions.hpp"
#include "kernels/knn/tiles.hpp"
#include "kernels/runtime/tasks.hpp"

namespace rankwise::knn {
namespace {

constexpr int64_t compared_rows = 128;
constexpr int64_t least_rows_to_compare = 16 * compared_rows;
// A frame of its own costs about as much as measuring all rows for so many queries.
constexpr int64_t queries_per_frame = 4;

/// Above the diagonal the distance, and below it the largest gap.
struct CompareRows {
  Search sample;
  Matrix<double> distances;

  RANKWISE_PORTABLE void operator()(int64_t cell) const {
    Search own = sample;
    if (cell / compared_rows > cell % compared_rows) own.metric = Metric::chebyshev;
    distances.address()[cell] = own.measure(cell / compared_rows, cell % compared_rows).distance;
  }
};

/// The data of `search` are the anchors of the clusters. Queries near none get their number.
struct ChooseCluster {
  Search search;
  double reach;
  int64_t* clusters;

  RANKWISE_PORTABLE void operator()(int64_t query) const {
    Neighbour nearest{reach, search.data.rows};
    for (int64_t anchor = 0; anchor < search.data.rows; ++anchor)
      nearest = std::min(nearest, search.measure(query, anchor));
    clusters[query] = nearest.row;
  }
};

class RowSample {
 public:
  static constexpr int64_t bytes(int64_t width) {
    return 8 * compared_rows * (width + std::max(width, compared_rows));
  }

  RowSample(Device& device, const Search& search)
      : device_(device), rows_(device, type_of<double>, compared_rows, search.width()) {
    const Matrix<double> rows = rows_.block().as<double>();
    sample_points(device.stream(), search.data, search.largest, rows);
    const Buffer<double> distances(device, compared_rows * compared_rows);
    Search among = over(search, rows_);
    among.queries = {rows.address(), compared_rows, search.width()};
    for_each_task(device.stream(), compared_rows * compared_rows,
                  compared_rows * compared_rows * search.width(),
                  CompareRows{among, {distances.span().address(), compared_rows, compared_rows}});
    distances_ = device.stream().download(distances.span());
  }

  static Search over(Search search, const BlockBuffer& rows) {
    search.data = Points::of(rows.block());
    search.first_row = 0;
    return search;
  }

  bool has_copies() const {
    for (int64_t row = 0; row < compared_rows; ++row) {
      if (is_copy(row)) return true;
    }
    return false;
  }

  double usual_distance() const {
    std::vector<double> some;
    for (int64_t row = 0; row < compared_rows / 2; ++row) {
      if (const double apart = distance(row, row + compared_rows / 2); apart > 0) some.push_back(apart);
    }
    std::ranges::sort(some);
    return some.empty() ? 0 : some[some.size() / 2];
  }

  /// Each is an anchor, and then some different rows that are less than `reach` from it.
  std::vector<std::vector<int64_t>> clusters(double reach) const {
    std::vector<std::vector<int64_t>> all;
    std::vector<bool> is_taken(compared_rows);
    for (int64_t anchor = 0; anchor < compared_rows; ++anchor) {
      if (is_taken[anchor]) continue;
      std::vector members{anchor};
      for (int64_t row = anchor + 1; row < compared_rows; ++row) {
        if (!(distance(anchor, row) < reach)) continue;
        is_taken[row] = true;
        if (!is_copy(row)) members.push_back(row);
      }
      if (members.size() > 1) all.push_back(std::move(members));
    }
    return all;
  }

  BlockBuffer copy_of(const std::vector<int64_t>& rows) const {
    const Block& all = rows_.block();
    BlockBuffer some(device_, all.type(), std::ssize(rows), all.columns());
    for (int64_t place = 0; const int64_t row : rows) {
      device_.stream().copy(some.block().bytes().address() + place++ * all.row_bytes(),
                            all.bytes().address() + row * all.row_bytes(), all.row_bytes());
    }
    return some;
  }

 private:
  double distance(int64_t lower, int64_t higher) const { return distances_[lower * compared_rows + higher]; }
  bool is_copy(int64_t row) const {
    return std::ranges::count(std::span(distances_).subspan(row * compared_rows, row), 0.0) > 0;
  }

  Device& device_;
  BlockBuffer rows_;
  std::vector<double> distances_;
};

/// The queries of each cluster, and then all others.
std::vector<std::vector<int64_t>> sort_into_clusters(Device& device, const Search& search,
                                                     const RowSample& sample,
                                                     const std::vector<std::vector<int64_t>>& clusters,
                                                     double reach) {
  std::vector<int64_t> anchors(clusters.size());
  std::ranges::transform(clusters, anchors.begin(), [](const auto& members) { return members.front(); });
  const BlockBuffer rows = sample.copy_of(anchors);
  const Buffer<int64_t> chosen(device, search.count());
  for_each_task(device.stream(), search.count(), search.count() * std::ssize(anchors) * search.width(),
                ChooseCluster{RowSample::over(search, rows), reach, chosen.span().address()});
  std::vector<std::vector<int64_t>> queries(clusters.size() + 1);
  for (int64_t query = 0; const int64_t cluster : device.stream().download(chosen.span()))
    queries[cluster].push_back(query++);
  for (size_t cluster = 0; cluster < clusters.size(); ++cluster) {
    std::vector<int64_t>& own = queries[cluster];
    if (std::ssize(own) * (std::ssize(clusters[cluster]) - 1) >= queries_per_frame * compared_rows) continue;
    queries.back().insert(queries.back().end(), own.begin(), own.end());
    own.clear();
  }
  return queries;
}

}  // namespace

void search_by_filter(Device& device, const Search& search, int64_t workspace, FilterBody* filter) {
  const int64_t width = search.width();
  const FittedFrame usual(device, search);
  const int64_t for_sample = FittedFrame::bytes(width) + RowSample::bytes(width) + 8 * search.count();
  const int64_t spare = workspace - least_for_filter({search.metric, width, search.k()}) - for_sample;
  workspace -= FittedFrame::bytes(width);
  if (spare < 0 || search.data.rows < least_rows_to_compare)
    return filter(device, search, usual.frame(), workspace);

  const RowSample sample(device, search);
  workspace -= for_sample;
  Search thinned = search;
  Buffer<uint8_t> is_surplus;
  if (!search.gathering && spare >= search.data.rows && sample.has_copies()) {
    is_surplus = {device, search.data.rows};
    workspace -= search.data.rows;
    mark_surplus_rows(device, search.data, search.k(), is_surplus.span(), workspace);
    thinned.is_surplus = is_surplus.span().address();
  }

  // Inner products change as the centre moves.
  const double reach =
      search.metric == Metric::dot ? 0 : sample.usual_distance() * usual.frame().resolution();
  const auto clusters = sample.clusters(reach);
  if (reach == 0 || clusters.empty()) return filter(device, thinned, usual.frame(), workspace);
  const auto queries = sort_into_clusters(device, search, sample, clusters, 2 * reach);
  for (size_t cluster = 0; cluster < queries.size(); ++cluster) {
    if (queries[cluster].empty()) continue;
    const Buffer<int64_t> chosen(device, queries[cluster]);
    thinned.chosen = {chosen.span().address(), chosen.span().size()};
    std::optional<FittedFrame> own;
    if (cluster < clusters.size())
      own.emplace(device, RowSample::over(search, sample.copy_of(clusters[cluster])));
    filter(device, thinned, own ? own->frame() : usual.frame(), workspace);
  }
}

}  // namespace rankwise::knn
