// Images in containerd's k8s.io namespace. What is ours is their names; the kubelet collects the layers.
#pragma once

#include "agent/engine/node/node.h"
#include "agent/engine/resources/artifacts.h"
#include "agent/engine/resources/plan_draft.h"
#include "agent/engine/resources/progress.h"
#include "agent/engine/state/plan.h"

namespace nodesmith {

Status plan_images(const Node& node, PlanDraft& draft, const std::vector<Resources>& wanted, Plan& plan);

/// Needs a containerd that serves CRI. The plan's ledger gets the names that the images have brought.
Status change_images(const Node& node, Plan& plan, Artifacts& artifacts, Progress& progress, Problems& warnings);

}  // namespace nodesmith
