// The batches in which no row can pass `--where`, by what their files and folders say of them.
#pragma once

#include "src/io/arrow/arrow_dataset.hpp"
#include "src/io/tables/table.hpp"

namespace rankwise::io {

/// False where that is not certain. `column` is that of `table` which `test` names.
bool fails_throughout(const ArrowDataset& dataset, const ArrowDataset::Batch& batch, const Table& table,
                      int64_t column, const RowTest& test);

}  // namespace rankwise::io
