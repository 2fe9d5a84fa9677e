// A read-only view of a node's file system. Paths are absolute as the node sees them, and links never lead out of it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/text.h"

namespace nodesmith {

/// What stands at one path.
struct FileState {
  enum class Kind : std::uint8_t { Absent, File, Link, Folder, Special };
  static constexpr std::uint32_t whoever_writes = UINT32_MAX;

  /// Stands in for the content of a large file.
  struct Bulk {
    std::string path;  ///< Where the bytes are on the node.
    std::uint64_t size = 0;
    std::string fingerprint;
    bool operator==(const Bulk&) const = default;
  };

  Kind kind = Kind::Absent;
  std::string content;  ///< A file's bytes, a link's target, or a character device's "MAJOR:MINOR".
  unsigned mode = 0;
  std::uint32_t uid = whoever_writes;
  std::uint32_t gid = whoever_writes;
  std::optional<Bulk> bulk;
  /// The extended attributes that vouch for this very content, such as capabilities. `entry` does not read them.
  std::map<std::string, std::string> seals;
  std::uint64_t length = 0;  ///< Of a file on the node that was looked at without its bytes.

  static FileState file(std::string content, unsigned mode = 0644) { return {Kind::File, std::move(content), mode}; }
  static FileState link(std::string target) { return {Kind::Link, std::move(target)}; }
  [[nodiscard]] bool exists() const { return kind != Kind::Absent; }
  [[nodiscard]] bool is_file() const { return kind == Kind::File; }
  [[nodiscard]] std::uint64_t size() const { return bulk ? bulk->size : content.size(); }
  /// Tells one content from another; empty for no file. It need not withstand an attacker, and the guard has no
  /// OpenSSL.
  [[nodiscard]] std::string fingerprint() const;
  // Either may be bulk.
  [[nodiscard]] bool has_content_of(const FileState& other) const;
  [[nodiscard]] bool is_like(const FileState& other) const;
  /// Gives up its bytes for a reference to `path`, which has them.
  void make_bulk(std::string path);
  bool operator==(const FileState&) const = default;
};

std::string folder_of(std::string_view path);
std::string name_of(std::string_view path);

/// `path` if it is absolute, else `path` under `folder`.
std::string path_under(std::string_view folder, std::string_view path);

bool is_at_or_under(std::string_view path, std::string_view folder);

class NodeFiles {
 public:
  enum class Bytes : std::uint8_t { Skip, Read };
  static constexpr int most_links = 40;

  virtual ~NodeFiles() = default;

  /// `path` with every link among its folders resolved. It need not exist.
  virtual Result<std::string> locate(std::string_view path) const = 0;
  /// What stands at `path` itself: a link is not followed.
  virtual Result<FileState> entry(std::string_view path, Bytes bytes) const = 0;
  /// The sorted names in a folder; none if there is no such folder.
  virtual Result<Strings> list(std::string_view folder) const = 0;

  /// Fails with `UnsafeLink` if an unprivileged user could have made the link at `path`.
  virtual Status vouch_for_link(const std::string& path) const = 0;

  /// `state` with its bytes, if it is bulk. It fails if they are no longer the same.
  Result<FileState> load(FileState state) const;
  /// Like `locate`, and follows a link at the end too.
  Result<std::string> follow(std::string_view path) const;
  /// What `path` leads to, without a file's bytes.
  Result<FileState> stat(std::string_view path) const;
  /// The bytes of the file that `path` leads to, or nothing if there is none.
  Result<std::optional<std::string>> read(std::string_view path) const;

  // For a look at the node that goes on whatever it finds: what cannot be read counts as not there.
  [[nodiscard]] bool exists(std::string_view path) const;
  [[nodiscard]] std::string text(std::string_view path) const;
};

}  // namespace nodesmith
