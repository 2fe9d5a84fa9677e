#include "agent/kube/events.h"

namespace nodesmith {

void post_event(KubeClient& client, const Event& event) {
  const std::string time = utc_text(wall_now());
  const Json about = {
      {"apiVersion", event.api_version}, {"kind", event.kind}, {"name", event.name}, {"uid", event.uid}};
  // The Events of an object with no namespace go in this one.
  std::ignore = client.create("/api/v1/namespaces/default/events", {{"metadata", {{"generateName", event.name + "-"}}},
                                                                    {"involvedObject", about},
                                                                    {"type", event.warning ? "Warning" : "Normal"},
                                                                    {"reason", event.reason},
                                                                    {"message", event.message},
                                                                    {"source", {{"component", "nodesmith"}}},
                                                                    {"firstTimestamp", time},
                                                                    {"lastTimestamp", time},
                                                                    {"count", 1}});
}

}  // namespace nodesmith
