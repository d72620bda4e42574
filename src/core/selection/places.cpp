// Columns that are short enough go straight to `select`. For the others, a sample suggests splitters, a pass
// counts the keys between them and keeps those near the wanted places, and the search goes on among these.
// Only the counts decide an answer; a poor sample costs further passes. Ranks share samples and counts.
#include "src/core/selection/places.hpp"

#include <numeric>

#include "kernels/percentile/passes.hpp"
#include "kernels/primitives/transpose.hpp"
#include "kernels/runtime/buffer.hpp"
#include "src/core/selection/splitting.hpp"

namespace rankwise::percentile {
namespace {

constexpr int64_t fewest_samples = 2048;
constexpr int64_t most_samples = 1 << 17;
constexpr int64_t rows_per_sample = 32;
// Every rank gets the whole sample, which is kept to this part of one rank's rows.
constexpr int64_t rows_per_shared_sample = 256;
// Every rank gets so few keys, and searches them sooner than all would agree on each further step.
constexpr int64_t most_gathered_bytes = 256 << 10;
constexpr int64_t most_gathered_bytes_on_gpus = 32 << 20;
constexpr int64_t least_allowance = int64_t{8} << 20;
// Keeping more than this part of the keys on the strength of a sample costs more than a second pass.
constexpr double most_kept_on_a_guess = 0.2;

struct Budget {
  int64_t bytes = 0;
  int64_t samples = most_samples;
  int64_t gathered_rows = 0;  ///< The most that all ranks may send to each other.
};

struct Found {
  std::vector<uint64_t> keys;  ///< [column][target].
  std::vector<int64_t> valid;
};

/// Columns that are interleaved are first copied apart, some at a time, where that reads faster.
void select_in_memory(const JobContext& context, const Columns& columns, const Targets& targets,
                      const Selection& found, int64_t allowance) {
  constexpr int64_t fewest_columns_per_thread = 64;
  constexpr int64_t cached_bytes_per_thread = 256 << 10;
  Stream& stream = context.stream();
  const ElementType key = columns.format.key_type();
  const int64_t column_bytes = std::max<int64_t>(columns.rows, 1) * key.bytes;
  int64_t most = allowance / column_bytes;
  if (!stream.on_gpu()) {
    most = std::min(
        most, stream.threads() * std::max(fewest_columns_per_thread, cached_bytes_per_thread / column_bytes));
  }
  if (most < 1 || columns.inner == 1 || reads_interleaved(stream, columns, targets.count))
    return select(stream, columns, targets, 0, found);

  const int64_t each = ceil_div(columns.count(), ceil_div(columns.count(), most));
  const BlockBuffer keys(context.device, key, each, columns.rows);
  const KeyFormat format = columns.format.of_keys(columns.format.can_be_missing());
  for (const Range piece : Range{0, columns.count()}.pieces(each)) {
    const Block part = keys.block().slice({0, piece.size()});
    gather_keys(stream, columns, piece.begin, part);
    select(stream, Columns::along_rows(part, format), targets, piece.begin, found.slice(piece));
  }
}

Found select_to_host(const JobContext& context, const Columns& columns, const HostTargets& wanted,
                     int64_t allowance) {
  const Buffer<double> numbers(context.device, wanted.numbers);
  const int64_t keys = columns.count() * wanted.count;
  const Buffer<uint64_t> both(context.device, keys + columns.count());
  select_in_memory(context, columns, wanted.with_numbers_at(numbers.span().address()),
                   {{both.span().address(), columns.count(), wanted.count},
                    both.slice({keys, both.span().size()}).as<int64_t>()},
                   allowance);
  Found found{context.stream().download(both.span()), {}};
  found.valid.assign(found.keys.begin() + keys, found.keys.end());
  found.keys.resize(keys);
  return found;
}

bool is_shared(const JobContext& context, const LocalColumns& share) {
  return share.is_spread && context.world.size() > 1;
}

bool is_short(const JobContext& context, const LocalColumns& share) {
  return !is_shared(context, share) && share.batches.size() == 1 && share.rows() <= longest_column;
}

/// Of the ranks that share some columns.
struct SharedRows {
  std::vector<int64_t> rows;
  int64_t least_bytes;

