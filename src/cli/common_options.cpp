#include "src/cli/common_options.hpp"
#include "src/cli/input_options.hpp"

#include <filesystem>
#include <limits>

#include "rankwise/paths.hpp"

namespace rankwise::cli {

OptionGroup options_of_every_command() {
  return {
      "Every command",
      {
          {"output,o", "FILE",
           ".csv or - for CSV; .parquet; .npy; .h5, .hdf5 or .nc for HDF5 (default: CSV on standard output)"},
          {"force", nullptr, "replace an existing output"},
          {"device", "auto|gpu|cpu", "auto takes the GPUs if the work repays starting them"},
          {"comm", "auto|nccl|mpi", "between GPUs; auto is NCCL if each rank has its own"},
          {"comm-timeout", "SECONDS", "how long a rank waits for the others (default 1800)"},
          {"memory", "SIZE", "a rank's limit for working data, such as 64M or 20G"},
          {"scratch", "DIR", "for input that passes that limit (default: the temporary folder)"},
          {"threads", "N", "a rank's CPU threads (default: its share of the cores)"},
          {"report", "FILE", "write times, memory and the result as JSON"},
          {"config", "FILE", "read options from 'name = value' lines"},
          {"dry-run", nullptr, "check the inputs and print the plan; compute nothing"},
          {"quiet", nullptr, "print only warnings and errors"},
          {"help,h", nullptr, "show this text"},
      }};
}

MachineOptions machine_options(const Arguments& arguments) {
  constexpr int64_t most_threads = 4096;
  const auto device = arguments.choice<DeviceChoice>(
      "device", {{"auto", DeviceChoice::automatic}, {"gpu", DeviceChoice::gpu}, {"cpu", DeviceChoice::cpu}});
  const auto comm = arguments.choice<CommChoice>(
      "comm", {{"auto", CommChoice::automatic}, {"nccl", CommChoice::nccl}, {"mpi", CommChoice::mpi}});
  const std::string scratch = arguments.text("scratch").value_or("");
  if (std::error_code error; arguments.has("scratch") && !std::filesystem::is_directory(scratch, error))
    throw arguments.unsuitable("scratch", "a folder that every host has");
  return {device.value_or(DeviceChoice::automatic), comm.value_or(CommChoice::automatic),
          arguments.size("memory"), arguments.integer("threads", 1, most_threads), scratch};
}

OptionGroup options_for_long_runs() {
  return {"Long runs",
          {
              {"checkpoint", "FILE", "save the work here, and go on from what is there"},
              {"checkpoint-every", "SECONDS", "the time between saves (default 600)"},
              {"time-limit", "SECONDS", "then save and exit with 75, as on SIGUSR1 or SIGTERM"},
          }};
}

OptionGroup options_for_reading() {
  return {"Reading",
          {
              {"missing", "LIST", "more values that stand for a missing one"},
              {"header", "yes|no", "whether a table's first line names its columns"},
              {"delimiter", "MARK", "what separates cells: a character, 'tab' or 'space'"},
              {"decimal", ".|,", "the decimal mark; the other then separates thousands"},
              {"skip-rows", "N", "pass over the first N lines of a text file"},
              {"comments", "yes|no", "whether a line that starts with # or % and fits as a row is skipped"},
              {"encoding", "NAME", "of text that is not UTF-8, such as WINDOWS-1252 or UTF-16"},
              {"text", "SELECTION", "take these columns as text"},
              {"numbers", "SELECTION", "take these columns as numbers"},
              {"valid-range", "use|ignore", "whether a value outside a dataset's valid range is missing"},
              {"pair", "position", "join files and match keys by position, whatever their coordinates"},
          }};
}

io::ReadOptions read_options(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  io::ReadOptions options;
  options.team = invocation.team();
  options.use = invocation.option_use();
  options.comments = arguments.choice<bool>("comments", {{"yes", true}, {"no", false}});
  options.uses_valid_range = arguments.choice<bool>("valid-range", {{"use", true}, {"ignore", false}});
  options.pairs_by_position = arguments.choice<bool>("pair", {{"position", true}}).has_value();
  options.encoding = arguments.text("encoding").value_or("");
  if (arguments.has("encoding") && !io::is_encoding(options.encoding))
    throw arguments.unsuitable("encoding", "a name that 'iconv -l' lists");
  options.as_text = io::split_list(arguments.text("text").value_or(""));
  options.as_numbers = io::split_list(arguments.text("numbers").value_or(""));
  const auto rows = RowChoice::read(arguments);
  options.lacks_rows = !rows && arguments.offers("rows");
  if (rows) options.rows_end = rows->end.value_or(options.rows_end);
  options.header = arguments.choice<bool>("header", {{"yes", true}, {"no", false}});
  options.decimal =
      arguments.choice<char>("decimal", {{".", '.'}, {",", ','}, {"point", '.'}, {"comma", ','}});
  options.skip_rows = arguments.integer("skip-rows", 0, std::numeric_limits<int64_t>::max()).value_or(0);
  if (const auto mark = arguments.text("delimiter");
      mark && mark->size() == 1 && mark != "\"" && mark != "\n") {
    options.delimiter = mark->front();
  } else {
    options.delimiter = arguments.choice<char>(
        "delimiter", {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"\\t", '\t'}, {"space", ' '}});
  }
  if (const auto list = arguments.text("missing")) {
    options.missing = io::split_list(*list);
    if (options.missing.empty()) options.missing.emplace_back();  // the empty cell itself
  }
  options.ignore = io::split_list(arguments.text("ignore").value_or(""));
  return options;
}

OptionGroup options_for_graphs() {
  return {"Graphs",
          {
              {"undirected", nullptr, "every edge leads both ways"},
              {"directed", nullptr, "each edge leads one way, whatever the file declares"},
              {"unweighted", nullptr, "every edge weighs 1"},
              {"format", "NAME", "edges, matrix, mtx, dimacs, metis or graphml (default: as it looks)"},
              {"zero-edges", nullptr, "in a matrix, 0 is an edge and not the lack of one"},
          }};
}

io::GraphOptions graph_options(const Invocation& invocation) {
  using io::GraphFormat;
  const Arguments& arguments = invocation.arguments();
  const std::string direction = arguments.one_of({"directed", "undirected"});
  return {arguments.choice<GraphFormat>("format", {{"edges", GraphFormat::edges},
                                                   {"matrix", GraphFormat::matrix},
                                                   {"mtx", GraphFormat::mtx},
                                                   {"dimacs", GraphFormat::dimacs},
                                                   {"metis", GraphFormat::metis},
                                                   {"graphml", GraphFormat::graphml}}),
          direction == "undirected",
          arguments.has("unweighted"),
          arguments.has("zero-edges"),
          read_options(invocation),
          direction == "directed"};
}

std::string only_operand(const Arguments& arguments, const std::string& command) {
  const std::vector<std::string>& operands = arguments.operands();
  if (operands.size() == 1) return operands.front();
  throw wrong_usage(
      "{} takes one source, not {}; {}", command, operands.size(),
      operands.empty() ? "see --help" : "to join files, give a pattern in quotes, such as 'part_*.csv'");
}

std::optional<double> read_grid(const Arguments& arguments) {
  const auto grid = arguments.positive_number("grid");
  if (grid && !is_grid(*grid))
    throw arguments.unsuitable("grid", "a power of two, or a decimal of at most 15 digits and 18 places");
  return grid;
}

}  // namespace rankwise::cli
