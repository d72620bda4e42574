#include "kernels/tree/logs.hpp"

#include <cmath>

#include "kernels/primitives/atomics.hpp"
#include "kernels/runtime/tasks.hpp"

namespace rankwise::tree {
namespace {

constexpr int64_t sieve_stretch = 128;

/// Leaves each composite number with one of its prime factors. A task has one prime and a stretch of its
/// multiples.
struct MarkMultiples {
  Span<uint32_t> factors;
  Span<const uint32_t> primes;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const int64_t prime = primes[task % primes.size()];
    const int64_t first = prime + task / primes.size() * sieve_stretch;
    for (int64_t times = first; times < first + sieve_stretch && times * prime < factors.size(); ++times)
      atomic_store(factors[times * prime], static_cast<uint32_t>(prime));
  }
};

/// Each squaring gives a bit. The 60 that are found are good to about the last.
RANKWISE_PORTABLE int64_t rounded_log2(uint64_t number) {
  int64_t whole = 63;
  for (; number >> 63 == 0; number <<= 1) --whole;
  uint64_t fraction = 0;
  for (int bit = 0; bit < 60; ++bit) {
    const uint128 square = uint128{number} * number;
    const auto carry = static_cast<int>(square >> 127);
    fraction = 2 * fraction + carry;
    number = static_cast<uint64_t>(square >> (63 + carry));
  }
  return (whole << 32) + static_cast<int64_t>(((fraction >> 27) + 1) >> 1);
}

/// A task lists the primes of its stretch first, so that the lanes of a warp work on theirs together.
struct FindLogsOfPrimes {
  static constexpr int stretch = 16;

  Span<uint32_t> factors;
  Span<int64_t> logs;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    uint32_t primes[stretch];
    int count = 0;
    for (int64_t number = task * stretch; number < (task + 1) * stretch && number < factors.size();
         ++number) {
      if (factors[number] == 0) primes[count++] = static_cast<uint32_t>(number);
    }
    for (int index = 0; index < count; ++index)
      logs[primes[index]] = primes[index] == 0 ? 0 : rounded_log2(primes[index]);
  }
};

struct AddLogsOfFactors {
  Span<uint32_t> factors;
  Span<int64_t> logs;

  RANKWISE_PORTABLE void operator()(int64_t number) const {
    if (factors[number] == 0) return;
    auto rest = static_cast<uint32_t>(number);
    int64_t sum = 0;
    for (; factors[rest] != 0; rest /= factors[rest]) sum += logs[factors[rest]];
    logs[number] = sum + logs[rest];
  }
};

}  // namespace

Buffer<int64_t> make_logs(Device& device, int64_t largest) {
  std::vector<uint32_t> primes;
  for (uint32_t number = 2; int64_t{number} * number <= largest; ++number) {
    if (std::ranges::none_of(primes, [&](uint32_t prime) { return number % prime == 0; }))
      primes.push_back(number);
  }
  Stream& stream = device.stream();
  const Buffer<uint32_t> small_primes(device, primes);
  const Buffer<uint32_t> factors(device, largest + 1);
  Buffer<int64_t> logs(device, largest + 1);
  stream.zero(factors.span().as<std::byte>());
  for_each_task(stream, std::ssize(primes) * ceil_div(largest / 2, sieve_stretch), largest,
                MarkMultiples{factors.span(), small_primes.span()});
  for_each_task(stream, ceil_div(largest + 1, FindLogsOfPrimes::stretch), largest,
                FindLogsOfPrimes{factors.span(), logs.span()});
  for_each_task(stream, largest + 1, largest, AddLogsOfFactors{factors.span(), logs.span()});
  return logs;
}

}  // namespace rankwise::tree
