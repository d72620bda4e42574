// A tree is trained on the rows of all ranks, and then serves each rank alone.
#include <mpi.h>

#include <cstdio>
#include <rankwise/error.hpp>
#include <rankwise/tree.hpp>
#include <vector>

namespace {

/// Ferries stay in port in a gale, and in fog.
rankwise::TreeModel learn_when_ferries_sail() {
  rankwise::Context context(MPI_COMM_WORLD);
  std::vector<double> weather;
  std::vector<int> sails;
  for (int day = context.rank(); day < 1000; day += context.size()) {
    const int wind = day % 40;
    const int visibility = day / 40;
    weather.insert(weather.end(), {1.0 * wind, 1.0 * visibility});
    sails.push_back(wind < 34 && visibility >= 2 ? 1 : 0);
  }
  return rankwise::train_tree(context, rankwise::View(weather.data(), {std::ssize(sails), 2}), sails,
                              {.max_depth = 4});
}

bool forecast(const rankwise::TreeModel& model, bool prints) {
  rankwise::Context alone;
  const std::vector<double> days{12, 20, 38, 20, 12, 1};
  bool was_refused = false;
  try {
    model.predict(alone, rankwise::View(days.data(), {2, 3}));
  } catch (const rankwise::InputError& error) {
    was_refused = true;
    if (prints) std::printf("%s\n", error.what());
  }

  const auto sails =
      model.predict(alone, rankwise::View(days.data(), {3, 2})).prediction.to_vector<int64_t>();
  if (prints)
    std::printf("%ld leaves; calm %ld, gale %ld, fog %ld\n", model.leaves(), sails[0], sails[1], sails[2]);
  return was_refused && sails == std::vector<int64_t>{1, 0, 0};
}

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool is_right = forecast(learn_when_ferries_sail(), rank == 0);
  MPI_Finalize();
  return is_right ? 0 : 1;
}
