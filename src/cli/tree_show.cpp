#include <nlohmann/json.hpp>

#include "src/cli/command.hpp"
#include "src/io/models/onnx.hpp"
#include "src/io/models/tree_formats.hpp"

namespace rankwise::cli {
namespace {

using io::TreeFormat;

constexpr size_t text_bytes_at_once = 1 << 20;

TreeFormat read_tree_format(const Arguments& arguments, const std::string& extension) {
  return arguments
      .choice<TreeFormat>("format", {{"text", TreeFormat::text},
                                     {"dot", TreeFormat::dot},
                                     {"json", TreeFormat::json},
                                     {"importances", TreeFormat::importances}})
      .value_or(extension == ".json"                        ? TreeFormat::json
                : extension == ".dot" || extension == ".gv" ? TreeFormat::dot
                : extension == ".csv"                       ? TreeFormat::importances
                                                            : TreeFormat::text);
}

void run_tree_show(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  io::Output& output = invocation.output();
  if (arguments.operands().size() != 1)
    throw wrong_usage("tree show takes one model, not {}; see --help", arguments.operands().size());
  const auto max_depth = arguments.integer("max-depth", 0, std::numeric_limits<int64_t>::max());
  const auto tree = arguments.integer("tree", 0, std::numeric_limits<int64_t>::max());
  const TreeFormat format = read_tree_format(arguments, output.extension());
  const bool is_onnx = output.extension() == ".onnx";
  if (is_onnx && (max_depth || arguments.has("format")))
    throw wrong_usage("an ONNX file has whole trees in a format of its own; leave out --{}",
                      max_depth ? "max-depth" : "format");

  const auto reading = invocation.world().timings().during(Phase::read);
  io::Model model = io::read_model(invocation.input(arguments.operands().front()), invocation.threads());
  if (tree) model = model.with_only(*tree);
  invocation.start_without_job();
  if (invocation.is_dry_run()) {
    return invocation.finish_dry_run(fmt::format(
        "model: {}{}\n", model.describe(),
        model.kind().is_forest ? ""
                               : fmt::format(", of which {} would be shown",
                                             io::nodes_down_to(model.trees().front(), max_depth))));
  }

  const auto writing = invocation.world().timings().during(Phase::write);
  std::string text;
  if (invocation.world().is_root() && is_onnx) text = io::as_onnx(model);
  if (invocation.world().is_root() && !is_onnx) {
    io::show_model(model, format, max_depth, [&](std::string_view more) {
      if ((text += more).size() >= text_bytes_at_once) output.append(std::exchange(text, {}));
    });
  }
  output.append(text);
  Json result{
      {"nodes", model.trained.nodes()}, {"leaves", model.trained.leaves()}, {"depth", model.trained.depth()}};
  if (model.kind().is_forest) result["trees"] = model.trees().size();
  invocation.finish(result);
}

}  // namespace

Command tree_show_command() {
  return {"tree show",
          "print a tree or the importances of its features, or write a model as ONNX",
          "MODEL",
          "Here -o is a .txt, .dot, .gv, .json, .csv or .onnx file, and sets the default format.\n",
          "rankwise tree show model.h5 --format dot --max-depth 3 | dot -Tsvg > tree.svg",
          {{"Tree",
            {{"format", "NAME", "text (default), dot, json or importances"},
             {"max-depth", "N", "show nodes at this depth as leaves; the root is at 0"},
             {"tree", "N", "only this one of a forest, counted from 0"}}}},
          run_tree_show,
          {".txt", ".dot", ".gv", ".json", ".csv", ".onnx"}};
}

}  // namespace rankwise::cli
