#include "src/cli/site_checks.hpp"

#include <filesystem>

#include "kernels/runtime/buffer.hpp"
#include "src/core/base/host.hpp"
#include "src/io/datasets/dataset.hpp"
#include "src/io/writing/hdf5_writer.hpp"

namespace rankwise::cli {
namespace {

using KnownNumbers = std::vector<int64_t>;

/// Enough to show bandwidth rather than latency. Two lists of this length fit the device.
int64_t numbers_in_a_check(const JobContext& context) {
  constexpr int64_t ample = 1 << 22;
  const int ranks = context.world.size();
  return std::max<int64_t>(1, std::min(ample, context.device.memory_limit() / 32) / ranks) * ranks;
}

/// No two ranks have the same number in any place.
KnownNumbers numbers_of_rank(int64_t rank, Range places) {
  KnownNumbers numbers;
  for (int64_t place = places.begin; place < places.end; ++place) numbers.push_back((rank << 32) + place);
  return numbers;
}

SiteCheck timed_check(World& world, std::string name, int64_t numbers, const std::function<void()>& work) {
  world.agree();
  const Stopwatch watch;
  work();
  return {std::move(name), numbers * int64_t{sizeof(int64_t)},
          std::ranges::max(world.all_gather(watch.seconds()))};
}

void require_numbers(World& world, const KnownNumbers& found, const KnownNumbers& expected,
                     const std::string& what) {
  if (found != expected)
    throw out_of_resources("rank {} on {} got wrong numbers from {}", world.rank(), host_name(), what);
  world.agree();
}

}  // namespace

std::vector<SiteCheck> check_collectives(const JobContext& context) {
  World& world = context.world;
  Stream& stream = context.stream();
  const int64_t ranks = world.size();
  const Range all{0, numbers_in_a_check(context)};
  const KnownNumbers own = numbers_of_rank(world.rank(), all);
  const Buffer<int64_t> data(context.device, all.size());
  const Buffer<int64_t> received(context.device, all.size());

  std::vector<SiteCheck> checks;
  const auto check = [&](const char* name, Span<int64_t> result, const KnownNumbers& expected,
                         const std::function<void()>& collective) {
    SiteCheck last;
    for (int round = 0; round < 2; ++round) {  // The first connects the ranks.
      stream.upload(data.span(), own.data());
      last = timed_check(world, name, all.size(), collective);
      require_numbers(world, stream.download(result), expected,
                      fmt::format("{} over {}", name, context.transport.name()));
    }
    checks.push_back(last);
  };

  check("broadcast", data.span(), numbers_of_rank(ranks - 1, all), [&] {
    context.transport.start_broadcast(stream, data.span().as<std::byte>(), world.size() - 1);
    context.transport.await();
  });

  KnownNumbers sums;
  for (int64_t place = 0; place < all.end; ++place)
    sums.push_back(((ranks * (ranks - 1) / 2) << 32) + ranks * place);
  check("all-reduce", data.span(), sums,
        [&] { context.transport.all_reduce(stream, data.span(), Reduction::sum); });

  const std::vector<Range> shares = all.pieces(all.size() / ranks);
  std::vector<Bytes> sends;
  std::vector<Bytes> receives;
  KnownNumbers dealt;
  for (int peer = 0; peer < ranks; ++peer) {
    sends.push_back(data.slice(shares[peer]).as<std::byte>());
    receives.push_back(received.slice(shares[peer]).as<std::byte>());
    std::ranges::copy(numbers_of_rank(peer, shares[world.rank()]), std::back_inserter(dealt));
  }
  check("all-to-all", received.span(), dealt, [&] { context.transport.all_to_all(stream, sends, receives); });
  return checks;
}

std::vector<SiteCheck> check_file_system(const JobContext& context, const std::string& folder) {
  World& world = context.world;
  // An odd length puts the rows of two ranks on one page, which a file system must cope with.
  const Range all{0, numbers_in_a_check(context) | 1};
  const auto row_of = [&](int64_t rank) { return Box{{rank, rank + 1}, all}; };
  const io::PendingFile file(world, std::filesystem::path(folder) / "doctor.h5");
  if (world.is_root()) file.require_space(static_cast<double>(world.size() * all.size()) * sizeof(int64_t));

  const KnownNumbers own = numbers_of_rank(world.rank(), all);
  const SiteCheck writing = timed_check(world, "write", all.size(), [&] {
    const io::LargeDataset rows{"numbers", {{"rank", world.size()}, {"place", all.size()}}, type_of<int64_t>};
    io::Hdf5Writer writer(world, file, {{}, {rows}}, "rankwise doctor");
    writer.write(rows.name, row_of(world.rank()), rows.type, reinterpret_cast<const std::byte*>(own.data()));
    writer.close();
  });

  const int other = world.size() - 1 - world.rank();  // On another host, if there is one.
  KnownNumbers found;
  const SiteCheck reading = timed_check(world, "read", all.size(), [&] {
    const ArrayPointer array = io::DatasetFile::open(file.path())->choose_one({"numbers"})->numbers();
    found = read_values<int64_t>(*array, row_of(other), context.stream().threads());
  });
  require_numbers(world, found, numbers_of_rank(other, all),
                  "a file that the ranks wrote together in " + folder);
  return {writing, reading};
}

}  // namespace rankwise::cli