  SharedRows(const JobContext& context, const LocalColumns& share, int64_t own_rows, int64_t bytes)
      : least_bytes(bytes) {
    const std::array own{own_rows, bytes};
    for (const auto& each : is_shared(context, share) ? context.world.all_gather(own) : std::vector(1, own)) {
      rows.push_back(each[0]);
      least_bytes = std::min(least_bytes, each[1]);
    }
  }

  int64_t total() const { return std::reduce(rows.begin(), rows.end()); }
};

/// One level of the search. With a shared share, every step is collective and every choice is the same.
class Search {
 public:
  /// `quantiles` says roughly where each pair lies: for all columns, or for each in turn.
  Search(const JobContext& context, const LocalColumns& share, const HostTargets& wanted,
         std::vector<double> quantiles, Budget budget, std::vector<int64_t> rows_of_rank)
      : context_(context),
        share_(share),
        wanted_(wanted),
        quantiles_(std::move(quantiles)),
        key_(share.format.key_type()),
        budget_(budget),
        rows_of_rank_(std::move(rows_of_rank)),
        rows_(std::accumulate(rows_of_rank_.begin(), rows_of_rank_.end(), int64_t{0})),
        found_{std::vector<uint64_t>(share.columns * wanted.count), std::vector<int64_t>(share.columns)},
        is_known_(found_.keys.size()) {}

  Found run() {
    const int64_t affordable = std::min(budget_.samples, keys_per_column(budget_.bytes / 2));
    if (rows_ <= std::max(affordable, fewest_samples)) return select_in_sample(1, wanted_);
    const int64_t small_bytes = context_.device.is_gpu() ? most_gathered_bytes_on_gpus : most_gathered_bytes;
    if (rows_ <= budget_.gathered_rows && rows_ <= keys_per_column(std::min(budget_.bytes / 4, small_bytes)))
      return finish_alone();

    auto [splitting, capacity] = first_splitting(
        ceil_div(rows_, std::max(std::min(affordable, rows_ / rows_per_sample), fewest_samples)));
    for (;;) {
      Kept kept{{context_.device, key_, share_.columns, capacity}, {context_.device, share_.columns}};
      const Outcome outcome = count(splitting, kept);
      if (outcome.is_complete) return found_;
      if (outcome.all_are_kept) {
        const auto left = keys_of_ranks(outcome.most_to_keep, capacity, kept.keys.block().bytes().size());
        if (left) return finish_among(kept, outcome, *left);
      }
      const bool fits = keys_of_ranks(outcome.most_open, most_kept(), 0).has_value();
      const uint64_t last = share_.format.highest_key();
      splitting = fits ? Splitting::keeping(outcome.open, last, context_.stream().threads())
                       : Splitting::dividing(outcome.open, last);
      capacity = fits ? outcome.most_open : 0;
    }
  }

 private:
  struct Kept {
    BlockBuffer keys;
    Buffer<int64_t> lengths;
  };

  /// What a pass leaves to find.
  struct Outcome {
    Intervals open;
    int64_t most_open = 0;     ///< The most keys that this rank has in the open intervals of a column.
    int64_t most_to_keep = 0;  ///< The same in the bins that were kept.
    bool is_complete = true;
    bool all_are_kept = true;
    std::vector<double> places;  ///< Among the kept keys; -1 for those that are known.
    std::vector<double> quantiles;
  };

  int64_t keys_per_column(int64_t bytes) const { return bytes / (share_.columns * key_.bytes); }
  /// Leaves some room for the next level.
  int64_t most_kept() const { return keys_per_column(budget_.bytes / 4 * 3); }

  /// None unless every rank has room for its `keys` of a column, and they are few enough to be progress.
  std::optional<SharedRows> keys_of_ranks(int64_t keys, int64_t room, int64_t bytes_taken) const {
    SharedRows all(context_, share_, keys <= room ? keys : rows_, budget_.bytes - bytes_taken);
    return all.total() <= rows_ / 4 * 3 ? std::optional(std::move(all)) : std::nullopt;
  }

