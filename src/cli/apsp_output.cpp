#include "src/cli/apsp_output.hpp"

#include "kernels/apsp/decode.hpp"
#include "src/apsp/answers.hpp"
#include "src/apsp/routes.hpp"
#include "src/io/writing/csv.hpp"

namespace rankwise::cli {
namespace {

std::vector<io::SmallDataset> coordinates(const ApspOutput& job) {
  const Vertices& vertices = job.task.problem.vertices;
  return {{"sources", "sources", vertices.column(job.task.sources)},
          {"vertices", "vertices", vertices.column(vertices.all_positions())}};
}

void write_hdf5_matrix(const ApspOutput& job, apsp::ResultRows& matrix, ElementType type,
                       bool with_predecessors) {
  const std::vector<std::pair<std::string, int64_t>> axes{{"sources", job.task.sources.size()},
                                                          {"vertices", job.task.problem.vertices.size()}};
  io::FileLayout layout{coordinates(job), {{"distances", axes, type, {{"units", job.units}}}}};
  apsp::OutputTypes::visit(type, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) layout.large.front().fill_value = apsp::no_path<T>;
  });
  if (with_predecessors) layout.large.push_back({"predecessors", axes, type_of<int32_t>});

  std::vector<std::vector<Range>> by_owner(job.context.world.size());
  for (const apsp::Batch& batch : matrix.batches()) by_owner[batch.owner].push_back(batch.rows);
  const std::vector<Range>& own = by_owner[job.context.world.rank()];
  const auto turns = std::ssize(std::ranges::max(by_owner, {}, &std::vector<Range>::size));
  io::Hdf5Writer writer = job.output.open_hdf5(layout);
  Progress progress(job.context.logger, "writing");
  for (int64_t turn = 0; turn < turns; ++turn) {
    matrix.offer_stop();
    if (turn >= std::ssize(own)) continue;
    const apsp::HostRows rows = matrix.rows_of(own[turn]);
    writer.write_rows("distances", own[turn].begin, rows.lengths);
    if (with_predecessors) writer.write_rows("predecessors", own[turn].begin, rows.predecessors);
    progress.update(turn + 1, std::ssize(own));
  }
  writer.close();
}

template <class T>
std::string csv_lines(const std::vector<std::string>& names, std::span<const int64_t> sources,
                      const apsp::HostRows& rows) {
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

void write_csv_matrix(const ApspOutput& job, apsp::ResultRows& matrix, ElementType type,
                      bool with_predecessors) {
  const Vertices& vertices = job.task.problem.vertices;
  std::vector<std::string> names(vertices.size());
  for (int64_t vertex = 0; vertex < vertices.size(); ++vertex) {
    names[vertex] = vertices.has_names() ? io::csv_cell(vertices.name(vertex)) : vertices.name(vertex);
  }

  World& world = job.context.world;
  world.agree();
  job.output.append(with_predecessors ? "source,target,distance,predecessor\n" : "source,target,distance\n");
  Progress progress(job.context.logger, "writing");
  for (const apsp::Batch& batch : matrix.batches()) {
    if (job.output.is_file()) matrix.offer_stop();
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

void ApspOutput::write_matrix(apsp::ResultRows& matrix, ElementType type, bool with_predecessors) const {
  const auto phase = context.during(Phase::write);
  (output.is_hdf5() ? write_hdf5_matrix : write_csv_matrix)(*this, matrix, type, with_predecessors);
}

void ApspOutput::write_summary(const std::vector<apsp::RowSummary>& summaries) const {
  const auto [reachable, eccentricity, distance_sum] = apsp::SummaryColumns(summaries, task.survey.step);
  std::vector<io::SmallDataset> columns =
      output.is_hdf5() ? coordinates(*this) : std::vector<io::SmallDataset>();
  if (!output.is_hdf5()) columns.push_back({"vertex", "sources", task.problem.vertices.column(task.sources)});
  columns.push_back({"reachable", "sources", reachable});
  columns.push_back({"eccentricity", "sources", eccentricity, {{"units", units}}});
  columns.push_back({"distance_sum", "sources", distance_sum, {{"units", units}}});
  output.write_table(columns);
}

void ApspOutput::write_path(const apsp::Route& route, int64_t end) const {
  if (route.vertices.empty()) {
    context.logger.notice(fmt::format("there is no path from {} to {}",
                                      task.problem.vertices.name(task.sources.front()),
                                      task.problem.vertices.name(end)));
  }
  output.write_table({{"vertex", "hop", task.problem.vertices.column(route.vertices)},
                      {"distance", "hop", route.distances, {{"units", units}}}});
}

}  // namespace rankwise::cli
