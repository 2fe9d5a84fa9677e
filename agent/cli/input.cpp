#include "agent/cli/input.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "hostexec/node_root.h"

namespace nodesmith {
namespace {

namespace fs = std::filesystem;

Failure unreadable(const Problem& problem) { return fail(Reason::InputUnreadable, problem.place, problem.message); }

Result<Source> read_source(int fd, const std::string& name) {
  auto text = read_all(fd, name);
  if (!text) return unreadable(text.error());
  return Source{name, *std::move(text)};
}

Result<Source> read_file(const fs::path& path, const std::string& name) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return unreadable(fail_errno(name, "open it").value());
  return read_source(file.get(), name);
}

Status read_folder(const fs::path& folder, std::vector<Source>& sources) {
  // The kubelet swaps this link when a ConfigMap changes. Resolving it once gives all files from one version.
  std::error_code error;
  fs::path version = fs::canonical(folder / "..data", error);
  if (error) version = folder;
  Strings names;
  for (fs::directory_iterator entry(version, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::error_code ignored;
    const bool document = is_among(lower(entry->path().extension().string()), {".yaml", ".yml", ".json"});
    if (document && !name.starts_with('.') && !entry->is_directory(ignored)) names.push_back(name);
  }
  if (error) return fail(Reason::InputUnreadable, folder, cat("cannot list it: ", error.message()));
  std::ranges::sort(names);
  for (const auto& name : names) sources.push_back(TRY(read_file(version / name, folder / name)));
  return {};
}

}  // namespace

Result<Input> load_input(const Strings& paths) {
  std::vector<Source> sources;
  for (const auto& path : paths) {
    std::error_code ignored;
    if (path == "-") {
      sources.push_back(TRY(read_source(STDIN_FILENO, "stdin")));
    } else if (fs::is_directory(path, ignored)) {
      TRY(read_folder(path, sources));
    } else {
      sources.push_back(TRY(read_file(path, path)));
    }
  }
  if (sources.empty()) return fail(Reason::NoDocuments, join(paths, ", "), "it has no *.yaml, *.yml or *.json file");
  return read_input(sources);
}

}  // namespace nodesmith
