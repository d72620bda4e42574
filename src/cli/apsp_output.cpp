#include "src/cli/apsp_output.hpp"

#include "kernels/apsp/decode.hpp"
#include "src/apsp/answers.hpp"
#include "src/apsp/routes.hpp"
#include "src/io/csv.hpp"

namespace rankwise::cli {
namespace {

/// In host memory. `predecessors` has no rows unless they were asked for.
struct Rows {
  Block lengths;
  Block predecessors;
};

/// The matrices of the output, a batch at a time.
class MatrixRows {
 public:
  MatrixRows(const ApspOutput& job, ElementType type, bool with_predecessors)
      : most_rows_(rows_in_a_batch(job, type, with_predecessors)),
        batches_(apsp::list_batches(job.distances.plan, job.sources, most_rows_)) {
    if (with_predecessors) {
      edges_.emplace(job.context, job.problem, job.distances);
      tracer_.emplace(job.context, job.distances, *edges_, most_rows_);
    }
    decoder_.emplace(job.context, job.distances, type, most_rows_);
  }

  const std::vector<apsp::Batch>& batches() const { return batches_; }
  Rows rows_of(Range sources) const {
    return {decoder_->decode(sources), tracer_ ? tracer_->trace(sources) : Block()};
  }

 private:
  static int64_t rows_in_a_batch(const ApspOutput& job, ElementType type, bool with_predecessors) {
    const int64_t cell_bytes = type.bytes + (with_predecessors ? apsp::PredecessorTracer::bytes_per_cell : 0);
    return std::min(job.distances.plan.batch_bytes / (job.distances.plan.vertices * cell_bytes),
                    std::ssize(job.sources));
  }

  int64_t most_rows_;
  std::vector<apsp::Batch> batches_;
  std::optional<apsp::ShortestEdges> edges_;
  std::optional<apsp::PredecessorTracer> tracer_;
  std::optional<apsp::RowDecoder> decoder_;
};

std::vector<io::SmallDataset> coordinates(const ApspOutput& job) {
  const io::Vertices& vertices = job.problem.vertices;
  return {{"sources", "sources", vertices.column(job.sources)},
          {"vertices", "vertices", vertices.column(vertices.all_positions())}};
}

void write_hdf5_matrix(const ApspOutput& job, const MatrixRows& matrix, ElementType type,
                       bool with_predecessors) {
  const std::vector<std::pair<std::string, int64_t>> axes{{"sources", job.sources.size()},
                                                          {"vertices", job.problem.vertices.size()}};
  io::FileLayout layout{coordinates(job), {{"distances", axes, type, {{"units", job.units}}}}};
  apsp::OutputTypes::visit(type, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) layout.large.front().fill_value = apsp::no_path<T>;
  });
  if (with_predecessors) layout.large.push_back({"predecessors", axes, type_of<int32_t>});

  std::vector<apsp::Batch> own = matrix.batches();
  std::erase_if(own, [&](const apsp::Batch& batch) { return batch.owner != job.context.world.rank(); });
  io::Hdf5Writer writer = job.output.open_hdf5(layout);
  Progress progress(job.context.console, "writing");
  for (int64_t index = 0; index < std::ssize(own); ++index) {
    const Rows rows = matrix.rows_of(own[index].sources);
    writer.write_rows("distances", own[index].first_output_row, rows.lengths);
    if (with_predecessors) writer.write_rows("predecessors", own[index].first_output_row, rows.predecessors);
    progress.update(index + 1, std::ssize(own));
  }
  writer.close();
}

template <class T>
std::string csv_lines(const std::vector<std::string>& names, Range sources, const Rows& rows) {
  const T* length = rows.lengths.as<const T>().address();
  const int32_t* before = rows.predecessors.as<const int32_t>().address();
  std::string text;
  for (int64_t source = sources.begin, cell = 0; source < sources.end; ++source) {
    for (int64_t target = 0; target < std::ssize(names); ++target, ++cell) {
      if (target == source || length[cell] == apsp::no_path<T>) continue;
      text.append(names[source])
          .append(",")
          .append(names[target])
          .append(",")
          .append(io::csv_cell(length[cell]));
      if (rows.predecessors.rows() > 0) text.append(",").append(names[before[cell]]);
      text += '\n';
    }
  }
  return text;
}

void write_csv_matrix(const ApspOutput& job, const MatrixRows& matrix, ElementType type,
                      bool with_predecessors) {
  const io::Vertices& vertices = job.problem.vertices;
  std::vector<std::string> names(vertices.size());
  for (int64_t vertex = 0; vertex < vertices.size(); ++vertex) {
    names[vertex] = vertices.has_names() ? io::csv_cell(vertices.name(vertex)) : vertices.name(vertex);
  }

  World& world = job.context.world;
  world.agree();
  job.output.append(with_predecessors ? "source,target,distance,predecessor\n" : "source,target,distance\n");
  Progress progress(job.context.console, "writing");
  for (const apsp::Batch& batch : matrix.batches()) {
    std::string text;
    if (batch.owner == world.rank()) {
      apsp::OutputTypes::visit(type, [&]<class T>(T) {
        text = csv_lines<T>(names, batch.sources, matrix.rows_of(batch.sources));
      });
    }
    job.output.append(world.send_to_root(std::move(text), batch.owner));
    if (job.output.is_file())
      progress.update(batch.first_output_row + batch.sources.size(), std::ssize(job.sources));
  }
}

}  // namespace

void ApspOutput::write_matrix(ElementType type, bool with_predecessors) const {
  apsp::require_fit(context, problem, distances, sources, type);
  const auto phase = context.during(Phase::write);
  const MatrixRows matrix(*this, type, with_predecessors);
  (output.is_hdf5() ? write_hdf5_matrix : write_csv_matrix)(*this, matrix, type, with_predecessors);
}

void ApspOutput::write_summary() const {
  std::vector<int64_t> reachable;
  std::vector<double> eccentricity;
  std::vector<double> distance_sum;
  for (const int64_t source : sources) {
    const apsp::RowSummary& row = distances.summaries[source];
    reachable.push_back(row.reachable);
    eccentricity.push_back(apsp::eccentricity(row, distances.step));
    distance_sum.push_back(distances.step.length(row.sum));
  }
  std::vector<io::SmallDataset> columns =
      output.is_hdf5()
          ? coordinates(*this)
          : std::vector<io::SmallDataset>{{"vertex", "sources", problem.vertices.column(sources)}};
  columns.push_back({"reachable", "sources", reachable});
  columns.push_back({"eccentricity", "sources", eccentricity, {{"units", units}}});
  columns.push_back({"distance_sum", "sources", distance_sum, {{"units", units}}});
  output.write_table(columns);
}

void ApspOutput::write_path(int64_t end) const {
  const apsp::Route route = apsp::find_route(context, problem, distances, sources.front(), end);
  if (route.vertices.empty()) {
    context.console.notice(fmt::format("there is no path from {} to {}",
                                       problem.vertices.name(sources.front()), problem.vertices.name(end)));
  }
  output.write_table({{"vertex", "hop", problem.vertices.column(route.vertices)},
                      {"distance", "hop", route.distances, {{"units", units}}}});
}

}  // namespace rankwise::cli
