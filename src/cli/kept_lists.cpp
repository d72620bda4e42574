#include "src/cli/kept_lists.hpp"

#include <nlohmann/json.hpp>

namespace rankwise::cli {
namespace {

constexpr int64_t least_room_for_lists = 16 << 20;

template <class T>
std::vector<T> first_of_each(std::span<const T> lists, int64_t length, int64_t k) {
  std::vector<T> firsts;
  for (auto list = lists.begin(); list != lists.end(); list += length)
    firsts.insert(firsts.end(), list, list + k);
  return firsts;
}

}  // namespace

KeptLists::KeptLists(const io::ReadTeam& team, int64_t length, bool needs_order)
    : log_(std::max(team.kept_bytes, least_room_for_lists), team.scratch),
      threads_(team.threads),
      length_(length),
      needs_order_(needs_order) {}

void KeptLists::write(const std::string& dataset, Indices start, Indices count, const void* values) {
  if (dataset != "neighbors" && dataset != "distances") return;
  const Box box = box_at(start, count);
  const auto cells = static_cast<size_t>(volume(box));
  const std::byte* const kept = log_.append({static_cast<const std::byte*>(values), 8 * cells}, threads_);
  if (dataset == "neighbors") {
    rounds_.back().push_back({box[0], {reinterpret_cast<const int64_t*>(kept), cells}});
  } else {
    rounds_.back().back().distances = {reinterpret_cast<const double*>(kept), cells};
  }
}

int64_t KeptLists::choose_k(const NeighborIndex& index, SearchOptions options, const std::vector<int64_t>& ks,
                            const Score& blank, const Logger& logger, Json& result) const {
  options.probabilities = false;
  std::pair best(HUGE_VAL, ks.front());
  for (const int64_t k : ks) {
    options.k = k;
    Score score = blank;
    for (const std::vector<Piece>& round : rounds_) {
      for (const Piece& piece : round) {
        score.add(piece.queries,
                  index.vote(piece.neighbors, piece.distances, length_, options).prediction.data());
        log_.page_out();
      }
      score.end_round();
    }
    const std::optional<double> figure = score.figure();
    if (!figure)
      throw bad_input("a list of k is chosen from by true answers, and no query has one; see --truth");
    result["scores"][std::to_string(k)] = *figure;
    logger.notice(score.classes ? fmt::format("k = {}: {:.2f}% correct", k, 100 * *figure)
                                : fmt::format("k = {}: root mean square error {:.6g}", k, *figure));
    best = std::min(best, {score.classes ? -*figure : *figure, k});
  }
  result["k"] = best.second;
  logger.notice(fmt::format("the output is that of k = {}", best.second));
  return best.second;
}

void KeptLists::replay(const NeighborIndex& index, const SearchOptions& options, Sink& sink) const {
  for (const std::vector<Piece>& round : rounds_) {
    for (const Piece& piece : round) {
      const auto write = [&](const char* dataset, int64_t width, const void* values) {
        sink.write(dataset, std::array<int64_t, 2>{piece.queries.begin, 0},
                   std::array{piece.queries.size(), width}, values);
      };
      const NeighborResult votes = index.vote(piece.neighbors, piece.distances, length_, options);
      write("neighbors", options.k, first_of_each(piece.neighbors, length_, options.k).data());
      write("distances", options.k, first_of_each(piece.distances, length_, options.k).data());
      write("prediction", 1, votes.prediction.data());
      if (options.probabilities)
        write("probabilities", votes.probabilities.shape().back(), votes.probabilities.data());
      log_.page_out();
    }
    sink.end_round();
  }
}

}  // namespace rankwise::cli