  /// With a stride of 1 the sample is the columns themselves.
  BlockBuffer gather_sample(int64_t stride) const {
    std::vector<Range> parts;
    for (const int64_t rows : rows_of_rank_)
      parts.push_back(Range{0, rows / stride}.shifted(parts.empty() ? 0 : parts.back().end));
    BlockBuffer buffer(context_.device, key_, parts.back().end, share_.columns);
    const Block& sample = buffer.block();
    const Block own = sample.slice(parts[parts.size() > 1 ? context_.world.rank() : 0]);
    for (const Range batch : share_.batches) {
      const Range rows = batch.shifted(-share_.batches.front().begin);
      const Range taken{rows.begin / stride, rows.end / stride};
      if (!taken.empty())
        take_sample(context_.stream(), share_.load(batch), rows.size() / taken.size(), own.slice(taken));
    }
    if (parts.size() > 1) {
      for (Range& part : parts) part = {part.begin * sample.row_bytes(), part.end * sample.row_bytes()};
      context_.world.agree();
      context_.transport.all_gather(context_.stream(), sample.bytes(), parts);
    }
    return buffer;
  }

  Columns columns_of(const Block& sample) const {
    return {sample.bytes().address(), share_.format.of_keys(share_.format.can_be_missing()), 1, sample.rows(),
            share_.columns};
  }

  Found select_in_sample(int64_t stride, const HostTargets& wanted) const {
    const BlockBuffer sample = gather_sample(stride);
    return select_to_host(context_, columns_of(sample.block()), wanted,
                          budget_.bytes - sample.block().bytes().size());
  }

  Found finish_alone() const {
    if (rows_ <= longest_column) return select_in_sample(1, wanted_);
    const BlockBuffer keys = gather_sample(1);
    const LocalColumns all = LocalColumns::in_memory(columns_of(keys.block()), false);
    return Search(context_, all, wanted_, quantiles_, {budget_.bytes - keys.block().bytes().size()}, {rows_})
        .run();
  }

  /// Brackets that nearly always hold the places, with the room that their keys need, if that is little.
  /// Otherwise splitters all over the range, after which a second pass knows what to keep.
  std::pair<Splitting, int64_t> first_splitting(int64_t stride) const {
    const int64_t pairs = wanted_.count / 2;
    const uint64_t last = share_.format.highest_key();
    const double samples = static_cast<double>(rows_) / static_cast<double>(stride);
    double bracketed = 0;
    for (int64_t first = 0; first < std::ssize(quantiles_); first += pairs) {
      double sum = 0;
      for (int64_t pair = 0; pair < pairs; ++pair)
        sum += 2 * Targets::bracket_reach(quantiles_[first + pair], samples);
      bracketed = std::max(bracketed, sum + Targets::bracket_deviations * std::sqrt(sum));
    }
    const int64_t expected = static_cast<int64_t>(bracketed) * stride;

    if (bracketed <= most_kept_on_a_guess * samples && expected <= most_kept() * std::ssize(rows_of_rank_)) {
      const int64_t per_column = std::ssize(quantiles_) > pairs ? pairs : 0;
      const Found ends =
          select_in_sample(stride, {Targets::Kind::brackets, wanted_.count, quantiles_, per_column});
      Intervals brackets(share_.columns, pairs);
      const uint64_t* end = ends.keys.data();
      for (int64_t column = 0; column < share_.columns; ++column) {
        for (int64_t pair = 0; pair < pairs; ++pair) brackets.add(column, {*end++, *end++});
      }
      return {Splitting::keeping(brackets, last, context_.stream().threads()),
              std::min({expected, most_kept(), share_.rows()})};
    }

    const int64_t size = Bins::most_splitters / (pairs > most_pairs / 4 ? 1 : 2);
    HostTargets even{Targets::Kind::quantiles, size - 1, {}};
    for (int64_t index = 1; index < size; ++index)
      even.numbers.push_back(static_cast<double>(index) / static_cast<double>(size));
    return {Splitting::at(select_in_sample(stride, even).keys, size, last), 0};
  }

