#include "base/node_files.h"

#include "base/fnv.h"

namespace nodesmith {

std::string FileState::fingerprint() const {
  if (bulk) return bulk->fingerprint;
  return exists() ? cat(fnv1a(content)) : "";
}

bool FileState::has_content_of(const FileState& other) const {
  if (kind != other.kind || size() != other.size()) return false;
  return bulk || other.bulk ? fingerprint() == other.fingerprint() : content == other.content;
}

bool FileState::is_like(const FileState& other) const {
  return mode == other.mode && uid == other.uid && gid == other.gid && has_content_of(other);
}

void FileState::make_bulk(std::string path) {
  bulk = Bulk{std::move(path), size(), fingerprint()};
  std::string().swap(content);
}

std::string folder_of(std::string_view path) {
  const auto slash = path.rfind('/');
  return slash == 0 || slash == std::string_view::npos ? "/" : std::string(path.substr(0, slash));
}

std::string name_of(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string path_under(std::string_view folder, std::string_view path) {
  if (path.starts_with('/')) return std::string(path);
  return cat(folder, folder.ends_with('/') ? "" : "/", path);
}

bool is_at_or_under(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (folder == "/" || path.size() == folder.size() || path[folder.size()] == '/');
}

Result<FileState> NodeFiles::load(FileState state) const {
  if (!state.bulk) return state;
  FileState found = TRY(entry(state.bulk->path, Bytes::Read));
  if (!found.has_content_of(state))
    return fail(Reason::ChangedMeanwhile, state.bulk->path, found.exists() ? "it has been changed" : "it is gone");
  state.content = std::move(found.content);
  state.bulk.reset();
  return state;
}

Result<std::string> NodeFiles::follow(std::string_view path) const {
  std::string here(path);
  for (int hop = 0; hop < most_links; ++hop) {
    here = TRY(locate(here));
    const FileState state = TRY(entry(here, Bytes::Skip));
    if (state.kind != FileState::Kind::Link) return here;
    TRY(vouch_for_link(here));
    here = path_under(folder_of(here), state.content);
  }
  return fail(Reason::NodeFileInvalid, std::string(path), "its symbolic links form a loop");
}

Result<FileState> NodeFiles::stat(std::string_view path) const { return entry(TRY(follow(path)), Bytes::Skip); }

Result<std::optional<std::string>> NodeFiles::read(std::string_view path) const {
  FileState state = TRY(entry(TRY(follow(path)), Bytes::Read));
  if (!state.exists()) return std::nullopt;
  if (!state.is_file()) return fail(Reason::NodeFileInvalid, std::string(path), "it is not a regular file");
  return std::move(state.content);
}

bool NodeFiles::exists(std::string_view path) const { return stat(path).value_or(FileState()).exists(); }

std::string NodeFiles::text(std::string_view path) const { return read(path).value_or(std::nullopt).value_or(""); }

}  // namespace nodesmith
