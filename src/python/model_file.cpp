// The command's model file. These keep the GIL, since HDF5 serves one thread at a time.
#include <omp.h>

#include <numeric>

#include "src/io/models/onnx.hpp"
#include "src/io/models/tree_formats.hpp"
#include "src/python/binding.hpp"

namespace rankwise::python {
namespace {

/// `names` is empty, or has one for each feature.
io::Model model_of(const TreeModel& trained, Column classes, const std::vector<std::string>& names,
                   io::ColumnTexts texts) {
  io::Schema schema{"the model", trained.kind().columns(), std::move(texts)};
  if (!names.empty()) {
    schema.values = TableOrigin{0, std::vector<int64_t>(names.size()), names};
    std::iota(schema.values->positions.begin(), schema.values->positions.end(), 0);
  }
  return {trained, std::move(schema), std::move(classes)};
}

std::string text_of_model(const io::Model& model, io::TreeFormat format, std::optional<int64_t> max_depth) {
  std::string text;
  io::show_model(model, format, max_depth, [&](std::string_view more) { text += more; });
  return text;
}

void save_model(const io::Model& model, const std::string& path) {
  World alone(MPI_COMM_NULL, nullptr);
  io::Output output(alone, path, true, "rankwise.Model.save", {".h5", ".hdf5", ".nc", ".onnx"});
  output.is_hdf5() ? io::write_model(alone, output, model, omp_get_max_threads())
                   : output.append(io::as_onnx(model));
  output.flush();
  output.publish();
}

io::Model load_model(const std::string& path) { return io::read_model({path, {}}, omp_get_max_threads()); }

std::vector<std::string> names_of_features(const io::Model& model) {
  return model.schema.has_names() ? model.schema.values->names : std::vector<std::string>();
}

}  // namespace

void bind_model_file(nb::module_& module) {
  nb::enum_<io::TreeFormat>(module, "TreeFormat")
      .value("text", io::TreeFormat::text)
      .value("dot", io::TreeFormat::dot)
      .value("json", io::TreeFormat::json)
      .value("importances", io::TreeFormat::importances);
  nb::class_<io::Model>(module, "StoredModel")
      .def_prop_ro("trained", [](const io::Model& model) { return model.trained; })
      .def_ro("classes", &io::Model::classes)
      .def_prop_ro("names", &names_of_features)
      .def_prop_ro("categories", [](const io::Model& model) { return model.schema.texts; })
      .def_prop_ro("missing", [](const io::Model& model) { return model.schema.missing; })
      .def("with_only", &io::Model::with_only)
      .def("save", &save_model)
      .def("show", &text_of_model, nb::arg(), nb::arg().none());
  module.def("stored_model", &model_of);
  module.def("load_model", &load_model);
}

}  // namespace rankwise::python
