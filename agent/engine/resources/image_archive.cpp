#include "agent/engine/resources/image_archive.h"

#include "agent/kube/json.h"
#include "base/digest.h"
#include "render/spec/kinds.h"

namespace nodesmith {
namespace {

class ImageReader {
 public:
  ImageReader(const ArchiveFile& archive, std::string architecture)
      : archive_(&archive), architecture_(std::move(architecture)) {}

  /// As containerd does, takes the OCI layout where an archive has Docker's too.
  Result<std::map<std::string, std::string>> images() {
    const auto top = TRY(read_archive_files(*archive_, {"index.json", "manifest.json"}));
    if (top.empty()) return invalid("it is no archive of images: it has neither index.json nor manifest.json");
    const bool oci = top.contains("index.json");
    const Json index = TRY(parse(top.begin()->second));
    for (const auto& entry : oci ? items_at(index, {"manifests"}) : items_at(index, {}))
      TRY(oci ? add_oci(entry) : add_docker(entry));
    if (!images_.empty()) return images_;
    if (others_.empty())
      return invalid("none of its images has a name, so no pod could use it; save it by name, not by id");
    return fail(Reason::WrongArchitecture, archive_->place,
                cat("its images are for ", join(others_, " and "), ", and the node is ", architecture_),
                "give each artifact its arch");
  }

 private:
  [[nodiscard]] Failure invalid(std::string message) const {
    return fail(Reason::ArchiveInvalid, archive_->place, std::move(message));
  }

  Result<Json> parse(const std::string& text) const {
    Json parsed = json_from(text);
    if (parsed.is_null()) return invalid("one of its manifests is not JSON");
    return parsed;
  }

  Result<Json> read(const std::string& name) const {
    const auto found = TRY(read_archive_files(*archive_, {name}));
    if (found.empty()) return invalid("it lacks a manifest or a config of one of its images");
    return parse(found.begin()->second);
  }

  static std::string blob(const Json& descriptor) {
    return "blobs/" + replace_all(text_at(descriptor, {"digest"}), ":", "/");
  }

  bool is_ours(const std::string& architecture) {
    if (architecture.empty() || architecture == architecture_) return true;
    // Attestations are listed as images for this one.
    if (architecture != "unknown" && is_word(architecture, "")) add_once(others_, architecture);
    return false;
  }

  /// Empty if it has no image for the node.
  Result<std::string> id_under(const Json& descriptor, int depth) {
    constexpr int deepest = 4;
    if (depth > deepest || !is_ours(text_at(descriptor, {"platform", "architecture"}))) return "";
    const Json manifest = TRY(read(blob(descriptor)));
    for (const auto& inner : items_at(manifest, {"manifests"})) {
      if (std::string id = TRY(id_under(inner, depth + 1)); !id.empty()) return id;
    }
    const Json& config = at(manifest, {"config"});
    if (config.is_null()) return "";
    return is_ours(text_at(TRY(read(blob(config))), {"architecture"})) ? text_at(config, {"digest"}) : "";
  }

  Status add(const std::string& name, const std::string& id) {
    if (!image_reference(name).empty()) return invalid("the name of one of its images is no image reference");
    if (name != full_image_name(name))
      return invalid(cat("CRI would not find the image ", name, ", which must be named ", full_image_name(name)));
    if (!id.empty()) images_[name] = id;
    return {};
  }

  Status add_oci(const Json& descriptor) {
    std::string name = text_at(descriptor, {"annotations", "io.containerd.image.name"});
    if (name.empty()) name = text_at(descriptor, {"annotations", "org.opencontainers.image.ref.name"});
    // Otherwise it is only a tag.
    return name.find_first_of("/:@") == std::string::npos ? Status() : add(name, TRY(id_under(descriptor, 0)));
  }

  Status add_docker(const Json& entry) {
    const std::string config = text_at(entry, {"Config"});
    const auto found = TRY(read_archive_files(*archive_, {config}));
    if (found.empty()) return invalid("it lacks the config of one of its images");
    if (!is_ours(text_at(TRY(parse(found.begin()->second)), {"architecture"}))) return {};
    for (const auto& tag : items_at(entry, {"RepoTags"}))
      TRY(add(full_image_name(text_at(tag, {})), "sha256:" + sha256(found.begin()->second)));
    return {};
  }

  const ArchiveFile* archive_;
  std::string architecture_;
  std::map<std::string, std::string> images_;
  Strings others_;  ///< The architectures that were passed over.
};

}  // namespace

Result<std::map<std::string, std::string>> images_in(const ArchiveFile& archive, const std::string& architecture) {
  return ImageReader(archive, architecture).images();
}

std::string full_image_name(const std::string& reference) {
  const auto slash = reference.find('/');
  const std::string first = reference.substr(0, slash);
  const bool has_host =
      slash != std::string::npos && (first == "localhost" || first.find_first_of(".:") != std::string::npos);
  const std::string host = has_host && first != "index.docker.io" ? first : "docker.io";
  std::string rest = has_host ? reference.substr(slash + 1) : reference;
  // Beside a digest, a tag does not count.
  if (const auto at = rest.find('@'); at != std::string::npos && rest.find(':') < at)
    rest.erase(rest.find(':'), at - rest.find(':'));
  return cat(host, host == "docker.io" && !contains(rest, "/") ? "/library/" : "/", rest,
             contains(rest, ":") ? "" : ":latest");
}

}  // namespace nodesmith
