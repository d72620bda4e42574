// Shortest paths whole: the choice of a method, the survey of the weights, and the solution.
#pragma once

#include "src/apsp/method_choice.hpp"
#include "src/apsp/result_rows.hpp"
#include "src/apsp/routes.hpp"

namespace rankwise::apsp {

struct Request {
  Method method = Method::automatic;
  std::optional<Step> grid = {};
  std::optional<std::vector<int64_t>> sources = {};  ///< Positions. None stands for all.
  RowOutputs rows = {};
  bool has_route = false;  ///< Whether `route_to` will be called. There is then one source.
};

class Solver {
 public:
  /// Collective. Refuses weights that cannot be used. `graph` must outlive it, and a matrix in it may become
  /// a list. `checkpoint` may be null.
  Solver(const JobContext& context, Graph& graph, Request request, Checkpointer* checkpoint = nullptr);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  std::string describe_plan() const;

  /// Collective. The rows live as long as this does.
  ResultRows& solve();
  /// Its sources are listed by `solve`.
  const Task& task() const { return task_; }
  /// Collective, after `solve`.
  Route route_to(int64_t end) const { return find_route(context_, task_, *solution_, end); }

 private:
  int64_t source_count() const {
    return request_.sources ? std::ssize(*request_.sources) : graph_.vertices.size();
  }
  Method method() const;

  JobContext context_;
  const Graph& graph_;
  Request request_;
  Checkpointer* checkpoint_;
  const EdgeList* edges_;  ///< Null for the dense method.
  std::unique_ptr<WeightSource> weights_;
  Problem problem_;
  Survey survey_;
  std::vector<int64_t> sources_;
  Task task_{problem_, survey_, sources_};
  std::unique_ptr<Solution> solution_;
  std::unique_ptr<ResultRows> rows_;
};

}  // namespace rankwise::apsp
