#include <nlohmann/json.hpp>

#include "src/cli/command.hpp"
#include "src/io/models/tree_formats.hpp"

namespace rankwise::cli {
namespace {

constexpr size_t text_bytes_at_once = 1 << 20;

void run_tree_show(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  io::Output& output = invocation.output();
  if (arguments.operands().size() != 1)
    throw wrong_usage("tree show takes one model, not {}; see --help", arguments.operands().size());
  const auto max_depth = arguments.integer("max-depth", 0, std::numeric_limits<int64_t>::max());
  const std::string& extension = output.extension();
  const auto write =
      arguments
          .choice<decltype(&io::write_rules)>(
              "format", {{"text", io::write_rules}, {"dot", io::write_dot}, {"json", io::write_json}})
          .value_or(extension == ".json"                        ? io::write_json
                    : extension == ".dot" || extension == ".gv" ? io::write_dot
                                                                : io::write_rules);

  const auto reading = invocation.world().timings().during(Phase::read);
  const io::Model model = io::read_model(invocation.input(arguments.operands().front()));
  const int64_t shown = io::nodes_down_to(model.tree(), max_depth);
  invocation.start_without_job();
  if (invocation.is_dry_run()) {
    return invocation.finish_dry_run(
        fmt::format("model: {} by {}, {}, of which {} would be shown\n", name_of(model.tree().algorithm),
                    name_of(model.tree().criterion), counted(model.tree().size(), "node"), shown));
  }

  const auto writing = invocation.world().timings().during(Phase::write);
  std::string text;
  if (invocation.world().is_root()) {
    write(model, shown, [&](std::string_view more) {
      if ((text += more).size() >= text_bytes_at_once) output.append(std::exchange(text, {}));
    });
  }
  output.append(text);
  invocation.finish(
      {{"nodes", model.tree().size()}, {"leaves", model.trained.leaves()}, {"depth", model.trained.depth()}});
}

}  // namespace

Command tree_show_command() {
  return {"tree show",
          "print a decision tree as rules, for Graphviz or as JSON",
          "MODEL",
          "Here -o is a .txt, .dot, .gv or .json file, and sets the default format.\n",
          "rankwise tree show model.h5 --format dot --max-depth 3 | dot -Tsvg > tree.svg",
          {{"Tree",
            {{"format", "text|dot|json", "text by default"},
             {"max-depth", "N", "show nodes at this depth as leaves; the root is at 0"}}}},
          run_tree_show,
          {".txt", ".dot", ".gv", ".json"}};
}

}  // namespace rankwise::cli
