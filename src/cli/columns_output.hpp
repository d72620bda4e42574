// The sink of the commands that work on columns.
#pragma once

#include "rankwise/sink.hpp"
#include "src/cli/columns_input.hpp"
#include "src/cli/key_output.hpp"

namespace rankwise::cli {

class ColumnsOutput : public Sink {
 public:
  /// Collective. `input` must outlive it.
  ColumnsOutput(Invocation& invocation, const ColumnsInput& input)
      : invocation_(invocation), team_(invocation.team()), input_(input), keys_(input.keys, team_.threads) {}

  void open(const std::vector<Dataset>& datasets) override;
  void write(const std::string& dataset, Indices start, Indices count, const void* values) override;

  int64_t groups() const { return keys_.groups(); }
  /// Collective.
  void close() {
    results_->close([&] { return table(); });
  }

 protected:
  io::Output& output() const { return invocation_.output(); }
  const ColumnsInput& input() const { return input_; }
  const Keys& keys() const { return keys_; }
  /// A line for each column of each group, which starts with the keys and the column's name.
  io::CsvTable table_of_columns() const;

 private:
  /// Its large datasets are these, in their order. May refuse.
  virtual io::FileLayout layout_of(const std::vector<Dataset>& datasets) const = 0;
  /// Of those that hold codes, by their places.
  virtual std::map<size_t, io::TextDictionary> texts() const { return {}; }
  virtual io::CsvTable table() const = 0;

  Invocation& invocation_;
  io::ReadTeam team_;
  const ColumnsInput& input_;
  Keys keys_;
  std::vector<Dataset> open_;
  std::optional<io::Results> results_;
};

}  // namespace rankwise::cli
