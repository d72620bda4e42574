#include "src/io/text/survey_ahead.hpp"

#include "src/io/tables/header.hpp"
#include "src/io/text/text_survey.hpp"
#include "src/io/text/text_table.hpp"

namespace rankwise::io {
namespace {

/// Collective. `own` has a list for each survey of this rank, and the result one for each of all.
template <class T>
std::vector<std::vector<T>> lists_of_all_ranks(World& world, const std::vector<std::vector<T>>& own) {
  std::vector<size_t> sizes;
  std::vector<T> items;
  for (const std::vector<T>& list : own) {
    sizes.push_back(list.size());
    items.insert(items.end(), list.begin(), list.end());
  }
  items = world.all_gather_joined(items);
  std::vector<std::vector<T>> lists;
  auto next = items.begin();
  for (const size_t size : world.all_gather_joined(sizes)) {
    lists.emplace_back(next, next + static_cast<int64_t>(size));
    next += static_cast<int64_t>(size);
  }
  return lists;
}

/// Collective. They have kept no cells.
ReadOptions::Surveys surveys_of_all_ranks(World& world, const ReadOptions::Surveys& own) {
  const auto gather = [&](auto list_of) {
    std::vector<decltype(list_of(std::string(), TextSurvey()))> lists;
    for (const auto& [key, survey] : own) lists.push_back(list_of(key, *survey));
    return lists_of_all_ranks(world, lists);
  };
  const auto field = [&]<class T>(std::vector<T> TextSurvey::*member) {
    return gather([=](const std::string& /*key*/, const TextSurvey& survey) { return survey.*member; });
  };
  const auto keys = gather([](const std::string& key, const TextSurvey& /*survey*/) {
    return std::vector(key.begin(), key.end());
  });
  const auto findings = gather(
      [](const std::string& /*key*/, const TextSurvey& survey) { return std::vector<TextFindings>{survey}; });
  const auto stretches = field(&TextSurvey::stretches);
  const auto first_rows = field(&TextSurvey::first_rows);
  const auto profiles = field(&TextSurvey::profiles);
  const auto empty_rows = field(&TextSurvey::empty_rows);
  ReadOptions::Surveys all;
  for (size_t index = 0; index < keys.size(); ++index) {
    all[{keys[index].begin(), keys[index].end()}] = std::make_shared<TextSurvey>(TextSurvey{
        findings[index].front(), stretches[index], first_rows[index], profiles[index], empty_rows[index]});
  }
  return all;
}

}  // namespace

void survey_ahead(const std::vector<Source>& files, const ReadOptions& options,
                  const Table::Conventions& conventions) {
  const ReadTeam& team = options.team;
  const int64_t count = std::ssize(files);
  if (team.workers == 1 || count == 0) return;
  const bool are_cut =
      count < 4 * team.workers && LineBlocks(options.text_file(files.front().path), 0).is_seekable();
  if (std::ranges::max(team.join(count, std::vector{are_cut ? 1 : 0})) == 1) return;

  std::vector<ReadOptions::Surveys> found(count);
  team.run(count, [&](int64_t file) {
    if (is_surveyed(files[file].path, options)) return;
    ReadOptions alone = options;
    alone.team = {.free_bytes = team.free_bytes};
    alone.surveys = std::make_shared<ReadOptions::Surveys>();
    alone.use = std::make_shared<OptionUse>();
    try {
      open_text_table(files[file], alone, Logger(),
                      {header_among_words, {}, conventions.widths, false, conventions.names_ends});
    } catch (const Refusal&) {
      // It comes again when the file is opened in its turn, if it is an error there.
    }
    found[file] = std::move(*alone.surveys);
  });
  ReadOptions::Surveys own;
  for (ReadOptions::Surveys& surveys : found) own.merge(surveys);
  options.surveys->merge(team.shares(count) ? surveys_of_all_ranks(*team.world, own) : own);
}

}  // namespace rankwise::io
