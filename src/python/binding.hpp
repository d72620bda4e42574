// The parts of the module `rankwise._core`, which the package wraps. `_core.pyi` has their signatures.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace rankwise::python {

namespace nb = nanobind;

void bind_arrays(nb::module_& module);
void bind_session(nb::module_& module);
void bind_checkpoint(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_model_file(nb::module_& module);

}  // namespace rankwise::python
