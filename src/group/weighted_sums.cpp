#include "src/group/weighted_sums.hpp"

namespace rankwise::group {

BoxSink dividing_pairs(const BoxSink& sink) {
  return {[write = sink.from_host](size_t dataset, const Box& pairs, const std::byte* values) {
    if (pairs.back().size() != 2) throw Fault("internal error: a sum is parted from its weight");
    const Box box(pairs.begin(), pairs.end() - 1);
    const auto write_each = [&]<class T>(size_t place, const T* given, auto result_of) {
      std::vector<T> results(volume(box));
      for (size_t cell = 0; cell < results.size(); ++cell)
        results[cell] = result_of(given[2 * cell], given[2 * cell + 1]);
      write(place, box, reinterpret_cast<const std::byte*>(results.data()));
    };
    const auto first = [](auto of_products, auto /*of_weights*/) { return of_products; };
    if (dataset == 0) return write_each(0, reinterpret_cast<const int64_t*>(values), first);
    write_each(1, reinterpret_cast<const double*>(values), first);
    write_each(2, reinterpret_cast<const double*>(values), [](double sum, double weight) {
      return std::isnan(sum / weight) ? std::numeric_limits<double>::quiet_NaN() : sum / weight;
    });
  }};
}

}  // namespace rankwise::group
