#include "agent/engine/resources/image_archive.h"

#include "base/digest.h"
#include "render/formats/yaml.h"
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
    const Yaml index = TRY(parse(top.begin()->second));
    for (const auto& entry : oci ? index["manifests"].items : index.items)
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

  Result<Yaml> parse(const std::string& text) const {
    auto parsed = parse_first_yaml(text, "");
    if (!parsed) return invalid("one of its manifests is not JSON");
    return parsed;
  }

  Result<Yaml> read(const std::string& name) const {
    const auto found = TRY(read_archive_files(*archive_, {name}));
    if (found.empty()) return invalid("it lacks a manifest or a config of one of its images");
    return parse(found.begin()->second);
  }

  static std::string blob(const Yaml& descriptor) {
    return "blobs/" + replace_all(descriptor["digest"].text, ":", "/");
  }

  bool is_ours(const std::string& architecture) {
    if (architecture.empty() || architecture == architecture_) return true;
    // Attestations are listed as images for this one.
    if (architecture != "unknown" && is_word(architecture, "")) add_once(others_, architecture);
    return false;
  }

  /// Empty if it has no image for the node.
  Result<std::string> id_under(const Yaml& descriptor, int depth) {
    constexpr int deepest = 4;
    if (depth > deepest || !is_ours(descriptor["platform"]["architecture"].text)) return "";
    const Yaml manifest = TRY(read(blob(descriptor)));
    for (const auto& inner : manifest["manifests"].items) {
      if (std::string id = TRY(id_under(inner, depth + 1)); !id.empty()) return id;
    }
    if (manifest["config"].is_null()) return "";
    return is_ours(TRY(read(blob(manifest["config"])))["architecture"].text) ? manifest["config"]["digest"].text : "";
  }

  Status add(const std::string& name, const std::string& id) {
    if (!image_reference(name).empty()) return invalid("the name of one of its images is no image reference");
    if (name != full_image_name(name))
      return invalid(cat("CRI would not find the image ", name, ", which must be named ", full_image_name(name)));
    if (!id.empty()) images_[name] = id;
    return {};
  }

  Status add_oci(const Yaml& descriptor) {
    std::string name = descriptor["annotations"]["io.containerd.image.name"].text;
    if (name.empty()) name = descriptor["annotations"]["org.opencontainers.image.ref.name"].text;
    // Otherwise it is only a tag.
    return name.find_first_of("/:@") == std::string::npos ? Status() : add(name, TRY(id_under(descriptor, 0)));
  }

  Status add_docker(const Yaml& entry) {
    const std::string& config = entry["Config"].text;
    const auto found = TRY(read_archive_files(*archive_, {config}));
    if (found.empty()) return invalid("it lacks the config of one of its images");
    if (!is_ours(TRY(parse(found.begin()->second))["architecture"].text)) return {};
    for (const auto& tag : entry["RepoTags"].items)
      TRY(add(full_image_name(tag.text), "sha256:" + sha256(found.begin()->second)));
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
