#include "kernels/group/survey.hpp"

#include "build_info.hpp"

namespace rankwise::group {
namespace {

constexpr int64_t surveyed_at_once = 1 << 16;

template <bool of_exponents>
void survey_elements(Stream& stream, const KeyColumn& elements, Extent extent, Survey* survey) {
  if (elements.rows == 0) return;
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::survey(stream, elements, of_exponents, extent, survey);
  }
  StorageTypes::visit(elements.format.storage_type(), [&]<class Storage>(Storage) {
#pragma omp parallel for num_threads(stream.threads()) if (elements.rows > surveyed_at_once)
    for (int64_t first = 0; first < elements.rows; first += surveyed_at_once) {
      const auto* const part = reinterpret_cast<const Storage*>(elements.address) + first;
      const int64_t count = std::min(surveyed_at_once, elements.rows - first);
      const KeyFormat format = elements.format;
      Surveyor<Storage, of_exponents> surveyor;
      for (int64_t index = 0; index < count; ++index) surveyor.take(part[index], format);
      surveyor.report(*survey);
    }
  });
}

}  // namespace

void survey_keys(Stream& stream, const KeyColumn& keys, Extent extent, Span<Survey> survey) {
  survey_elements<false>(stream, keys, extent, survey.address());
}

void survey_exponents(Stream& stream, const Columns& values, Extent extent, Span<Survey> survey) {
  survey_elements<true>(stream, {values.address, values.format, values.count() * values.rows}, extent,
                        survey.address());
}

}  // namespace rankwise::group
