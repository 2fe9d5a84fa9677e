// The entries of a tar archive, one after the other, as the archive states them. Nothing is judged here but damage.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "hostexec/decompressor.h"

namespace nodesmith {

struct TarEntry {
  enum class Kind : std::uint8_t { File, Folder, Link, HardLink, Special };

  Kind kind = Kind::Special;
  std::string name;  ///< Bytes in no known encoding, like `link`.
  std::string link;
  std::uint64_t size = 0;  ///< With the holes of a sparse file.
  unsigned mode = 0;
  std::int64_t modified = 0;
};

/// The entry `name` of the archive `place` is against the rules. `fault` goes on from "the entry NAME".
Failure bad_entry(const std::string& place, std::string_view name, std::string_view fault, std::string hint = {});
/// A name from an archive, fit for a message.
std::string quoted_name(std::string_view name);

class TarReader {
 public:
  struct Block {
    std::uint64_t offset;
    std::string_view bytes;  ///< Valid until the next call.
  };

  explicit TarReader(Decompressor stream, std::string place) : stream_(std::move(stream)), place_(std::move(place)) {}
  TarReader(const TarReader&) = delete;
  TarReader& operator=(const TarReader&) = delete;

  /// Nothing once the file has been read to its very end.
  Result<std::optional<TarEntry>> next_entry();
  /// Of the current entry, and within its size. Holes are left out.
  Result<std::optional<Block>> next_block();

 private:
  Status start();
  [[nodiscard]] Failure failure() const;

  Decompressor stream_;
  std::string place_;
  std::optional<Problem> stream_problem_;
  std::optional<TarEntry> entry_;
  bool started_ = false;
  Libarchive tar_ = new_libarchive();
};

}  // namespace nodesmith
