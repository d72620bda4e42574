// The command's model file. These keep the GIL, since HDF5 serves one thread at a time.
#include <numeric>

#include "src/io/models/tree_formats.hpp"
#include "src/python/binding.hpp"

namespace rankwise::python {
namespace {

/// `names` is empty, or has one for each feature.
io::Model model_of(const TreeModel& trained, Column classes, const std::vector<std::string>& names,
                   io::ColumnTexts texts) {
  io::Schema schema{"the model", trained.tree().columns(), std::move(texts)};
  if (!names.empty()) {
    schema.values = TableOrigin{0, std::vector<int64_t>(names.size()), names};
    std::iota(schema.values->positions.begin(), schema.values->positions.end(), 0);
  }
  return {trained, std::move(schema), std::move(classes)};
}

std::string show_model(const io::Model& model, const std::string& format, std::optional<int64_t> max_depth) {
  const auto write = format == "json" ? io::write_json : format == "dot" ? io::write_dot : io::write_rules;
  std::string text;
  write(model, io::nodes_down_to(model.tree(), max_depth), [&](std::string_view more) { text += more; });
  return text;
}

void save_model(const io::Model& model, const std::string& path) {
  World alone(MPI_COMM_NULL, nullptr);
  io::Output output(alone, path, true, "rankwise.Model.save", {".h5", ".hdf5", ".nc"});
  io::write_model(alone, output, model);
  output.flush();
  output.publish();
}

nb::tuple load_model(const std::string& path) {
  const io::Model model = io::read_model({path, {}});
  const io::Schema& schema = model.schema;
  return nb::make_tuple(model.trained, model.classes,
                        schema.has_names() ? schema.values->names : std::vector<std::string>(), schema.texts);
}

}  // namespace

void bind_model_file(nb::module_& module) {
  nb::class_<io::Model>(module, "StoredModel")
      .def("save", &save_model)
      .def("show", &show_model, nb::arg(), nb::arg().none());
  module.def("stored_model", &model_of);
  module.def("load_model", &load_model);
}

}  // namespace rankwise::python
