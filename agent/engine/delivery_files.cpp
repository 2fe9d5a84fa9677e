#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "agent/engine/deliveries.h"
#include "base/architecture.h"
#include "hostexec/archive.h"
#include "hostexec/durable.h"
#include "hostexec/trees.h"

namespace nodesmith {
namespace {

Result<Unpacking> unpacking_of(const Delivery& delivery, Artifacts& artifacts) {
  Unpacking unpacking{.subfolder = delivery.subfolder, .target = delivery.path, .most_bytes = delivery.most_bytes};
  for (const auto& artifact : delivery.artifacts) unpacking.archives.push_back(TRY(artifacts.fetch(artifact)));
  return unpacking;
}

std::string start_of(int file) {
  std::string start(program_header_bytes, '\0');
  start.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(file, start.data(), start.size(), 0), 0)));
  return start;
}

Result<TreeSummary> inspect_file(const ArchiveFile& file) {
  struct stat status{};
  if (fstat(file.fd, &status) != 0) return fail_errno(file.place, "look at it");
  TreeSummary summary{static_cast<std::uint64_t>(status.st_size)};
  if (const auto architecture = architecture_of(start_of(file.fd))) summary.architectures.insert(*architecture);
  return summary;
}

Status stage_file(const NodeRoot& root, const Delivery& delivery, const std::string& spare, const ArchiveFile& source) {
  const std::string start = start_of(source.fd);
  FileState state = TRY(root.entry(delivery.path, NodeFiles::Bytes::Skip));
  if (!state.is_file()) state = FileState::file("");
  if (start.starts_with("#!") || start.starts_with("\177ELF")) state.mode = 0755;
  state = {state.kind, "", delivery.mode.value_or(state.mode), delivery.uid.value_or(state.uid),
           delivery.gid.value_or(state.gid)};
  return create_spare(root, delivery.path, spare, state, [&](int file) -> Status {
    TRY(read_blocks(source.fd, source.place,
                    [&](std::string_view block) { return write_all(file, block, delivery.path); }));
    // The stamp has whole seconds, and must notice a write that follows at once.
    const timespec earlier{.tv_sec = time(nullptr) - 1};
    const std::array times = {earlier, earlier};
    return futimens(file, times.data()) == 0 ? Status() : fail_errno(delivery.path, "set its time");
  });
}

Status stage_folder(const NodeRoot& root, const Unpacking& unpacking, const std::string& spare) {
  TRY(make_folders(root, spare));
  return unpack_archives(unpacking, TRY(root.open_folder(spare)).get());
}

}  // namespace

Result<std::uint64_t> inspect_delivery(const Delivery& delivery, const std::string& architecture,
                                       Artifacts& artifacts) {
  const Unpacking unpacking = TRY(unpacking_of(delivery, artifacts));
  const TreeSummary summary =
      TRY(delivery.unpacks ? inspect_archives(unpacking) : inspect_file(unpacking.archives.front()));
  // An archive may hold programs for other machines too, such as a guest's.
  if (summary.architectures.empty() || summary.architectures.contains(architecture)) return summary.bytes;
  return fail(Reason::WrongArchitecture, unpacking.archives.front().place,
              cat(delivery.unpacks ? "its programs are for " : "it is a program for ",
                  join({summary.architectures.begin(), summary.architectures.end()}, " and "), ", and the node is ",
                  architecture),
              "give each artifact its arch");
}

UndoLog::Swap swap_for(const DeliveryChange& change, const UndoLog& log) {
  const auto spare = [&](std::string_view suffix) {
    return log.spare_name(change.place, cat('s', log.swaps.size(), suffix));
  };
  UndoLog::Swap swap{change.place, change.wanted ? spare(".new") : change.original};
  if (change.replaces) swap.outgoing = change.wanted && !change.original.empty() ? change.original : spare(".old");
  return swap;
}

Result<std::string> stage_delivery(const NodeRoot& root, const Delivery& delivery, const std::string& spare,
                                   Artifacts& artifacts) {
  const Unpacking unpacking = TRY(unpacking_of(delivery, artifacts));
  TRY(delivery.unpacks ? stage_folder(root, unpacking, spare)
                       : stage_file(root, delivery, spare, unpacking.archives.front()));
  return stamp_of(root, spare);
}

Status switch_swap(const NodeRoot& root, const UndoLog::Swap& swap) {
  const auto& [path, incoming, outgoing] = swap;
  if (!outgoing.empty()) {
    const bool file_for_file =
        !incoming.empty() && TRY(root.stat(path)).is_file() && TRY(root.stat(incoming)).is_file();
    TRY(file_for_file ? keep_as_spare(root, path, outgoing) : rename_file(root, path, outgoing));
  }
  return incoming.empty() ? Status() : rename_file(root, incoming, path);
}

}  // namespace nodesmith
