#include "agent/cli/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <span>

#include "agent/cli/kustomization.h"
#include "base/node_files.h"
#include "base/owned.h"
#include "render/formats/encoding.h"
#include "render/formats/script_text.h"
#include "render/spec/config_map.h"

namespace nodesmith {
namespace {

namespace fs = std::filesystem;

Failure unreadable(const std::string& name, std::string_view action) {
  return fail(Reason::InputUnreadable, name, fail_errno(name, action).value().message);
}

/// Reads files up to one limit for all of them, so neither a large folder nor an endless pipe can fill the memory.
class Reader {
 public:
  explicit Reader(const YamlTally& limits) : most_bytes_(limits.most_bytes) {}

  Result<Source> standard_input() { return read_source(STDIN_FILENO, "stdin"); }

  Result<Source> file(const fs::path& path, const std::string& name) {
    const Fd opened(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!opened) return unreadable(name, "open it");
    return read_source(opened.get(), name);
  }

  /// A script is cleaned here, so that its revision is the same however it was saved.
  Result<std::string> script_or_data(const fs::path& path, const std::string& name) {
    std::string bytes = TRY(file(path, name)).text;
    return is_script_name(name) ? clean_script(TRY(as_utf8(bytes, name))) : bytes;
  }

 private:
  Result<Source> read_source(int fd, const std::string& name) {
    Source source{name};
    std::string block(std::size_t{64} << 10U, '\0');
    while (true) {
      const ssize_t size = read(fd, block.data(), block.size());
      if (size == 0) return source;
      if (size < 0 && errno != EINTR) return unreadable(name, "read it");
      if (size < 0) continue;
      bytes_ += static_cast<std::size_t>(size);
      if (bytes_ > most_bytes_)
        return fail(Reason::InvalidSyntax, name, cat("with it, the input is larger than ", size_text(most_bytes_)));
      source.text.append(block, 0, static_cast<std::size_t>(size));
    }
  }

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
};

bool is_document(const std::string& name) {
  return is_among(lower(fs::path(name).extension().string()), {".yaml", ".yml", ".json"});
}

/// Beside a script, YAML or JSON that does not even try to be a Kubernetes document is a file for that script.
bool is_for_scripts(const Source& source) {
  const auto first = parse_first_yaml(source.text, source.name);
  return first && !first->is_null() &&
         std::ranges::all_of(Strings{"kind", "apiVersion", "metadata"},
                             [&](const std::string& field) { return first->any_case(field).is_null(); });
}

/// The scripts among `names`, with the files beside them, as the ConfigMap that they may have come from.
Result<Source> read_scripts(Reader& reader, const fs::path& folder, const fs::path& version, const Strings& names) {
  constexpr std::uintmax_t most_bytes = 1U << 20U;
  std::map<std::string, std::string> files;
  std::uintmax_t bytes = 0;
  for (const auto& name : names) {
    // An editor's leftovers are no input of a script's.
    if (!is_script_name(name) && !is_word(name, "-_.")) continue;
    std::error_code unknown;
    bytes += fs::file_size(version / name, unknown);
    if (bytes > most_bytes && !unknown) {
      return fail(Reason::InputUnreadable, folder / name,
                  "with it, the scripts and the files beside them have over 1 MiB",
                  "give the scripts a folder of their own, and large files as artifacts");
    }
    files[name] = TRY(reader.script_or_data(version / name, folder / name));
  }
  return config_map_for(folder, (fs::absolute(folder) / "").lexically_normal().parent_path().filename(), files);
}

struct Listing {
  fs::path version;  ///< Where the files are.
  Strings names;
};

Result<Listing> list_folder(const fs::path& folder) {
  // The kubelet swaps this link when a ConfigMap changes. Resolving it once gives all files from one version.
  std::error_code error;
  fs::path version = fs::canonical(folder / "..data", error);
  if (error) version = folder;
  Strings names;
  for (fs::directory_iterator entry(version, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::error_code ignored;
    if (!name.starts_with('.') && !entry->is_directory(ignored) && !entry->is_other(ignored)) names.push_back(name);
  }
  if (error) return fail(Reason::InputUnreadable, folder, cat("cannot list it: ", error.message()));
  std::ranges::sort(names);
  return Listing{version, names};
}

Status read_folder(Reader& reader, const fs::path& folder, std::vector<Source>& sources, int depth = 0);

Status read_kustomized(Reader& reader, const fs::path& file, const fs::path& version, std::vector<Source>& sources,
                       int depth) {
  constexpr int deepest = 20;
  if (depth > deepest) return fail(Reason::InputUnreadable, file, "its resources lead back to it");
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  const Kustomization kustomization = TRY(read_kustomization(TRY(reader.file(version / file.filename(), file))));
  if (!kustomization.beyond.empty()) {
    sources.push_back(TRY(kustomized(folder, kustomization.beyond)));
    return {};
  }
  if (depth == 0 && kustomization.resources.empty() && kustomization.config_maps.empty())
    return fail(Reason::NoDocuments, file, "it lists no resources");
  const std::size_t earlier = sources.size();
  for (const auto& resource : kustomization.resources) {
    const fs::path path = (folder / resource).lexically_normal();
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      TRY(read_folder(reader, path, sources, depth + 1));
    } else {
      sources.push_back(TRY(reader.file(version / resource, path)));
    }
  }
  for (const auto& [name_space, name, paths] : kustomization.config_maps) {
    std::map<std::string, std::string> files;
    for (const auto& [key, path] : paths) files[key] = TRY(reader.file(version / path, folder / path)).text;
    sources.emplace_back(config_map_for(file, name, files)).name_space =
        name_space.empty() ? default_namespace : name_space;
  }
  for (auto& source : std::span(sources).subspan(earlier)) {
    if (!kustomization.name_space.empty()) source.name_space = kustomization.name_space;
  }
  return {};
}

Status read_folder(Reader& reader, const fs::path& folder, std::vector<Source>& sources, int depth) {
  const auto [version, names] = TRY(list_folder(folder));
  if (const auto name = std::ranges::find_if(names, is_kustomization_name); name != names.end())
    return read_kustomized(reader, folder / *name, version, sources, depth);
  const bool has_scripts = std::ranges::any_of(names, is_script_name);
  Strings others;
  for (const auto& name : names) {
    auto source = is_document(name) ? std::optional(TRY(reader.file(version / name, folder / name))) : std::nullopt;
    if (source && !(has_scripts && is_for_scripts(*source))) {
      sources.push_back(*std::move(source));
    } else {
      others.push_back(name);
    }
  }
  if (has_scripts) sources.push_back(TRY(read_scripts(reader, folder, version, others)));
  return {};
}

}  // namespace

std::vector<Result<Source>> read_sources(const std::string& path) {
  std::error_code ignored;
  Reader reader(YamlTally::generous());
  std::vector<Result<Source>> sources;
  if (path == "-" || !fs::is_directory(path, ignored)) {
    sources.push_back(path == "-" ? reader.standard_input() : reader.file(path, path));
    return sources;
  }
  const auto listing = list_folder(path);
  if (!listing) return {Failure(listing.error())};
  for (const auto& name : listing->names) {
    if (is_document(name)) sources.push_back(reader.file(listing->version / name, fs::path(path) / name));
  }
  return sources;
}

Result<std::vector<Source>> load_sources(const Strings& paths) {
  Reader reader{YamlTally()};
  std::vector<Source> sources;
  for (const auto& path : paths) {
    std::error_code ignored;
    if (path == "-") {
      sources.push_back(TRY(reader.standard_input()));
    } else if (fs::is_directory(path, ignored)) {
      TRY(read_folder(reader, path, sources));
    } else if (is_kustomization_name(name_of(path))) {
      TRY(read_kustomized(reader, path, fs::path(path).parent_path(), sources, 0));
    } else if (is_script_name(path)) {
      sources.push_back(config_map_for(path, name_of(path), {{name_of(path), TRY(reader.script_or_data(path, path))}}));
    } else {
      sources.push_back(TRY(reader.file(path, path)));
    }
  }
  if (sources.empty())
    return fail(Reason::NoDocuments, join(paths, ", "), "it has no *.yaml, *.yml, *.json or *.sh file");
  return sources;
}

Result<Input> load_input(const Strings& paths) { return read_input(TRY(load_sources(paths))); }

}  // namespace nodesmith
