#include "src/group/composite.hpp"

#include "src/group/spilled_groups.hpp"

namespace rankwise::group {

void Composite::Digit::list_keys(const JobContext& context) {
  listed = count_keys(context, *column).keys;
  radix = std::max<size_t>(listed->size(), 1);
}

size_t Composite::Digit::columns() const {
  size_t count = leading ? 0 : 1;
  for (size_t index = 0; leading && index < leading->digits_.size(); ++index)
    count += leading->digits_[index].columns();
  return count;
}

size_t Composite::fitting(const std::vector<Digit>& digits) {
  uint128 codes = 1;
  size_t count = 0;
  while (count < digits.size() && (codes *= digits[count].radix) <= last_key<uint64_t>) ++count;
  return count;
}

std::unique_ptr<Composite> Composite::of(const JobContext& context, const std::vector<Array*>& columns,
                                         Array* filter) {
  std::vector<Digit> digits;
  for (Array* const column : columns) {
    Digit& digit = digits.emplace_back(Digit{column});
    if (!column->description().type.is_integer()) {
      digit.list_keys(context);
    } else if (const KeyExtent extent = find_extent(context, *column); extent.lowest <= extent.highest) {
      digit.lowest = extent.lowest;
      digit.radix = uint128{extent.highest - extent.lowest} + 1;
    }
  }
  for (size_t count = 0; (count = fitting(digits)) < digits.size();) {
    Digit& widest =
        *std::ranges::max_element(digits, {}, [](const Digit& each) { return each.listed ? 0 : each.radix; });
    if (!widest.listed) {
      widest.list_keys(context);
      continue;
    }
    if (count < 2)
      throw out_of_resources("{} has too many different keys to go with others",
                             digits[count].column->description().label);
    const auto end = digits.begin() + static_cast<int64_t>(count);
    std::unique_ptr<Composite> leading(
        new Composite(context, {std::move_iterator(digits.begin()), std::move_iterator(end)}));
    digits.erase(digits.begin() + 1, end);
    digits.front() = {.column = leading.get()};
    digits.front().leading = std::move(leading);
    digits.front().list_keys(context);
  }
  if (filter != nullptr) digits.push_back({filter});
  return std::unique_ptr<Composite>(new Composite(context, std::move(digits)));
}

Array::Description Composite::describe_codes(const std::vector<Digit>& digits) {
  uint128 codes = 1;
  for (const Digit& digit : digits) codes *= digit.radix;
  const bool is_narrow = codes < last_key<uint32_t>;
  const Description& first = digits.front().column->description();
  return {.label = "the keys",
          .name = "",
          .shape = first.shape,
          .type = is_narrow ? type_of<uint32_t> : type_of<uint64_t>,
          .marker = is_narrow ? last_key<uint32_t> : last_key<uint64_t>,
          .shards = first.shards,
          .is_confined = first.is_confined};
}

Composite::Composite(const JobContext& context, std::vector<Digit> digits)
    : ComputedArray(context, describe_codes(digits)), digits_(std::move(digits)) {}

Composite::Needs Composite::needs() const {
  Needs all{.allocations = 2 * std::ssize(digits_)};
  for (const Digit& digit : digits_) {
    all.bytes_per_cell += digit.column->description().type.bytes;
    if (digit.listed) all.lists_bytes += std::ssize(*digit.listed) * int64_t{sizeof(uint64_t)};
  }
  return all;
}

void Composite::compute(Workspace& workspace, const Box& box, std::byte* to) {
  const Block codes({to, volume(box) * description().type.bytes}, description().type, 1, volume(box));
  workspace.stream().zero(codes.bytes());
  for (const Digit& digit : digits_) {
    const KeyColumn keys{workspace.load(*digit.column, box), digit.column->description().key_format(),
                         volume(box)};
    append_digits(workspace.stream(), keys, digit.lowest, static_cast<uint64_t>(digit.radix),
                  digit.listed ? workspace.load(*digit.listed) : Span<const uint64_t>(), codes);
  }
}

void Composite::decode(size_t column, std::span<const uint64_t> codes, std::span<uint64_t> keys,
                       int threads) const {
  auto digit = digits_.begin();
  for (; column >= digit->columns(); ++digit) column -= digit->columns();
  uint64_t weight = 1;
  for (auto later = digit + 1; later != digits_.end(); ++later) weight *= static_cast<uint64_t>(later->radix);
  const auto radix = static_cast<uint64_t>(digit->radix);
#pragma omp parallel for num_threads(threads) if (codes.size() > 1 << 14)
  for (size_t index = 0; index < codes.size(); ++index) {
    const uint64_t place = codes[index] / weight % radix;
    keys[index] = digit->listed ? (*digit->listed)[place] : digit->lowest + place;
  }
  if (digit->leading) digit->leading->decode(column, keys, keys, threads);
}

}  // namespace rankwise::group
