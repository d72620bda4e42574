#include "kernels/knn/search.hpp"

#include "build_info.hpp"
#include "kernels/knn/methods.hpp"
#include "kernels/knn/tiles.hpp"

namespace rankwise::knn {
namespace {

// Up to these numbers of queries, a scan for each costs less than preparing the rows.
constexpr int64_t few_for_filter = 4;
constexpr int64_t few_for_narrow_filter = 32;
constexpr int64_t few_for_tree = 256;
// A list of more than one row in so many is found sooner by sorting all.
constexpr int64_t rows_per_place = 8;

}  // namespace

bool suits(Method method, SearchShape shape) {
  switch (method) {
    case Method::scan: return shape.k <= longest_scan_list;
    case Method::tree:
      return shape.k <= longest_list && shape.width <= widest_tree && shape.metric != Metric::cosine &&
             shape.metric != Metric::dot;
    case Method::filter: return shape.k <= longest_list && shape.width <= widest_filter;
    default: return true;
  }
}

int64_t least_workspace(Method method, SearchShape shape) {
  switch (method) {
    case Method::scan: return shape.k * int64_t{sizeof(Neighbour)};
    case Method::tree: return int64_t{512} << 10;
    case Method::filter: return least_for_filter(shape);
    default: return least_for_sorting(shape.k);
  }
}

int64_t workspace_for_long_lists(SearchShape shape, int64_t queries) {
  // A warp tends each query, and these fill a GPU.
  const int64_t warps = round_up(std::min<int64_t>(queries, 4096), query_granule);
  return suits(Method::filter, shape)
             ? std::min(2 * warps * bytes_per_coded_query({shape}, longest_segment), int64_t{4} << 30)
             : 0;
}

Method choose_method(SearchShape shape, int64_t queries, int64_t workspace) {
  const auto can = [&](Method method) {
    return suits(method, shape) && least_workspace(method, shape) <= workspace;
  };
  const Method plain = suits(Method::scan, shape) ? Method::scan : Method::sort;
  const int64_t few = plain == Method::sort || shape.width > widest_tree ? few_for_filter
                      : suits(Method::tree, shape)                       ? few_for_tree
                                                                         : few_for_narrow_filter;
  if (queries <= few || (shape.k > longest_shared_list && shape.k > shape.rows / rows_per_place))
    return plain;
  return can(Method::tree) ? Method::tree : can(Method::filter) ? Method::filter : plain;
}

void run_search(Device& device, Method method, const Search& search, int64_t workspace) {
  if (search.data.rows == 0 || search.queries.rows() == 0) return;
  if (workspace < least_workspace(method, {search.metric, search.width(), search.k()}))
    throw Fault("internal error: a search has less workspace than it needs");
  if (method == Method::tree) return search_by_tree(device, search, workspace);
  if (method != Method::filter && search.gathering) return gather_by_scan(device.stream(), search);
  if (method == Method::sort) return search_by_sorting(device, search, workspace);
  std::pair bodies(&cpu::scan, &cpu::filter);
  if constexpr (built_with_cuda) {
    if (device.is_gpu()) bodies = {gpu::scan, gpu::filter};
  }
  method == Method::scan ? bodies.first(device, search, workspace)
                         : search_by_filter(device, search, workspace, bodies.second);
}

}  // namespace rankwise::knn
