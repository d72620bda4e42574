#include "kernels/knn/pool.hpp"

#include "kernels/knn/heap.hpp"

namespace rankwise::knn::cpu {
namespace {

/// From the back, so that it needs no room. `found` is sorted, as `list` is.
void merge_into(std::span<Neighbour> list, std::span<const Neighbour> found) {
  auto of_list = list.end();
  auto of_found = found.begin();
  while (of_found != found.end() && of_list != list.begin() && *of_found < of_list[-1]) ++of_found, --of_list;
  for (auto place = list.end(); of_found != found.begin();)
    *--place = of_list != list.begin() && of_found[-1] < of_list[-1] ? *--of_list : *--of_found;
}

}  // namespace

void Pool::admit(int64_t position, float score) {
  const double span = rows_.margins(position).span;
  held_.push_back({score, static_cast<int32_t>(position), span < HUGE_VAL ? score + span : span});
  const int64_t most = capacity(search_.k());
  if (std::ssize(held_) < most) return;
  thin();
  if (std::ssize(held_) > most * 3 / 4) measure();
}

void Pool::close() {
  thin();
  measure();
}

void Pool::thin() {
  const int64_t k = search_.k();
  if (k == 0 || std::ssize(held_) < k) return;
  std::ranges::nth_element(held_, held_.begin() + (k - 1), {}, &Held::upper);
  const double upper = held_[k - 1].upper;
  // The last term allows for the rounding of these sums.
  limit_ =
      std::min(limit_, float_above(upper + margins_.span + (std::fabs(upper) + margins_.span) * 0x1p-50));
  std::erase_if(held_, [&](const Held& row) { return row.score > limit_; });
}

void Pool::measure() {
  std::vector<Neighbour> found(held_.size());
  for (size_t index = 0; index < held_.size(); ++index) found[index].row = shuffle_(held_[index].position);
  for (size_t index = 0; index < held_.size(); ++index) {
    prefetch(search_.data, found[std::min(index + 2, held_.size() - 1)].row);
    found[index] = search_.measure(query_, found[index].row);
    if (!margins_.hold(held_[index].score, rows_.margins(held_[index].position).span, found[index].distance))
      search_.errors->bound.note(found[index].row);
  }
  held_.clear();
  if (search_.gathering) {
    Gatherer gatherer(search_, query_);
    for (const Neighbour& each : found) gatherer.offer(each);
    return gatherer.close();
  }
  const std::span list(search_.list(query_), search_.k());
  std::erase_if(found, [&](const Neighbour& each) { return !(each < list.back()); });
  std::sort(found.begin(), found.end());
  merge_into(list, found);
  limit_ = std::min(limit_, margins_.limit(list.back().distance));
}

}  // namespace rankwise::knn::cpu
