#include "kernels/climate/exceed.hpp"

#include "kernels/climate/pools.hpp"
#include "kernels/primitives/atomics.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::climate {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();
constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

// A GPU cannot take the address of a constant, as std::min would.
constexpr double lesser(double a, double b) { return b < a ? b : a; }
constexpr double greater(double a, double b) { return b > a ? b : a; }
constexpr bool is_value(double number) { return number <= endless; }

template <class Storage>
struct ColumnValues {
  const Judging& judging;
  int64_t column;
  const Storage* top = judging.values.top_of<Storage>(column);

  /// NaN for one that is missing, and for a negative row.
  __attribute__((always_inline)) RANKWISE_PORTABLE double at(int64_t row) const {
    if (row < 0) return no_value;
    const KeyFormat& format = judging.values.format;
    const Storage bits = top[row * judging.values.inner];
    if (format.hole_size == 1 && format.is_missing(format.key(bits))) return no_value;
    return judging.packing.unpack(format.number(bits));
  }
};

/// The values around a pool's percentile, in order.
struct Band {
  const Judging& judging;
  int64_t cell;
  int64_t valid = judging.bootstrap.bands.valid[cell];
  int64_t first = judging.bootstrap.targets.place(0, 0, valid);
  int64_t end = first + judging.bootstrap.targets.count;

  RANKWISE_PORTABLE double at(int64_t place) const {
    if (place < 0 || place >= valid) return place < 0 ? -endless : endless;
    return judging.packing.unpack(
        judging.values.format.value(judging.bootstrap.bands.keys(cell, place - first)));
  }
};

struct FindBounds {
  Judging judging;

  RANKWISE_PORTABLE void operator()(int64_t day, int64_t column) const {
    const Stretch from = Stretch::of(day, judging.thresholds.rows());
    const Band a{judging, from.pool * judging.values.count() + column};
    const Band b{judging, from.next() * judging.values.count() + column};
    judging.lowest(day, column) = lesser(a.at(a.first), b.at(b.first));
    judging.highest(day, column) = greater(a.at(a.end - 1), b.at(b.end - 1));
  }
};

/// Against thresholds from `lowest` to `highest`.
constexpr Marks verdict(double value, double lowest, double highest, bool is_below, Marks trials) {
  const bool passes = is_below ? value < lowest : value > highest;
  const bool may_pass = is_below ? value < highest : value > lowest;
  return (passes ? trials : 0) | (may_pass != passes ? is_undecided : 0);
}

constexpr Marks trials_of(Day day, Range years) {
  const int64_t own = day.replaced < 0 ? 0 : day.replaced;
  return ((Marks{1} << years.size()) - 1) & ~(years.contains(own) ? Marks{1} << (own - years.begin) : 0);
}

template <class Storage>
struct JudgeValue {
  Judging judging;
  Range years;
  Matrix<Marks> marks;

  RANKWISE_PORTABLE void operator()(int64_t index, int64_t column) const {
    const Day day = judging.days[index];
    const double value = ColumnValues<Storage>{judging, column}.at(day.row);
    const double threshold = judging.thresholds(day.of_year, column);
    const double lowest = day.replaced < 0 ? threshold : judging.lowest(day.of_year, column);
    const double highest = day.replaced < 0 ? threshold : judging.highest(day.of_year, column);
    marks(index, column) = verdict(value, lowest, highest, judging.is_below, trials_of(day, years)) |
                           (is_value(value) && is_value(threshold) ? has_threshold : 0);
  }
};

/// A pool's band without the values of one year, of which there are at most `room`.
template <class Storage, int room>
class OtherYears {
 public:
  RANKWISE_PORTABLE OtherYears(const Judging& judging, int64_t pool, int64_t year, int64_t column)
      : judging_(judging), values_{judging, column} {
    const Bootstrap& bootstrap = judging.bootstrap;
    const int64_t list = year * ((bootstrap.starts.size() - 1) / bootstrap.rows.rows()) + pool;
    dates_ = bootstrap.dates.slice({bootstrap.starts[list], bootstrap.starts[list + 1]});
    const Band band{judging, pool * judging.values.count() + column};
    valid_ = band.valid;
    first_ = band.first < 0 ? 0 : band.first;
    for (int64_t place = first_; place < band.end && place < valid_; ++place) kept_[size_++] = band.at(place);
    const double lowest = size_ > 0 ? kept_[0] : 0;
    for (int64_t date = 0; date < dates_.size(); ++date) {
      const double value = values_.at(bootstrap.rows(year, dates_[date]));
      if (!is_value(value)) continue;
      --valid_;
      int place = 0;
      while (place < size_ && kept_[place] != value) ++place;
      if (place == size_ && value <= lowest) --first_;
      if (place < size_) --size_;
      for (; place < size_; ++place) kept_[place] = kept_[place + 1];
    }
    lowest_ = at(position(valid_).below - dates_.size());
  }

