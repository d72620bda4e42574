// Takes the datasets of a call to the caller's sink, or else into tensors.
#pragma once

#include <map>

#include "rankwise/sink.hpp"
#include "src/core/base/session.hpp"
#include "src/core/device_stager.hpp"
#include "src/core/library/result_array.hpp"

namespace rankwise {

class ResultWriter {
 public:
  struct Dataset {
    std::string name;
    ElementType type;
    Shape shape;
    Box own = whole(shape);  ///< What this rank's tensor has of it.
    std::optional<int64_t> missing = {};
  };

  /// Collective, after the session has started. `sink` may be null, and tensors then lie in `location`.
  ResultWriter(Session& session, Sink* sink, Location location);

  /// Collective. Returns the way into them by their positions.
  BoxSink open(const std::vector<Dataset>& datasets);

  /// Where values are best given.
  Location location() const { return sink_ != nullptr ? Location::host : location_; }
  /// A sink takes only host memory.
  void write(const std::string& dataset, const Box& box, const void* values,
             Location location = Location::host);

  bool needs_order() const { return needs_order_; }
  /// Collective.
  void end_round();

  /// Collective. It is empty with a sink, and if there is no such dataset.
  Tensor take(const std::string& dataset);

 private:
  Session& session_;
  Sink* sink_;
  Location location_;
  bool needs_order_ = false;
  std::map<std::string, ResultArray> arrays_;
};

}  // namespace rankwise
