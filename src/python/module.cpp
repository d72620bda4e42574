// The module, and the way of errors to Python.
#include "kernels/runtime/error.hpp"
#include "rankwise/error.hpp"
#include "src/python/binding.hpp"

namespace rankwise::python {
namespace {

void raise_in_python(const std::exception_ptr& thrown, void* input_error) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetString(static_cast<PyObject*>(input_error), error.what());
  } catch (const Refusal& error) {
    const bool is_of_the_disk = error.status() == ExitStatus::out_of_resources;
    PyErr_SetString(is_of_the_disk ? PyExc_OSError : static_cast<PyObject*>(input_error),
                    error.describe([](const Remedy& remedy) { return '`' + remedy.option + '`'; }).c_str());
  } catch (const Fault& error) {
    PyErr_SetString(PyExc_OSError, error.what());
  } catch (const ResourceError& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const Cancelled& error) {
    PyErr_SetString(PyExc_KeyboardInterrupt, error.what());
  }
}

}  // namespace
}  // namespace rankwise::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's own signature
  using namespace rankwise::python;
  // Contexts that a communicator holds last until the process ends.
  nb::set_leak_warnings(false);
  const nb::object input_error = nb::steal(PyErr_NewExceptionWithDoc(
      "rankwise.InputError", "The input or the options cannot be used. Every rank raises it.",
      PyExc_ValueError, nullptr));
  module.attr("InputError") = input_error;
  nb::register_exception_translator(raise_in_python, input_error.ptr());
  bind_arrays(module);
  bind_session(module);
  bind_checkpoint(module);
  bind_jobs(module);
  bind_model_file(module);
}
