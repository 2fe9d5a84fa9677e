#include "hostexec/archive.h"

#include <algorithm>

#include "base/architecture.h"
#include "hostexec/descriptors.h"
#include "hostexec/tree_writer.h"

namespace nodesmith {
namespace {

/// Copies as much of `block` as falls within `start`, which stands for the start of the block's file.
void fill(std::string& start, const TarReader::Block& block) {
  if (block.offset < start.size()) block.bytes.copy(&start[block.offset], start.size() - block.offset);
}

/// Bounds what no entry accounts for: headers, padding, and whatever follows the tar's end.
std::uint64_t stream_limit(std::uint64_t most_bytes) {
  return (std::min(most_bytes, UINT64_MAX / 4) * 2) + (1U << 20U);
}

Status take_file(TarReader& reader, const TarEntry& entry, const TreeOutline::NewFile& file, TreeOutline& outline,
                 TreeWriter* writer) {
  if (!file.same_as.empty()) return writer == nullptr ? Status() : writer->add_hard_link(file.path, file.same_as);
  if (writer != nullptr) TRY(writer->begin_file(file.path));
  std::string start(std::min<std::uint64_t>(entry.size, program_header_bytes), '\0');
  while (const auto block = TRY(reader.next_block())) {
    fill(start, *block);
    if (writer != nullptr) TRY(writer->write(*block));
  }
  outline.note_start(file, start);
  return writer == nullptr ? Status() : writer->end_file(entry);
}

/// Without a writer, it only judges.
Result<TreeSummary> walk(const Unpacking& unpacking, TreeWriter* writer) {
  TreeOutline outline(unpacking);
  for (const auto& source : unpacking.archives) {
    TarReader reader(TRY(Decompressor::open(source, stream_limit(unpacking.most_bytes))), source.place);
    while (const auto entry = TRY(reader.next_entry())) {
      if (const auto file = TRY(outline.add(*entry, source.place)))
        TRY(take_file(reader, *entry, *file, outline, writer));
    }
  }
  TreeSummary summary = TRY(outline.finish());
  if (writer != nullptr) TRY(writer->finish(outline));
  return summary;
}

}  // namespace

Result<TreeSummary> inspect_archives(const Unpacking& unpacking) { return walk(unpacking, nullptr); }

Status unpack_archives(const Unpacking& unpacking, int folder) {
  TreeWriter writer(folder, unpacking.target);
  TRY(walk(unpacking, &writer));
  return {};
}

Result<std::map<std::string, std::string>> read_archive_files(const ArchiveFile& archive, const Strings& names) {
  constexpr std::uint64_t most_bytes = 4U << 20U;
  std::map<std::string, std::string> files;
  TarReader reader(TRY(Decompressor::open(archive, UINT64_MAX)), archive.place);
  while (const auto entry = TRY(reader.next_entry())) {
    const std::string name = join(steps_of(entry->name), "/");
    if (entry->kind != TarEntry::Kind::File || !is_among(name, names)) continue;
    if (entry->size > most_bytes) {
      return fail(Reason::ArtifactTooLarge, archive.place,
                  cat("the entry ", quoted_name(entry->name), " is larger than ", size_text(most_bytes)));
    }
    std::string& content = files[name].assign(entry->size, '\0');
    while (const auto block = TRY(reader.next_block())) fill(content, *block);
  }
  return files;
}

Result<bool> is_compressed(const ArchiveFile& archive) { return TRY(Decompressor::open(archive, 0)).is_compressed(); }

Status decompress(const ArchiveFile& archive, int to, std::uint64_t most_bytes) {
  Decompressor stream = TRY(Decompressor::open(archive, most_bytes));
  while (true) {
    const std::string_view block = TRY(stream.next());
    if (block.empty()) return {};
    TRY(write_all(to, block, archive.place));
  }
}

}  // namespace nodesmith
