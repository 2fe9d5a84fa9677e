#include "hostexec/tar_reader.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <utility>

namespace nodesmith {
namespace {

std::string text_of(const char* text) { return text == nullptr ? "" : text; }

TarEntry entry_from(archive_entry* header) {
  TarEntry entry{.name = text_of(archive_entry_pathname(header)),
                 .size = static_cast<std::uint64_t>(std::max<la_int64_t>(archive_entry_size(header), 0)),
                 .mode = archive_entry_perm(header),
                 .modified = archive_entry_mtime(header)};
  if (const char* first_name = archive_entry_hardlink(header)) {
    entry.kind = TarEntry::Kind::HardLink;
    entry.link = first_name;
  } else if (archive_entry_filetype(header) == AE_IFLNK) {
    entry.kind = TarEntry::Kind::Link;
    entry.link = text_of(archive_entry_symlink(header));
  } else if (archive_entry_filetype(header) == AE_IFDIR) {
    entry.kind = TarEntry::Kind::Folder;
  } else if (archive_entry_filetype(header) == AE_IFREG) {
    entry.kind = TarEntry::Kind::File;
  }
  return entry;
}

}  // namespace

std::string quoted_name(std::string_view name) {
  constexpr std::size_t most_bytes = 300;
  return cat('"', escaped(name.substr(0, most_bytes)), name.size() > most_bytes ? "..." : "", '"');
}

Failure bad_entry(const std::string& place, std::string_view name, std::string_view fault, std::string hint) {
  return fail(Reason::ArchiveInvalid, place, cat("the entry ", quoted_name(name), ' ', fault), std::move(hint));
}

Status TarReader::start() {
  const auto supply = [](archive* /*tar*/, void* reader, const void** data) -> la_ssize_t {
    auto& self = *static_cast<TarReader*>(reader);
    const auto block = self.stream_.next();
    if (!block) {
      self.stream_problem_ = block.error();
      return ARCHIVE_FATAL;
    }
    *data = block->data();
    return static_cast<la_ssize_t>(block->size());
  };
  archive_read_support_format_tar(tar_.get());
  return archive_read_open(tar_.get(), this, nullptr, supply, nullptr) == ARCHIVE_OK ? Status() : failure();
}

Result<std::optional<TarEntry>> TarReader::next_entry() {
  if (!std::exchange(started_, true)) TRY(start());
  archive_entry* header = nullptr;
  const int code = archive_read_next_header(tar_.get(), &header);
  if (stream_problem_) return failure();
  if (code == ARCHIVE_EOF) {
    // The compression's last checksum comes after the tar's end.
    while (!TRY(stream_.next()).empty()) {
    }
    return std::nullopt;
  }
  // The C locale cannot spell a pax name outside ASCII. libarchive warns, and gives the bytes, which is what we want.
  const bool raw_name = code == ARCHIVE_WARN && contains(cause_in(tar_), "can't be converted");
  if (code != ARCHIVE_OK && !raw_name) return failure();
  entry_ = entry_from(header);
  return entry_;
}

Result<std::optional<TarReader::Block>> TarReader::next_block() {
  const void* data = nullptr;
  std::size_t size = 0;
  la_int64_t offset = 0;
  const int code = archive_read_data_block(tar_.get(), &data, &size, &offset);
  if (code == ARCHIVE_EOF) return std::nullopt;
  if (code != ARCHIVE_OK) return failure();
  const Block block{static_cast<std::uint64_t>(offset), {static_cast<const char*>(data), size}};
  if (block.offset > entry_->size || size > entry_->size - block.offset) {
    return bad_entry(place_, entry_->name, "has data past its size");
  }
  return block;
}

Failure TarReader::failure() const {
  if (stream_problem_) return Failure(*stream_problem_);
  return damaged(place_, cat(cause_in(tar_), entry_ ? cat(", at or after the entry ", quoted_name(entry_->name)) : ""));
}

}  // namespace nodesmith