  /// Of any trial's percentile.
  RANKWISE_PORTABLE double lowest() const { return lowest_; }
  RANKWISE_PORTABLE double highest() const {
    return valid_ == 0 ? endless : at(position(valid_ + dates_.size()).above);
  }

  RANKWISE_PORTABLE double percentile_with(int64_t year) {
    // Values up to the lowest percentile are only counted, and most are such.
    const double floor = lowest_;
    double added[room];
    int count = 0;
    int low = 0;
    for (int64_t date = 0; date < dates_.size(); ++date) {
      const double value = values_.at(judging_.bootstrap.rows(year, dates_[date]));
      added[count] = value;
      count += value > floor ? 1 : 0;
      low += value <= floor ? 1 : 0;
    }
    for (int next = 1; next < count; ++next) {
      for (int place = 0; place < next; ++place) {
        const double held = added[place];
        added[place] = lesser(held, added[next]);
        added[next] = greater(held, added[next]);
      }
    }
    if (valid_ + low + count == 0) return no_value;
    if (low + count != last_count_) last_position_ = position(valid_ + low + count);
    last_count_ = low + count;
    // The value at a place of two sorted lists is the least that any way of taking so many from both must
    // reach.
    const auto merged_at = [&](int64_t place) {
      double least = at(place - low);
      for (int taken = 1; taken <= count; ++taken)
        least = lesser(least, greater(at(place - low - taken), added[taken - 1]));
      return least;
    };
    return percentile::interpolate(merged_at(last_position_.below), merged_at(last_position_.above),
                                   last_position_.weight);
  }

 private:
  RANKWISE_PORTABLE percentile::Position position(int64_t count) const {
    const percentile::Targets& targets = judging_.bootstrap.targets;
    return percentile::position_of(targets.method, targets.numbers[0], count);
  }
  RANKWISE_PORTABLE double at(int64_t place) const {
    return place < first_ ? -endless : place - first_ < size_ ? kept_[place - first_] : endless;
  }

  const Judging& judging_;
  ColumnValues<Storage> values_;
  Span<const int32_t> dates_;
  int64_t valid_ = 0;
  int64_t first_ = 0;
  double lowest_ = 0;
  int size_ = 0;
  int last_count_ = -1;
  percentile::Position last_position_;
  double kept_[Bootstrap::band_width(room)] = {};
};

/// A task takes the few undecided values among some neighbours, so that the lanes of a warp have like work.
template <class Storage, int room>
struct TryYears {
  static constexpr int64_t neighbours = 128;

  Judging judging;
  Range years;
  Matrix<Marks> marks;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    // The pools of one day are nearly those of the next.
    const Range days = judging.bootstrap.days;
    const int64_t index = days.begin + task % days.size();
    const Range columns =
        Range{0, neighbours}.shifted(task / days.size() * neighbours).within({0, judging.values.count()});
    for (int64_t column = columns.begin;; ++column) {
      while (column < columns.end && (marks(index, column) & is_undecided) == 0) ++column;
      if (column == columns.end) return;
      marks(index, column) = (marks(index, column) & has_threshold) | passes(judging.days[index], column);
    }
  }

  __attribute__((noinline)) RANKWISE_PORTABLE Marks passes(Day day, int64_t column) const {
    const double value = ColumnValues<Storage>{judging, column}.at(day.row);
    const Marks trials = trials_of(day, years);
    const Stretch from = Stretch::of(day.of_year, judging.thresholds.rows());
    OtherYears<Storage, room> first(judging, from.pool, day.replaced, column);
    OtherYears<Storage, room> next(judging, from.next(), day.replaced, column);
    Marks found = verdict(value, lesser(first.lowest(), next.lowest()),
                          greater(first.highest(), next.highest()), judging.is_below, trials);
    if (found != is_undecided) return found;
    found = 0;
    for (int64_t year = years.begin; year < years.end; ++year) {
      double threshold = first.percentile_with(year);
      if (from.weight != 0) threshold = from.between(threshold, next.percentile_with(year));
      found |= verdict(value, threshold, threshold, judging.is_below, Marks{1} << (year - years.begin));
    }
    return found & trials;
  }
};

