#include "src/io/sources/standard_input.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <memory>

#include "src/core/base/spill_buffer.hpp"

namespace rankwise::io {

void spool_standard_input(const ReadTeam& team) {
  constexpr size_t block_bytes = 1 << 24;
  std::string folder = team.scratch;
  World& world = *team.world;
  const std::unique_ptr<FILE, int (*)(FILE*)> copy(
      fdopen(open_scratch_file(folder, "for standard input"), "w"), std::fclose);
  if (!copy) throw fault("cannot copy standard input: {}", std::strerror(errno));
  for (std::string block(block_bytes, '\0'); block.size() == block_bytes;) {
    if (world.is_root()) block.resize(std::fread(block.data(), 1, block_bytes, stdin));
    if (world.is_root() && std::ferror(stdin) != 0)
      throw bad_input("cannot read standard input: {}", std::strerror(errno));
    block = world.broadcast(std::move(block));
    if (std::fwrite(block.data(), 1, block.size(), copy.get()) != block.size() ||
        std::fflush(copy.get()) != 0)
      throw no_scratch_file(folder, "for standard input", std::strerror(errno));
  }
  if (dup2(fileno(copy.get()), STDIN_FILENO) < 0)
    throw fault("cannot replace standard input: {}", std::strerror(errno));
  world.agree();
}

}  // namespace rankwise::io
