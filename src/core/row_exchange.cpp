#include "src/core/row_exchange.hpp"

#include <numeric>

namespace rankwise {
namespace {

std::vector<Bytes> bytes_of(const Block& block, const std::vector<Range>& parts) {
  std::vector<Bytes> bytes(parts.size());
  std::ranges::transform(parts, bytes.begin(), [&](Range rows) { return block.slice(rows).bytes(); });
  return bytes;
}

}  // namespace

std::vector<Range> ranges_of_sizes(const std::vector<int64_t>& sizes) {
  std::vector<Range> ranges(sizes.size());
  for (size_t index = 0; index < sizes.size(); ++index)
    ranges[index] = Range{0, sizes[index]}.shifted(index == 0 ? 0 : ranges[index - 1].end);
  return ranges;
}

RowExchange RowExchange::planned(World& world, std::vector<Range> sent) {
  std::vector<int64_t> sizes(sent.size());
  std::ranges::transform(sent, sizes.begin(), &Range::size);
  std::vector<int64_t> arriving;
  std::vector<int64_t> loads(sent.size());
  int64_t most = 0;
  for (const std::vector<int64_t>& of_sender : world.all_gather_lists(sizes)) {
    arriving.push_back(of_sender[world.rank()]);
    std::ranges::transform(loads, of_sender, loads.begin(), std::plus());
    most = std::max(most, std::reduce(of_sender.begin(), of_sender.end()));
  }
  return {std::move(sent), ranges_of_sizes(arriving), std::max(most, std::ranges::max(loads))};
}

void RowExchange::run(const JobContext& context, const Block& from, const Block& to) const {
  context.transport.all_to_all(context.stream(), bytes_of(from, sent), bytes_of(to, received));
}

void RowExchange::run_beside(const JobContext& context, const Block& from, const Block& to,
                             const std::function<void()>& work) const {
  Stream& urgent = context.device.urgent_stream();
  urgent.wait_for(context.stream());
  work();
  context.world.agree();
  context.transport.all_to_all(urgent, bytes_of(from, sent), bytes_of(to, received));
  context.stream().wait_for(urgent);
}

}  // namespace rankwise
