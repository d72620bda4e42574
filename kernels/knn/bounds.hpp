// Rounded coordinates, and what they prove about a distance. docs/knn-bound.md has the derivation.
#pragma once

#include "kernels/knn/methods.hpp"

namespace rankwise::knn {

/// Whether a score comes from an inner product, and not from the gaps between coordinates.
constexpr bool uses_products(Metric metric) {
  return metric != Metric::manhattan && metric != Metric::chebyshev;
}

/// What a point adds to the bounds of any pair that it is in. With score = s + row.low, where s is -2 times
/// the inner product of the codes, or else their distance:
///   score + query.low  <=  unit * distance  <=  score + query.low + row.span + query.span.
struct Margins {
  float low;
  float span;
};

struct QueryMargins : Margins {
  double unit;

  /// A row whose score is above this is farther than `distance`.
  RANKWISE_PORTABLE float limit(double distance) const;

  RANKWISE_PORTABLE bool hold(float score, float row_span, double distance) const {
    const double lower = static_cast<double>(score) + low;
    return !(unit * distance < lower) && !(unit * distance > lower + row_span + span);
  }
};

RANKWISE_PORTABLE inline float float_above(double value) {
  if (!(value <= std::numeric_limits<float>::max())) return HUGE_VALF;
  const auto near = static_cast<float>(value < -0x1p127 ? -0x1p127 : value);
  return near >= value ? near : nextafterf(near, HUGE_VALF);
}

RANKWISE_PORTABLE inline float QueryMargins::limit(double distance) const {
  return float_above(unit * distance - low);
}

/// Scales stay within these, so that their products are finite.
RANKWISE_PORTABLE inline double bounded_scale(double scale) { return fmin(fmax(scale, 0x1p-500), 0x1p500); }

RANKWISE_PORTABLE inline double scale_to_one(double size) {
  return size > 0 && size < HUGE_VAL ? bounded_scale(ldexp(1.0, -ilogb(size))) : 1;
}

/// The size of a point as it is stored, for the metrics that bring points to one size.
struct Size {
  double squares = 0;
  double largest = 0;

  RANKWISE_PORTABLE void add(double value) { merge({value * value, fabs(value)}); }
  RANKWISE_PORTABLE void merge(const Size& other) {
    squares += other.squares;
    largest = fmax(largest, other.largest);
  }
  RANKWISE_PORTABLE double to_unit_length() const { return squares > 0 ? 1 / sqrt(squares) : 0; }
};

/// A point's place in the frame, against its codes. The fields are sums of squares for products, and else
/// sums or maxima of sizes.
struct Rounding {
  double norm = 0;      ///< Of the place for products, and else of the codes.
  double residual = 0;  ///< From the place, kept within the codes' range, to the codes.
  double excess = 0;    ///< From the place to that range. Not for products.

  RANKWISE_PORTABLE void add(Metric metric, double place, double kept, double code) {
    const double gap = kept - code;
    merge(metric, uses_products(metric) ? Rounding{place * place, gap * gap}
                                        : Rounding{fabs(code), fabs(gap), fabs(place - kept)});
  }
  RANKWISE_PORTABLE void merge(Metric metric, const Rounding& other) {
    const auto join = [&](double a, double b) { return metric != Metric::chebyshev ? a + b : a > b ? a : b; };
    *this = {join(norm, other.norm), join(residual, other.residual), join(excess, other.excess)};
  }
};

/// Where points are moved before they are rounded: place = (coordinate * stretch - centre) * scale.
struct Frame {
  Metric metric;
  int64_t width;
  const double* centre;
  double scale;
  /// Whether codes have 16 bits for products and 8 for gaps. Otherwise they are float32.
  bool is_coarse = false;

  /// Codes tell little of distances that are less than this share of the usual one.
  double resolution() const {
    const double of_codes = !is_coarse ? 0 : uses_products(metric) ? 0x1p-8 : 0x1p-4;
    return std::max(of_codes, static_cast<double>(width + 16) * 0x1p-18);
  }

  /// Whether `stretch` needs the point's size.
  constexpr bool sizes(bool is_query) const {
    return metric == Metric::cosine || (metric == Metric::dot && is_query);
  }

  RANKWISE_PORTABLE double stretch(bool is_query, const Size& size) const {
    if (!sizes(is_query)) return 1;
    return metric == Metric::cosine ? size.to_unit_length() : scale_to_one(size.largest) / scale;
  }

  /// Whether the point lies too far out for products, and must get codes of zero.
  RANKWISE_PORTABLE bool is_far(bool is_query, const Rounding& rounding) const {
    return uses_products(metric) && !(rounding.norm <= (is_query ? 0x1p26 : 0x1p30));
  }

  /// `typical_residual` is about that of a point of norm 1. Any positive value gives true bounds.
  RANKWISE_PORTABLE QueryMargins margins(bool is_query, const Size& size, const Rounding& rounding,
                                         double typical_residual) const {
    const auto terms = static_cast<double>(width + 16);
    const double summing = terms * 0x1p-22;
    const double underflow = terms * 0x1p-70;
    constexpr double own_rounding = 1 + 0x1p-16;
    if (!uses_products(metric)) {
      const double error = own_rounding * (rounding.residual + summing * rounding.norm + underflow);
      return {{-float_above(error), float_above(own_rounding * (2 * error + rounding.excess))}, scale};
    }
    const bool is_cosine = metric == Metric::cosine;
    const double unit = metric == Metric::squares ? scale * scale
                        : is_cosine               ? 2 * scale * scale
                                                  : 2 * scale * (scale * stretch(is_query, size));
    const Margins unknown{-HUGE_VALF, HUGE_VALF};
    if (is_cosine && size.largest > 0 && size.squares < 0x1p-900) return {unknown, unit};
    if (is_far(is_query, rounding)) {
      if (is_query || metric != Metric::squares) return {unknown, unit};
      return {{static_cast<float>(fmin(rounding.norm / 4, 0x1p100)), HUGE_VALF}, unit};
    }
    const double code_length = sqrt(rounding.norm) + sqrt(rounding.residual);
    // A zero vector is as far from all as one of unit length along an axis of its own would be.
    const double own_axis = is_cosine && size.largest == 0 ? scale * scale : 0;
    const double error =
        own_rounding * (rounding.residual * (1 / typical_residual + 1) + typical_residual * rounding.norm +
                        summing * (code_length * code_length + own_axis) + underflow +
                        (is_cosine ? terms * 0x1p-48 * scale * scale : 0));
    if (error > 0x1p60) return {unknown, unit};
    const double middle = metric == Metric::dot ? 0 : rounding.norm + own_axis;
    const float low = -float_above(error - middle);
    return {{low, float_above(middle + error - low)}, unit};
  }
};

/// Float32 codes of gaps stay within this, so that their sums are finite.
inline constexpr double largest_float_code = 0x1p60;

/// A frame that suits most of the data, found from a sample. Any frame gives true bounds.
class FittedFrame {
 public:
  static constexpr int64_t sampled_rows = 63;
  static constexpr int64_t bytes(int64_t width) { return 8 * (width + 4 * sampled_rows); }

  FittedFrame(Device& device, const Search& search);
  const Frame& frame() const { return frame_; }

 private:
  Buffer<double> centre_;
  Frame frame_;
};

}  // namespace rankwise::knn
