#include "src/io/arrow/arrow_io.hpp"

namespace rankwise::io {
namespace {

constexpr const char* lack_of_arrow =
    "this rankwise was built without Arrow; run jobs/install-packages.sh build, and build it again";

}  // namespace

TablePointer open_arrow_table(const Source& source, const ReadOptions& /*options*/,
                              const Logger& /*logger*/) {
  throw bad_input("{} is Parquet or Arrow, and {}", source.path, lack_of_arrow);
}

std::unique_ptr<ParquetWriter> ParquetWriter::open(PendingFile& file) {
  throw wrong_usage("{} would be Parquet, and {}", file.final_path(), lack_of_arrow);
}

}  // namespace rankwise::io
