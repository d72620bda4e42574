// Each rank has the graph and a share of the sources, whose rows it finds a window at a time.
#include "comm/partition.hpp"
#include "src/apsp/answers.hpp"
#include "src/apsp/row_finder.hpp"
#include "src/apsp/sparse_plan.hpp"

namespace rankwise::apsp {
namespace {

// Larger batches are written no faster.
constexpr int64_t ample_spare_bytes = int64_t{128} << 20;

class WindowedSolution final : public SparseSolution {
 public:
  WindowedSolution(const JobContext& context, const Task& task, const EdgeList& list, bool with_paths)
      : context_(context),
        task_(task),
        graph_(task.problem, list, task.survey),
        vertices_(graph_.out.vertices()),
        rows_{0, std::ssize(task.sources)},
        own_(share_of(context.world.rank())),
        host_sources_(task.sources.begin(), task.sources.end()) {
    Device& device = context.device;
    const SparseSize size{vertices_, graph_.out.edges(), std::ssize(task.sources)};
    size.require_memory(context, graph_.type());
    sources_ = {device, host_sources_};
    potentials_ = {device, graph_.potentials};
    if (with_paths) edges_.emplace(device, graph_.out, graph_.type());
    spare_bytes_ = std::max(vertices_ * SparseSize::bytes_per_written_cell,
                            std::min(ample_spare_bytes, device.memory_left() / 8));
    const int64_t most_own = share_of(0).size();
    finder_ = make_row_finder(context, graph_, choose_search(graph_, most_own), most_own,
                              device.memory_left() - spare_bytes_);
  }

  void require_fit(ElementType type) override { output_type_ = type; }
  int64_t spare_bytes() const override { return spare_bytes_; }

  std::vector<Batch> batches(int64_t most_rows) const override {
    std::vector<Batch> found;
    for (int rank = 0; rank < context_.world.size(); ++rank) {
      for (const Range window : share_of(rank).pieces(finder_->most_rows())) {
        for (const Range rows : window.pieces(most_rows)) found.push_back({rows, rank});
      }
    }
    return found;
  }

  DistanceRows rows_of(Range rows) override {
    if (!held_.sources().contains(rows.begin)) {
      const int64_t first = rows.begin - (rows.begin - own_.begin) % finder_->most_rows();
      find(Range{first, first + finder_->most_rows()}.within(own_));
    }
    return held_.of(rows);
  }

  int64_t rows_at_once() const override { return finder_->most_rows() * context_.world.size(); }

  void turn_to(Range rows) override {
    rows_ = rows;
    own_ = share_of(context_.world.rank());
    summaries_.clear();
    held_ = {};
  }

  Adjacency edges() override { return edges_.value().view(); }

  std::vector<RowSummary> summaries() override {
    Progress progress(context_.logger, "shortest paths");
    while (std::ssize(summaries_) < own_.size()) {
      progress.update(std::ssize(summaries_), own_.size());
      rows_of(Range{0, 1}.shifted(own_.begin + std::ssize(summaries_)));
    }
    return context_.world.all_gather_joined(summaries_);
  }

 private:
  Range share_of(int rank) const {
    return Partition(rows_.size(), context_.world.size()).share(rank).shifted(rows_.begin);
  }

  void find(Range window) {
    const auto phase = context_.during(Phase::compute);
    context_.world.refuse_if_cancelled();
    held_ = {
        finder_->find(std::span(host_sources_).subspan(window.begin, window.size()), sources_.slice(window)),
        window.begin,
        vertices_,
        potentials_.span(),
        sources_.span().address(),
        task_.targets};
    if (window.begin != own_.begin + std::ssize(summaries_)) return;

    std::ranges::copy(list_summaries(context_, held_), std::back_inserter(summaries_));
    if (output_type_ == type_of<double>) return;
    int64_t row = window.begin;
    for (const Misfit misfit : list_misfits(context_, task_, held_, output_type_))
      refuse_misfit(task_, task_.sources[row++], misfit, output_type_);
  }

  JobContext context_;
  Task task_;
  SparseGraph graph_;
  int64_t vertices_;
  Range rows_;
  Range own_;
  std::vector<int32_t> host_sources_;
  Buffer<int32_t> sources_;
  Buffer<int64_t> potentials_;
  std::optional<DeviceLists> edges_;
  int64_t spare_bytes_ = 0;

  std::unique_ptr<RowFinder> finder_;
  DistanceRows held_;

  ElementType output_type_ = type_of<double>;
  std::vector<RowSummary> summaries_;  ///< Of the own rows that have been found.
};

}  // namespace

std::unique_ptr<SparseSolution> sparse_solution(const JobContext& context, const Task& task,
                                                const EdgeList& list, bool with_paths) {
  const auto phase = context.during(Phase::compute);
  return std::make_unique<WindowedSolution>(context, task, list, with_paths);
}

}  // namespace rankwise::apsp
