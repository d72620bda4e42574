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
      : solution_(job.solution),
        most_rows_(rows_in_a_batch(job, type, with_predecessors)),
        batches_(solution_.batches(most_rows_)) {
    const int64_t vertices = job.task.problem.vertices.size();
    if (with_predecessors) tracer_.emplace(job.context, solution_.edges(), most_rows_, vertices);
    decoder_.emplace(job.context, job.task.survey.step, type, most_rows_, vertices);
  }

  const std::vector<apsp::Batch>& batches() const { return batches_; }
  Rows rows_of(Range batch) const {
    const apsp::DistanceRows rows = solution_.rows_of(batch);
    return {decoder_->decode(rows), tracer_ ? tracer_->trace(rows) : Block()};
  }

 private:
  static int64_t rows_in_a_batch(const ApspOutput& job, ElementType type, bool with_predecessors) {
    const int64_t cell_bytes = type.bytes + (with_predecessors ? apsp::PredecessorTracer::bytes_per_cell : 0);
    return std::min(job.solution.spare_bytes() / (job.task.problem.vertices.size() * cell_bytes),
                    std::ssize(job.task.sources));
  }

  apsp::Solution& solution_;
  int64_t most_rows_;
  std::vector<apsp::Batch> batches_;
  std::optional<apsp::PredecessorTracer> tracer_;
  std::optional<apsp::RowDecoder> decoder_;
};

std::vector<io::SmallDataset> coordinates(const ApspOutput& job) {
  const io::Vertices& vertices = job.task.problem.vertices;
  return {{"sources", "sources", vertices.column(job.task.sources)},
          {"vertices", "vertices", vertices.column(vertices.all_positions())}};
}

void write_hdf5_matrix(const ApspOutput& job, const MatrixRows& matrix, ElementType type,
                       bool with_predecessors) {
  const std::vector<std::pair<std::string, int64_t>> axes{{"sources", job.task.sources.size()},
                                                          {"vertices", job.task.problem.vertices.size()}};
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
    const Rows rows = matrix.rows_of(own[index].rows);
    writer.write_rows("distances", own[index].rows.begin, rows.lengths);
    if (with_predecessors) writer.write_rows("predecessors", own[index].rows.begin, rows.predecessors);
    progress.update(index + 1, std::ssize(own));
  }
  writer.close();
}

template <class T>
std::string csv_lines(const std::vector<std::string>& names, std::span<const int64_t> sources,
                      const Rows& rows) {
  const T* length = rows.lengths.as<const T>().address();
  const int32_t* before = rows.predecessors.as<const int32_t>().address();
  std::string text;
  int64_t cell = 0;
  for (const int64_t source : sources) {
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
  const io::Vertices& vertices = job.task.problem.vertices;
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
        text = csv_lines<T>(names, std::span(job.task.sources).subspan(batch.rows.begin, batch.rows.size()),
                            matrix.rows_of(batch.rows));
      });
    }
    job.output.append(world.send_to_root(std::move(text), batch.owner));
    if (job.output.is_file()) progress.update(batch.rows.end, std::ssize(job.task.sources));
  }
}

}  // namespace

void ApspOutput::write_matrix(ElementType type, bool with_predecessors) const {
  const auto phase = context.during(Phase::write);
  const MatrixRows matrix(*this, type, with_predecessors);
  (output.is_hdf5() ? write_hdf5_matrix : write_csv_matrix)(*this, matrix, type, with_predecessors);
}

void ApspOutput::write_summary(const std::vector<apsp::RowSummary>& summaries) const {
  std::vector<int64_t> reachable;
  std::vector<double> eccentricity;
  std::vector<double> distance_sum;
  for (const apsp::RowSummary& row : summaries) {
    reachable.push_back(row.reachable);
    eccentricity.push_back(apsp::eccentricity(row, task.survey.step));
    distance_sum.push_back(task.survey.step.length(row.sum));
  }
  std::vector<io::SmallDataset> columns =
      output.is_hdf5()
          ? coordinates(*this)
          : std::vector<io::SmallDataset>{{"vertex", "sources", task.problem.vertices.column(task.sources)}};
  columns.push_back({"reachable", "sources", reachable});
  columns.push_back({"eccentricity", "sources", eccentricity, {{"units", units}}});
  columns.push_back({"distance_sum", "sources", distance_sum, {{"units", units}}});
  output.write_table(columns);
}

void ApspOutput::write_path(int64_t end) const {
  const apsp::Route route = apsp::find_route(context, task, solution, end);
  if (route.vertices.empty()) {
    context.console.notice(fmt::format("there is no path from {} to {}",
                                       task.problem.vertices.name(task.sources.front()),
                                       task.problem.vertices.name(end)));
  }
  output.write_table({{"vertex", "hop", task.problem.vertices.column(route.vertices)},
                      {"distance", "hop", route.distances, {{"units", units}}}});
}

}  // namespace rankwise::cli
