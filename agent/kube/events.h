// Kubernetes Events about objects that have no namespace.
#pragma once

#include <string>

#include "agent/kube/client.h"

namespace nodesmith {

struct Event {
  std::string kind;
  std::string name;
  std::string uid;
  std::string reason;
  std::string message;
  bool warning = false;
  std::string api_version = "v1";
};

/// One that does not get through is dropped: the status has it all too.
void post_event(KubeClient& client, const Event& event);

}  // namespace nodesmith