constexpr int count_trials(Marks marks) {
  marks &= has_threshold - 1;
  marks -= marks >> 1 & 0x55555555;
  marks = (marks & 0x33333333) + (marks >> 2 & 0x33333333);
  return static_cast<int>(((marks + (marks >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24);
}

struct TallySpell {
  Span<const Spell> spells;
  int64_t min_run;
  bool first_round;
  Matrix<Marks> marks;
  Tallies tallies;

  RANKWISE_PORTABLE void operator()(int64_t index, int64_t column) const {
    const Spell spell = spells[index];
    int64_t count = 0;
    int64_t passes = 0;
    int64_t last_start = -1;
    for (int64_t day = spell.days.begin; day < spell.counted.end; ++day) {
      const Marks own = marks(day, column);
      // Each day's marks give way to the trials in which a long run starts there.
      Marks starts = min_run <= spell.days.end - day ? own & (has_threshold - 1) : 0;
      for (int64_t ahead = 1; ahead < min_run && starts != 0; ++ahead) starts &= marks(day + ahead, column);
      marks(day, column) = starts;
      if (starts != 0) last_start = day;
      if (day < spell.counted.begin) continue;
      Marks within = 0;
      for (int64_t start = last_start; start >= spell.days.begin && day - start < min_run; --start)
        within |= marks(start, column);
      passes += count_trials(within);
      count += (own & has_threshold) != 0 ? 1 : 0;
    }
    atomic_add(tallies.passes(spell.group, column), passes);
    if (first_round) atomic_add(tallies.counts(spell.group, column), count);
  }
};

struct AverageTrials {
  Tallies tallies;
  int64_t trials;
  Matrix<double> thresholds;
  Matrix<double> days;

  RANKWISE_PORTABLE void operator()(int64_t column) const {
    bool has_any = false;
    for (int64_t day = 0; day < thresholds.rows() && !has_any; ++day)
      has_any = is_value(thresholds(day, column));
    for (int64_t group = 0; group < days.rows(); ++group)
      days(group, column) =
          has_any ? static_cast<double>(tallies.passes(group, column)) / static_cast<double>(trials)
                  : no_value;
  }
};

}  // namespace

void find_bounds(Stream& stream, const Judging& judging) {
  for_each_cell(stream, judging.thresholds.rows(), judging.values.count(), FindBounds{judging});
}

void judge_days(Stream& stream, const Judging& judging, Range years, Matrix<Marks> marks) {
  constexpr int usual_room = 8;
  StorageTypes::visit(judging.values.format.storage_type(), [&]<class Storage>(Storage) {
    for_each_cell(stream, judging.days.size(), judging.values.count(),
                  JudgeValue<Storage>{judging, years, marks});
    using Usual = TryYears<Storage, usual_room>;
    const int64_t tasks = judging.bootstrap.days.size() * ceil_div(judging.values.count(), Usual::neighbours);
    judging.bootstrap.swapped <= usual_room
        ? for_each_index(stream, tasks, Usual{judging, years, marks})
        : for_each_index(stream, tasks, TryYears<Storage, most_swapped>{judging, years, marks});
  });
}

void tally_spells(Stream& stream, Span<const Spell> spells, int64_t min_run, bool first_round,
                  Matrix<Marks> marks, const Tallies& tallies) {
  for_each_cell(stream, spells.size(), tallies.passes.columns(),
                TallySpell{spells, min_run, first_round, marks, tallies});
}

void average_trials(Stream& stream, const Tallies& tallies, int64_t trials, Matrix<double> thresholds,
                    Matrix<double> days) {
  for_each_index(stream, days.columns(), AverageTrials{tallies, trials, thresholds, days});
}

}  // namespace rankwise::climate