  Outcome count(const Splitting& splitting, const Kept& kept) {
    Stream& stream = context_.stream();
    const int64_t columns = share_.columns;
    const int64_t slots = Bins::slots_for(splitting.size);
    const Buffer<uint64_t> splitters(context_.device, splitting.splitters);
    const Buffer<uint8_t> keep(context_.device, splitting.keep);
    const Buffer<int64_t> counts(context_.device, columns * slots);
    stream.zero(counts.span().as<std::byte>());
    stream.zero(kept.lengths.span().as<std::byte>());
    const Bins bins{{splitters.span().address(), columns, splitting.size},
                    {keep.span().address(), columns, splitting.size},
                    {counts.span().address(), columns, slots},
                    splitting.has_many_ties};
    for (const Range batch : share_.batches)
      classify(stream, share_.load(batch), bins, {kept.keys.block(), kept.lengths.span()});

    const std::vector<int64_t> own = stream.download(counts.span());
    if (!is_shared(context_, share_)) return study(splitting, own, own);
    context_.world.agree();
    context_.transport.all_reduce(stream, counts.span(), Reduction::sum);
    return study(splitting, stream.download(counts.span()), own);
  }

  /// Notes the keys that the counts give away.
  Outcome study(const Splitting& splitting, const std::vector<int64_t>& counts,
                const std::vector<int64_t>& own) {
    const Targets targets = wanted_.with_numbers_at(wanted_.numbers.data());
    Outcome outcome{.open = Intervals(share_.columns, targets.count),
                    .places = std::vector<double>(found_.keys.size(), -1),
                    .quantiles = std::vector<double>(found_.keys.size() / 2)};
    Tally tally;
    int64_t most_open = 0;
    int64_t most_to_keep = 0;
    int64_t unknown = 0;
    int64_t not_kept = 0;
#pragma omp parallel for num_threads(context_.stream().threads()) firstprivate(tally) reduction(max : most_open, most_to_keep) reduction(+ : unknown, not_kept) if (share_.columns >= columns_for_threads)
    for (int64_t column = 0; column < share_.columns; ++column) {
      tally.read(splitting, counts, column);
      const int64_t valid = found_.valid[column] = tally.valid();
      int64_t open_keys = 0;
      for (int64_t target = 0; target < targets.count; ++target) {
        const int64_t index = column * targets.count + target;
        const int64_t place = targets.place(column, target, valid);
        if (is_known_[index] != 0 || place < 0) continue;
        const Tally::Location location = tally.locate(place);
        is_known_[index] = location.is_known ? 1 : 0;
        found_.keys[index] = location.around.high;
        if (location.is_known) continue;

        ++unknown;
        not_kept += location.among_kept < 0 ? 1 : 0;
        outcome.places[index] = static_cast<double>(location.among_kept);
        outcome.quantiles[index / 2] =
            outcome.places[index] / static_cast<double>(std::max<int64_t>(tally.kept(), 1));
        if (std::ranges::count(outcome.open[column], location.around) > 0) continue;
        outcome.open.add(column, location.around);
        open_keys += own[column * Bins::slots_for(splitting.size) + location.slot];
      }
      most_open = std::max(most_open, open_keys);
      most_to_keep = std::max(most_to_keep, splitting.keys_to_keep(own, column));
    }
    outcome.most_open = most_open;
    outcome.most_to_keep = most_to_keep;
    outcome.is_complete = unknown == 0;
    outcome.all_are_kept = not_kept == 0;
    return outcome;
  }

  Found finish_among(const Kept& kept, const Outcome& outcome, const SharedRows& left) {
    // No kept key is the last key, so that can stand for the rows past the end of a column.
    Columns columns = Columns::along_rows(kept.keys.block(), share_.format.of_keys(true));
    columns.rows = outcome.most_to_keep;
    columns.lengths = kept.lengths.span();
    const LocalColumns share = LocalColumns::in_memory(columns, share_.is_spread);
    const HostTargets wanted{Targets::Kind::places, wanted_.count, outcome.places, wanted_.count};
    const Found rest = is_short(context_, share)
                           ? select_to_host(context_, columns, wanted, 0)
                           : Search(context_, share, wanted, outcome.quantiles,
                                    {left.least_bytes, budget_.samples, budget_.gathered_rows}, left.rows)
                                 .run();
    for (size_t index = 0; index < rest.keys.size(); ++index) {
      if (outcome.places[index] >= 0) found_.keys[index] = rest.keys[index];
    }
    return found_;
  }

