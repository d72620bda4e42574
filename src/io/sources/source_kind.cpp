#include "src/io/sources/source_kind.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <fstream>

#include "src/io/arrays/vector_files.hpp"
#include "src/io/tables/compound_rows.hpp"
#include "src/io/writing/hdf5_writer.hpp"

namespace rankwise::io {
namespace {

/// What to say of a file with such an extension that no reader recognises.
const std::map<std::string, const char*> complaints{
    {".h5", "is not a readable HDF5 file"},
    {".hdf5", "is not a readable HDF5 file"},
    {".nc", "is not a readable netCDF file"},
    {".npz", "is a zip archive; unzip it, and name a .npy file from it"},
    {".zip", "is a zip archive; unzip it, and name a file from it"},
    {".xlsx", "is a workbook; save the sheet as CSV in UTF-8"},
    {".ods", "is a workbook; save the sheet as CSV in UTF-8"},
    {".orc", "is ORC, which is not read; save it as Parquet"}};

bool is_old_matlab(const std::string& path) {
  std::string start(6, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "MATLAB";
}

SourceKind kind_of_datasets(const Source& source) {
  const auto file = DatasetFile::open(source.path);
  const std::string mark = file->attribute(converted_mark).text;
  if (mark.empty())
    return find_compound_rows(*file, source) ? SourceKind::compound_rows : SourceKind::datasets;
  if (file->attribute("format_version").numbers != std::vector<long double>{format_version} ||
      (mark != "table" && mark != "graph"))
    throw bad_input("{} was converted by a later release of rankwise; read it with that", source.path);
  return mark == "table"            ? SourceKind::converted_table
         : source.selection.empty() ? SourceKind::converted_graph
                                    : SourceKind::datasets;
}

}  // namespace

bool is_arrow_file(const std::string& path) {
  for (const char* extension : {".parquet", ".pq", ".arrow", ".arrows", ".feather", ".ipc"}) {
    if (boost::iends_with(path, extension)) return true;
  }
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return false;
  std::ifstream file(path, std::ios::binary);
  std::string start(6, ' ');
  std::string end(6, ' ');
  file.read(start.data(), std::ssize(start))
      .seekg(-std::ssize(end), std::ios::end)
      .read(end.data(), std::ssize(end));
  return (start.starts_with("PAR1") && end.ends_with("PAR1")) || (start == "ARROW1" && end == start);
}

SourceKind kind_of(const Source& source) {
  const Source file = source.first_file();
  if (is_arrow_file(file.path)) return SourceKind::arrow;
  const std::string extension = file.extension();
  const bool is_one_array = extension == ".npy" || is_vector_file(file);
  if (!is_one_array && DatasetFile::is_one(file.path)) return kind_of_datasets(file);
  if ((is_one_array || complaints.contains(extension) || extension == ".mat" || extension == ".parquet") &&
      boost::iends_with(file.path, ".gz"))
    throw bad_input("{} is compressed, and only text is read that way; unpack it with gunzip", file.path);
  if (is_one_array) return SourceKind::one_array;
  if (complaints.contains(extension)) throw bad_input("{} {}", file.path, complaints.at(extension));
  if (extension == ".mat" && is_old_matlab(file.path))
    throw bad_input("{} is cut off, or in an older format than MATLAB 7.3; save it with -v7.3", file.path);
  return SourceKind::text;
}

}  // namespace rankwise::io
