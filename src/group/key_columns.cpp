#include "src/group/key_columns.hpp"

#include "kernels/group/keys.hpp"

namespace rankwise::group {

KeyColumns::KeyColumns(const JobContext& context, const std::vector<Array*>& columns)
    : context_(context),
      columns_(columns),
      composite_(columns.size() > 1 ? std::make_unique<Composite>(context, columns) : nullptr) {}

void KeyColumns::write(const BoxSink& sink, Range groups, std::span<const uint64_t> keys) const {
  std::vector<std::vector<uint64_t>> decoded(composite_ ? columns_.size() : 0);
  for (size_t group = 0; composite_ && group < keys.size(); ++group) {
    const std::vector<uint64_t> parts = composite_->decode(keys[group]);
    for (size_t column = 0; column < parts.size(); ++column) decoded[column].push_back(parts[column]);
  }
  const std::unique_ptr<Stream> host = make_cpu_stream(context_.stream().threads());
  for (size_t column = 0; column < columns_.size(); ++column) {
    const KeyFormat format = columns_[column]->description().key_format();
    const Allocation elements = host->allocate(groups.size() * format.type.bytes);
    decode_keys(*host, {composite_ ? decoded[column].data() : keys.data(), groups.size()}, format,
                elements.get());
    sink.from_host(column, {groups}, elements.get());
  }
}

void KeyColumns::write_from_device(const BoxSink& sink, Range groups, Span<uint64_t> keys) const {
  if (composite_ || !sink.from_device) return write(sink, groups, context_.stream().download(keys));
  const KeyFormat format = array().description().key_format();
  const Buffer<std::byte> elements(context_.device, keys.size() * format.type.bytes);
  decode_keys(context_.stream(), keys, format, elements.span().address());
  sink.from_device(0, {groups}, elements.span().address());
}

std::vector<Array*> arrays_of(const std::vector<InputArray>& keys) {
  std::vector<Array*> arrays(keys.size());
  std::ranges::transform(keys, arrays.begin(), [](const InputArray& key) { return key.array.get(); });
  return arrays;
}

void announce_groups(const Logger& logger, const KeySink& take, const GroupKeys& keys) {
  if (keys.rows_without_key > 0)
    logger.notice(fmt::format("dropped {} without a key", counted(keys.rows_without_key, "row")));
  take(keys);
}

}  // namespace rankwise::group
