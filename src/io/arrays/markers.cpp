#include "src/io/arrays/markers.hpp"

#include <algorithm>
#include <bit>

#include "kernels/primitives/columns.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::io {
namespace {

std::optional<uint64_t> integer_bits(ElementType type, long double number, bool wrap) {
  const long double values = std::ldexp(1.0L, static_cast<int>(8 * type.bytes));
  const bool is_signed = type.kind == ElementType::Kind::signed_integer;
  const long double lowest = is_signed || wrap ? -values / 2 : 0;
  if (number != std::trunc(number) || number < lowest || number >= (is_signed ? values / 2 : values))
    return std::nullopt;
  return static_cast<uint64_t>(number < 0 ? number + values : number);
}

/// Halves of one sign grow with their bits. A tie goes to the even one.
uint64_t nearest_half(double number) {
  constexpr uint16_t infinity = 0x7c00;
  const auto size = [](uint16_t bits) {
    return bits == infinity ? 0x1p16 : KeyFormat::of({ElementType::Kind::real, 2}).number(bits);
  };
  uint16_t bits = 0;
  for (; bits < infinity; ++bits) {
    const double middle = (size(bits) + size(bits + 1)) / 2;
    if (std::fabs(number) < middle || (std::fabs(number) == middle && bits % 2 == 0)) break;
  }
  return bits | (std::signbit(number) ? 0x8000U : 0U);
}

/// None for NaN, which needs no marker, and for a finite number that would become infinite.
std::optional<uint64_t> real_bits(ElementType type, long double number) {
  const long double too_large = type.bytes == 2 ? 65520 : type.bytes == 4 ? 0x1.ffffffp127L : 0x1p1024L;
  if (std::isnan(number) || (std::isfinite(number) && std::fabs(number) >= too_large)) return std::nullopt;
  if (type.bytes == 8) return std::bit_cast<uint64_t>(static_cast<double>(number));
  if (type.bytes == 4) return std::bit_cast<uint32_t>(static_cast<float>(number));
  return nearest_half(static_cast<double>(number));
}

Array::Description with_marker(Array::Description description, const Markers& markers) {
  description.marker = markers.remaining();
  description.may_round = markers.allows_rounding(description.name);
  if (description.may_round) markers.note_use(description.name);
  return description;
}

class Marked final : public Array {
 public:
  Marked(ArrayPointer original, Markers markers)
      : Array(with_marker(original->description(), markers)),
        original_(std::move(original)),
        markers_(std::move(markers)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    original_->read(box, to, threads);
    markers_.apply(to, volume(box), threads);
  }

 private:
  ArrayPointer original_;
  Markers markers_;
};

}  // namespace

ArrayPointer marked(ArrayPointer array, Markers markers) {
  return std::make_unique<Marked>(std::move(array), std::move(markers));
}

Markers::Markers(ElementType type, std::vector<long double> numbers, const ReadOptions& options, bool wrap)
    : rounds_integers_(options.rounds_integers),
      as_numbers_(options.as_numbers),
      use_(options.use),
      type_(type) {
  for (const std::string& text : options.missing) {
    const auto number =
        type.is_integer() ? parse_number<long double>(text) : std::optional<long double>(parse_real(text));
    if (number) numbers.push_back(*number);
  }
  if (std::ranges::count(numbers, 0) > 0) numbers.insert(numbers.end(), {0.0L, -0.0L});
  for (const long double number : numbers) {
    const auto bits = type.is_integer() ? integer_bits(type, number, wrap) : real_bits(type, number);
    if (bits && std::ranges::count(bits_, *bits) == 0) bits_.push_back(*bits);
  }
}

std::optional<uint64_t> Markers::remaining() const {
  return type_.is_integer() && !bits_.empty() ? std::optional(bits_.front()) : std::nullopt;
}

void Markers::apply(std::byte* elements, int64_t count, int threads) const {
  const KeyFormat format = KeyFormat::of(type_, remaining());
  StorageTypes::visit(format.storage_type(), [&]<class Storage>(Storage) {
    auto* const values = reinterpret_cast<Storage*>(elements);
    const auto missing = format.bits<Storage>(last_key<KeyOf<Storage>>);
    for (const uint64_t bits : bits_) {
      const auto marker = static_cast<Storage>(bits);
      if (marker == missing) continue;
#pragma omp parallel for simd num_threads(threads) firstprivate(marker, missing) if (parallel \
                                                                                     : count > 1 << 16)
      for (int64_t index = 0; index < count; ++index)
        values[index] = values[index] == marker ? missing : values[index];
    }
  });
}

}  // namespace rankwise::io
