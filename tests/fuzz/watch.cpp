// The input's first line says where the reads end and how long a line may be. The rest is the stream.
#include "agent/kube/event_splitter.h"
#include "agent/kube/object_store.h"
#include "agent/kube/pages.h"
#include "agent/pool/node_objects.h"
#include "tests/fuzz/fuzz.h"

namespace nodesmith {
namespace {

/// Each byte of `sizes` is the size of a read, over and over.
Strings lines_in_reads(EventSplitter& splitter, std::string_view stream, std::string_view sizes) {
  Strings lines;
  for (std::size_t count = 0; !stream.empty(); ++count) {
    const std::string_view read = stream.substr(0, 1 + (static_cast<unsigned char>(sizes[count % sizes.size()]) % 64));
    for (auto& line : splitter.add(read)) lines.push_back(std::move(line));
    stream.remove_prefix(read.size());
  }
  return lines;
}

void check_events(const Strings& lines, Collection collection) {
  ObjectStore store(std::move(collection));
  for (const auto& line : lines) {
    const Json event = json_from(line);
    const std::string type = text_at(event, {"type"});
    if (!is_among(type, {"ADDED", "MODIFIED", "DELETED", "BOOKMARK"})) return;
    const Json& object = at(event, {"object"});
    store.take_event(type, object);
    const std::string version = text_at(object, {"metadata", "resourceVersion"});
    if (version.empty()) continue;
    expect_same(store.version(), version, "the next watch starts after the last event");
    if (type != "BOOKMARK" && !text_at(object, {"metadata", "name"}).empty())
      expect(store.objects().contains(object_key(object)) == (type != "DELETED"), "the store follows the events");
    store.take_changed();
    store.take_event(type, object);
    expect(!store.take_changed(), "an event that comes twice changes nothing");
  }
}

}  // namespace

void fuzz_watch(std::string_view input) {
  const auto [sizes, stream] = cut_at(input, "\n");
  if (sizes.empty()) return;
  const std::size_t longest = std::size_t{4} * static_cast<unsigned char>(sizes.back());
  Strings wanted;
  bool too_long = false;
  const Strings parts = split(stream, '\n');
  for (const auto& part : parts) {
    too_long = too_long || part.size() > longest;
    if (!too_long && &part != &parts.back() && !trim(part).empty()) wanted.push_back(part);
  }

  EventSplitter whole(longest);
  expect(whole.add(stream) == wanted && whole.overflowed() == too_long, "a stream gives its whole lines");
  EventSplitter cut(longest);
  expect(lines_in_reads(cut, stream, sizes) == wanted && cut.overflowed() == too_long,
         "a stream gives the same wherever it is cut");
  check_events(wanted, {});
  check_events(wanted, {.metadata_only = true});
  check_events(wanted, {.keep = slim_node});
  check_events(wanted, {.keep = slim_pod});
}

}  // namespace nodesmith
