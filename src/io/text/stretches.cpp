// Whether a line starts a record or lies inside quotes depends on all the text before it. So each task
// guesses that its first line does, and walks to the end of its share. A task that has not started where the
// one before it ended walks again.
#include "src/io/text/stretches.hpp"

#include <filesystem>
#include <fstream>

#include "src/io/sources/limits.hpp"

namespace rankwise::io {
namespace {

struct Walk {
  int64_t begin = -1;
  int64_t end = 0;
  int64_t lines = 0;
  bool was_refused = false;
};

/// The first at or after `offset`, which is not 0.
int64_t start_of_line(const TextFile& file, int64_t offset) {
  std::ifstream text(file.path, std::ios::binary);
  text.seekg(offset - 1);
  for (int64_t at = offset; at < offset + limits::line_bytes; ++at) {
    const int letter = text.get();
    if (!text || letter == '\n' || (letter == '\r' && text.peek() != '\n')) return at;
  }
  return offset;
}

Walk walk(const TextFile& file, const Dialect& dialect, int64_t begin, int64_t end) {
  try {
    Records records(file, dialect, {{begin, 0}, end});
    records.skip_to_end();
    return {begin, records.position().offset, records.position().line};
  } catch (const Refusal&) {
    return {begin, start_of_line(file, end), 0, true};
  }
}

int64_t seekable_bytes(const TextFile& file) {
  const auto size =
      LineBlocks(file, 0).is_seekable() ? static_cast<int64_t>(std::filesystem::file_size(file.path)) : 0;
  // A file that is growing must not give the ranks different plans.
  return file.team.world != nullptr ? file.team.world->all_gather(size).front() : size;
}

/// Equal shares of the bytes, one for each task.
struct Cuts {
  int64_t first;
  int64_t bytes;
  int64_t tasks;

  /// Collective.
  Cuts(const TextFile& file, Position from, int64_t least_bytes)
      : first(from.offset),
        bytes(seekable_bytes(file) - first),
        tasks(
            std::clamp<int64_t>(bytes / std::max(least_bytes, file.team.task_bytes), 1, file.team.workers)) {}

  int64_t before(int64_t task) const { return first + bytes / tasks * task; }
};

}  // namespace

std::vector<Stretch> guess_stretches(const TextFile& file, Position from, int64_t least_bytes) {
  const Cuts cuts(file, from, least_bytes);
  std::vector<Stretch> stretches(cuts.tasks, {from});
  const Range own = file.team.own(cuts.tasks);
  for (int64_t task = own.begin; task < own.end; ++task) {
    if (task > 0) stretches[task].begin = {start_of_line(file, cuts.before(task)), guessed_line};
    if (task + 1 < cuts.tasks) stretches[task].end = cuts.before(task + 1);
  }
  return stretches;
}

std::vector<Stretch> cut_into_stretches(const TextFile& file, const Dialect& dialect, Position from,
                                        int64_t least_bytes) {
  const ReadTeam& team = file.team;
  const Cuts cuts(file, from, least_bytes);
  const int64_t tasks = cuts.tasks;
  std::vector<Walk> walks(tasks);
  while (true) {
    std::vector<Stretch> stretches{{from}};
    size_t task = 0;
    for (; task + 1 < walks.size() && walks[task].begin == stretches.back().begin.offset; ++task) {
      // Whoever reads this stretch meets the same fault, and then knows its line.
      if (walks[task].was_refused) return stretches;
      stretches.back().end = walks[task].end;
      stretches.push_back({{walks[task].end, stretches.back().begin.line + walks[task].lines}});
    }
    if (task + 1 == walks.size()) return stretches;

    walks = team.map(tasks, [&](int64_t own) {
      if (own + 1 == tasks) return Walk{};
      const int64_t begin = own == 0                ? from.offset
                            : walks[own].begin >= 0 ? walks[own - 1].end
                                                    : start_of_line(file, cuts.before(own));
      return begin == walks[own].begin ? walks[own] : walk(file, dialect, begin, cuts.before(own + 1));
    });
  }
}

}  // namespace rankwise::io
