// What a dataset means, by netCDF's conventions for missing and packed values and for axes.
#pragma once

#include "src/io/datasets/dataset.hpp"

namespace rankwise::io {

/// netCDF's own name for an axis that has none starts with this.
inline constexpr std::string_view unnamed_axis = "phony_dim_";

ArrayPointer dataset_array(const Dataset& dataset, const ReadOptions& options);

struct DatasetTexts {
  Array::Description description;
  std::vector<std::string> texts;
};

/// Letters along a last axis that has a name and no coordinate make words. Refuses what is not UTF-8.
DatasetTexts dataset_texts(const Dataset& dataset);

}  // namespace rankwise::io
