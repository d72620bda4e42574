#include "comm/turns.hpp"

#include <numeric>

namespace rankwise {

Turns::Turns(World& world, Device& device)
    : world_(world), device_(device), scratch_(device.stream().allocate(1)) {
  world_.agree();
  begin_turn();
}

Turns::~Turns() {
  if (world_.turns_ == this) end_turn();
}

void Turns::let_pass(int turns) const {
  if (world_.size() == 1) return;
  world_.watchdog().watch("their turns", [&] {
    for (int64_t nothing = 0; turns > 0; --turns) world_.control().all_reduce({&nothing, 1}, Reduction::min);
  });
}

void Turns::begin_turn() {
  device_.urgent_stream().synchronize();
  device_.stream().synchronize();
  let_pass(world_.rank() + 1);
  // A GPU takes a while to come back from another process.
  device_.stream().zero({scratch_.get(), 1});
  device_.stream().synchronize();
  world_.turns_ = this;
  turn_ = {};
}

void Turns::end_turn() {
  device_.urgent_stream().synchronize();
  device_.stream().synchronize();
  nanoseconds_.push_back(static_cast<int64_t>(1e9 * turn_.seconds()));
  world_.turns_ = nullptr;
  let_pass(world_.size() - world_.rank());
}

void Turns::between(const std::function<void()>& collective) {
  end_turn();
  collective();
  begin_turn();
}

double Turns::finish() {
  end_turn();
  if (world_.size() > 1)
    world_.wait("their times", [&] { world_.control().all_reduce(nanoseconds_, Reduction::max); });
  return 1e-9 * static_cast<double>(std::reduce(nanoseconds_.begin(), nanoseconds_.end()));
}

}  // namespace rankwise