  const JobContext& context_;
  const LocalColumns& share_;
  const HostTargets& wanted_;
  std::vector<double> quantiles_;
  ElementType key_;
  Budget budget_;
  std::vector<int64_t> rows_of_rank_;
  int64_t rows_;  ///< No column has more.
  Found found_;
  std::vector<uint8_t> is_known_;
};

}  // namespace

void find_places(const JobContext& context, const LocalColumns& share, const HostTargets& wanted,
                 const Targets& targets, const Selection& found) {
  const int64_t quarter = share.rows() * share.columns * share.format.type.bytes / 4;
  const bool selects_at_once = is_short(context, share);
  const int64_t tables = selects_at_once ? 0 : share.columns * search_bytes_per_column;
  const int64_t answers = 2 * share.columns * (wanted.count + 1) * int64_t{sizeof(uint64_t)};
  Budget budget{
      std::min(std::max(quarter - tables - answers, least_allowance), context.device.memory_left() - tables)};
  if (selects_at_once)
    return select_in_memory(context, share.load(share.batches.front()), targets, found, budget.bytes);

  const SharedRows all(context, share, share.rows(), budget.bytes);
  const int64_t rows = all.total();
  budget.bytes = all.least_bytes;
  if (is_shared(context, share)) {
    budget.samples = std::min(most_samples, std::ranges::max(all.rows) / rows_per_shared_sample);
    budget.gathered_rows = rows / rows_per_shared_sample;
  }
  std::vector<double> quantiles = wanted.numbers;
  if (wanted.kind == Targets::Kind::places) {
    quantiles.resize(wanted.numbers.size() / 2);
    for (size_t pair = 0; pair < quantiles.size(); ++pair)
      quantiles[pair] = wanted.numbers[2 * pair] / static_cast<double>(rows);
  }
  const Found result = Search(context, share, wanted, quantiles, budget, all.rows).run();
  context.stream().upload(Span(found.keys.address(), std::ssize(result.keys)), result.keys.data());
  context.stream().upload(found.valid, result.valid.data());
}

std::vector<uint64_t> keys_at_places(const JobContext& context, const Block& keys,
                                     const std::vector<int64_t>& places) {
  const LocalColumns share =
      LocalColumns::in_memory(Columns::along_rows(keys, KeyFormat::of(keys.type())), true);
  std::vector<uint64_t> result;
  for (const Range some : Range{0, std::ssize(places)}.pieces(most_pairs)) {
    HostTargets wanted{Targets::Kind::places, 2 * some.size(), {}};
    for (int64_t index = some.begin; index < some.end; ++index)
      wanted.numbers.insert(wanted.numbers.end(), 2, static_cast<double>(places[index]));
    const Buffer<double> numbers(context.device, wanted.numbers);
    const Buffer<uint64_t> found(context.device, wanted.count);
    const Buffer<int64_t> valid(context.device, 1);
    find_places(context, share, wanted, wanted.with_numbers_at(numbers.span().address()),
                {{found.span().address(), 1, wanted.count}, valid.span()});
    const std::vector<uint64_t> pairs = context.stream().download(found.span());
    for (int64_t index = 0; index < some.size(); ++index) result.push_back(pairs[2 * index]);
  }
  return result;
}

std::vector<Range> equals_in(const JobContext& context, const Block& sorted,
                             const std::vector<uint64_t>& keys) {
  const Buffer<Range> equals(context.device, std::ssize(keys));
  find_equals(context.stream(), sorted, Buffer<uint64_t>(context.device, keys).span(), equals.span());
  return context.stream().download(equals.span());
}

}  // namespace rankwise::percentile
