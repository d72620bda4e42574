#include "kernels/tree/logs.hpp"

#include <cmath>

#include "kernels/primitives/atomics.hpp"
#include "kernels/runtime/tasks.hpp"

namespace rankwise::tree {
namespace {

constexpr int64_t sieve_stretch = 1024;

/// Leaves each composite number with one of its prime factors. A task has one prime and a stretch of its
/// multiples.
struct MarkMultiples {
  Span<uint32_t> factors;
  Span<const uint32_t> primes;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const int64_t prime = primes[task % primes.size()];
    const int64_t first = prime + task / primes.size() * sieve_stretch;
    for (int64_t times = first; times < first + sieve_stretch && times * prime < factors.size(); ++times)
      atomic_max(factors[times * prime], static_cast<uint32_t>(prime));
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

struct FindLogs {
  Span<uint32_t> factors;
  Span<int64_t> logs;
  bool of_primes;

  RANKWISE_PORTABLE void operator()(int64_t number) const {
    if ((factors[number] == 0) != of_primes) return;
    auto rest = static_cast<uint32_t>(number);
    int64_t sum = 0;
    for (; factors[rest] != 0; rest /= factors[rest]) sum += logs[factors[rest]];
    logs[number] = !of_primes ? sum + logs[rest] : number == 0 ? 0 : rounded_log2(number);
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
  for (const bool of_primes : {true, false})
    for_each_task(stream, largest + 1, largest, FindLogs{factors.span(), logs.span(), of_primes});
  return logs;
}

}  // namespace rankwise::tree
