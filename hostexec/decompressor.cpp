#include "hostexec/decompressor.h"

#include <archive.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <new>

namespace nodesmith {
namespace {

constexpr unsigned block_bytes = 128U << 10U;

}  // namespace

Libarchive new_libarchive() {
  Libarchive reader(archive_read_new(), archive_read_free);
  if (!reader) throw std::bad_alloc();
  return reader;
}

std::string cause_in(const Libarchive& reader) {
  const char* cause = archive_error_string(reader.get());
  return cause == nullptr ? "it ends too soon" : cause;
}

Failure damaged(const std::string& place, std::string_view cause) {
  return fail(Reason::ArchiveInvalid, place, cat("it is damaged, or is no tar archive: ", escaped(cause)),
              "an archive is a tar, plain or with gzip, xz or zstd");
}

Result<Decompressor> Decompressor::open(const ArchiveFile& file, std::uint64_t most_bytes) {
  Decompressor stream(file.place, most_bytes);
  std::string magic(2, '\0');
  if (pread(file.fd, magic.data(), magic.size(), 0) < 0 || lseek(file.fd, 0, SEEK_SET) != 0) {
    return fail_errno(file.place, "read it");
  }
  // libarchive's gzip filter skips the trailer without checking its CRC or length.
  if (magic == "\x1F\x8B") {
    stream.gzip_ = {gzdopen(fcntl(file.fd, F_DUPFD_CLOEXEC, 0), "rb"), gzclose_r};
    if (!stream.gzip_) return fail_errno(file.place, "read it");
    gzbuffer(stream.gzip_.get(), block_bytes / 2);
    stream.gzip_block_.resize(block_bytes);
    return stream;
  }
  archive* reader = stream.others_.get();
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_format_raw(reader);
  archive_entry* only_entry = nullptr;
  if (archive_read_open_fd(reader, file.fd, block_bytes) != ARCHIVE_OK ||
      archive_read_next_header(reader, &only_entry) != ARCHIVE_OK) {
    return damaged(file.place, cause_in(stream.others_));
  }
  return stream;
}

bool Decompressor::is_compressed() const {
  return gzip_ || archive_filter_code(others_.get(), 0) != ARCHIVE_FILTER_NONE;
}

Result<std::string_view> Decompressor::next() {
  if (ended_) return std::string_view();
  const std::string_view block = TRY(gzip_ ? next_of_gzip() : next_of_others());
  ended_ = block.empty();
  given_ += block.size();
  if (given_ <= most_bytes_) return block;
  return fail(Reason::ArtifactTooLarge, place_, cat("it decompresses to more than ", size_text(most_bytes_)),
              "raise maxSize");
}

Result<std::string_view> Decompressor::next_of_gzip() {
  const int size = gzread(gzip_.get(), gzip_block_.data(), block_bytes);
  if (size > 0) return std::string_view(gzip_block_.data(), static_cast<std::size_t>(size));
  int code = Z_OK;
  gzerror(gzip_.get(), &code);
  if (code == Z_OK) return std::string_view();
  if (code == Z_ERRNO) return fail_errno(place_, "read it");
  return damaged(place_, code == Z_BUF_ERROR ? "the gzip stream ends too soon" : "the gzip stream fails its checks");
}

Result<std::string_view> Decompressor::next_of_others() {
  const void* data = nullptr;
  std::size_t size = 0;
  la_int64_t offset = 0;
  const int code = archive_read_data_block(others_.get(), &data, &size, &offset);
  if (code == ARCHIVE_EOF) return std::string_view();
  if (code != ARCHIVE_OK) return damaged(place_, cause_in(others_));
  return std::string_view(static_cast<const char*>(data), size);
}

}  // namespace nodesmith
