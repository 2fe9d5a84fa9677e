// Files, archives and the artifacts that they come from.
#include "base/architecture.h"
#include "base/node_files.h"
#include "render/formats/certificates.h"
#include "render/spec/kinds.h"
#include "render/spec/unit_fields.h"

namespace nodesmith {
namespace {

std::string file_path(const std::string& path) {
  if (is_among(name_of(path), {"", "."})) return cat('"', path, "\" names a folder, not a file");
  return node_path(path);
}

std::string account(const std::string& owner) {
  const Strings parts = split(owner, ':');
  return parts.size() <= 2 && is_word(parts.front(), "_-.") && is_word(parts.back(), "_-.")
             ? ""
             : "expected USER or USER:GROUP";
}

std::string web_address(const std::string& url) {
  const bool web = lower(url).starts_with("https://") || lower(url).starts_with("http://");
  if (!web) return R"(expected an http:// or https:// URL; for a file on the node, use "path")";
  return has_control_character(url) || contains(url, " ") ? "a URL cannot hold a blank or a control character" : "";
}

std::string single_line(const std::string& text) {
  return has_control_character(text) ? "it must be one line, with no control characters" : "";
}

std::string inner_folder(const std::string& folder) { return node_path('/' + folder); }

Codec<unsigned> file_mode() {
  return {{"string"}, [](const Cursor& cursor) -> Result<unsigned> {
            const std::string written = replace_all(TRY(verbatim().read(cursor)), "0o", "0");
            const auto parsed = parse_integer(written, 8);
            const auto mode = static_cast<unsigned>(parsed.value_or(0));
            // Tools that read YAML 1.1 turn a bare 0644 into 420, which as octal gives the group more than the owner.
            // What becomes of 0500, 0770, 0777 and 04755 does not.
            const bool plausible = written.starts_with('0') || (((mode >> 3U | mode) & 7U & ~(mode >> 6U)) == 0 &&
                                                                !is_among(written, {"320", "504", "511", "2541"}));
            if (parsed && *parsed >= 0 && *parsed <= 07777 && plausible) return mode;
            return cursor.invalid(cat('"', written, "\" is not a file mode"),
                                  "write it in octal and in quotes, as in \"0644\"");
          }};
}

Codec<std::string> digest() {
  return {{"string"}, [](const Cursor& cursor) -> Result<std::string> {
            std::string hex = lower(trim(TRY(verbatim().read(cursor))));
            if (hex.starts_with("sha256:")) hex.erase(0, hex.find(':') + 1);
            if (hex.size() == 64 && hex.find_first_not_of("0123456789abcdef") == std::string::npos) return hex;
            return cursor.invalid("expected 64 hexadecimal digits, as sha256sum prints them");
          }};
}

Codec<std::string> architecture() {
  return {{"string"}, [](const Cursor& cursor) -> Result<std::string> {
            const std::string name = TRY(verbatim().read(cursor));
            if (auto known = architecture_named(name)) return *std::move(known);
            return cursor.invalid(one_of(known_architectures())(name));
          }};
}

Field<FileSpec> file_path_field() {
  return required(field("path", &FileSpec::path, verbatim(file_path), "Its absolute path on the node."));
}

Field<FileSpec> owner_field() {
  return field("owner", &FileSpec::owner, verbatim(account),
               "`USER` or `USER:GROUP`, by the node's names or by number.");
}

}  // namespace

Codec<std::vector<Artifact>> artifacts_codec() {
  return list_of(object<Artifact>(
      {
          field("arch", &Artifact::architecture, architecture(), "`amd64`, `arm64` and so on. Default: any."),
          field("url", &Artifact::url, verbatim(web_address), "Where to download it."),
          field("path", &Artifact::path, verbatim(file_path), "Or where it is on the node."),
          required(field("sha256", &Artifact::sha256, digest(), "Of its bytes.")),
      },
      [](const Cursor& cursor, Artifact& artifact) {
        return require_one_of(cursor, {{"url", !artifact.url.empty()}, {"path", !artifact.path.empty()}});
      }));
}

Codec<std::string> subfolder_codec() {
  return {{"string"}, [](const Cursor& cursor) -> Result<std::string> {
            Strings names = split(TRY(verbatim(inner_folder).read(cursor)), '/');
            std::erase_if(names, [](const std::string& name) { return name.empty() || name == "."; });
            return join(names, "/");
          }};
}

Codec<DownloadSpec> download_codec() {
  const auto pem = verbatim([](const std::string& text) {
    return contains(text, "-----BEGIN CERTIFICATE-----") ? "" : "expected certificates in PEM";
  });
  return object<DownloadSpec>({
      field("proxy", &DownloadSpec::proxy, verbatim(single_line),
            "Default: nodesmith's own `https_proxy` or `http_proxy`."),
      field("noProxy", &DownloadSpec::no_proxy, verbatim(single_line), "Hosts, with commas. Default: its `no_proxy`."),
      field("ca", &DownloadSpec::authority, pem, "Certificates in PEM, trusted beside the public ones."),
      field("caFile", &DownloadSpec::authority_file, verbatim(file_path), "The same, from a file on the node."),
      field("retries", &DownloadSpec::retries, whole_number(0, 10), "In a row, without getting further. Default `4`."),
      field("maxSize", &DownloadSpec::most_bytes, byte_size(), "Of each artifact. Default `20Gi`."),
  });
}

Codec<FileSpec> kubelet_file_codec() {
  return object<FileSpec>({
      file_path_field(),
      field("content", &FileSpec::content, verbatim(), "Its bytes. Expressions are not replaced here."),
      field("permissions", &FileSpec::mode, file_mode(),
            "Octal. Default: those of the file that is there, else `0644`. With a credential in it, others may not "
            "read it."),
      owner_field(),
  });
}

Codec<std::string> certificates_codec() {
  return {{"string"}, [](const Cursor& cursor) -> Result<std::string> {
            const auto certificates = certificates_in(TRY(verbatim().read(cursor)));
            if (certificates) return as_pem(*certificates);
            return cursor.invalid(certificates.error().message);
          }};
}

Codec<FileSpec> file_codec() {
  const auto source = data_source_fields(/*with_key=*/true);
  return object<FileSpec>(
      {
          file_path_field(),
          field("expand", &FileSpec::expand, boolean(), "Whether expressions in `content` count. Default `false`."),
          {{"content", "Its bytes.", {"string"}},
           [](const Cursor& cursor, FileSpec& file) -> Status {
             file.content = TRY((file.expand ? text(Destination::File) : verbatim()).read(cursor));
             return {};
           }},
          field("artifacts", &FileSpec::artifacts, artifacts_codec(), "In place of `content`: one for each node."),
          field("link", &FileSpec::link, verbatim(single_line), "Or it is a symbolic link to this."),
          within(&FileSpec::from, source.front()),
          within(&FileSpec::from, source.back()),
          field("mode", &FileSpec::mode, file_mode(),
                "Octal. Default: that of the file that is there, else `0644`; `0755` for an artifact that is a "
                "program; `0600` from a Secret. With a credential in it, others may not read it."),
          owner_field(),
          field("restart", &FileSpec::restart, list_of(unit_codec()), "Units to restart when its content changes."),
      },
      [](const Cursor& cursor, FileSpec& file) -> Status {
        if (!file.link.empty() && (file.mode || !file.owner.empty()))
          return cursor.invalid("a link has no mode or owner of its own");
        // An empty text counts here, but none at all would empty a file of which only the mode was meant.
        return require_one_of(cursor, {{"content", !cursor.value->any_case("content").is_null()},
                                       {"artifacts", !file.artifacts.empty()},
                                       {"link", !file.link.empty()},
                                       {"secretRef", file.from.secret.has_value()},
                                       {"configMapRef", file.from.config_map.has_value()}});
      });
}

Codec<ArchiveSpec> archive_codec() {
  return object<ArchiveSpec>(
      {
          required(field("path", &ArchiveSpec::path, verbatim(node_path), "The folder. What others put in it stays.")),
          required(field("artifacts", &ArchiveSpec::artifacts, artifacts_codec(),
                         "tar, plain or with gzip, xz or zstd. All for the node's architecture make one tree.")),
          field("subfolder", &ArchiveSpec::subfolder, subfolder_codec(),
                "Takes only what is under this folder of the archive."),
          field("maxSize", &ArchiveSpec::most_bytes, byte_size(), "Once unpacked. Default `10Gi`."),
          field("restart", &ArchiveSpec::restart, list_of(unit_codec()), "Units to restart when it changes."),
      },
      [](const Cursor& cursor, ArchiveSpec& archive) {
        return require_one_of(cursor, {{"artifacts", !archive.artifacts.empty()}});
      });
}

}  // namespace nodesmith
