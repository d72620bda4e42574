#include "src/apsp/exact_lengths.hpp"

#include <charconv>

#include "kernels/primitives/order_key.hpp"
#include "kernels/runtime/error.hpp"

namespace rankwise::apsp {
namespace {

/// digits * 10^exponent.
struct Decimal {
  int64_t digits = 0;
  int exponent = 0;

  static Decimal of(double number) {
    std::array<char, 32> text{};
    std::to_chars(text.begin(), text.end(), std::fabs(number), std::chars_format::scientific);
    Decimal decimal{0, 1};
    const char* letter = text.data();
    for (; *letter != 'e'; ++letter) {
      if (*letter != '.') decimal = {10 * decimal.digits + (*letter - '0'), decimal.exponent - 1};
    }
    decimal.exponent += std::stoi(letter + 1);
    return decimal;
  }
};

}  // namespace

ExactLengths ExactLengths::of(const Graph& graph, const EdgeList& list) {
  std::vector<Decimal> decimals;
  int finest = 0;
  for (const Edge& edge : list.edges) {
    if (edge.from == edge.to) continue;
    decimals.push_back(list.weight_type.is_integer() ? Decimal{edge.weight}
                                                     : Decimal::of(from_order_key<double>(edge.weight)));
    finest = std::min(finest, decimals.back().exponent);
  }
  const int128 most = (int128{1} << 126) / (graph.vertices.size() + 16);
  ExactLengths lengths{{}, std::strtod(fmt::format("1e{}", finest).c_str(), nullptr)};
  for (const auto [digits, exponent] : decimals) {
    int128 steps = digits;
    for (int power = finest; power < exponent && steps <= most; ++power) steps *= 10;
    if (steps > most || !std::isnormal(lengths.step)) {
      throw bad_input("{}: weights from steps of 1e{} up to {}e{} are too far apart to be added exactly",
                      graph.name, finest, digits, exponent) |
          Remedy{"grid", "round them with {}"};
    }
    lengths.steps.push_back(steps);
  }
  return lengths;
}

}  // namespace rankwise::apsp
