// A model for ONNX runtimes, by the operator TreeEnsemble of ai.onnx.ml 5.
#pragma once

#include "src/io/models/model.hpp"

namespace rankwise::io {

/// The bytes of its file. Refuses ID3, and a model that is too large for the format.
std::string as_onnx(const Model& model);

}  // namespace rankwise::io
