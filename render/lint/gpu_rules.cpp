#include "render/formats/quantity.h"
#include "render/lint/rules.h"
#include "render/runtimes/runtime.h"

namespace nodesmith {
namespace {

// deploy/chart/templates/gpu-policy.yaml has the same rules for the API server.
constexpr std::string_view nvidia_prefix = "nvidia.com/";
constexpr std::int64_t whole_card = 100;

/// What a container wants of one resource: its limit, or else its request.
struct Demand {
  DocumentField field;
  std::optional<std::int64_t> count;  ///< Zero if it is absent, and nothing if it is unreadable.

  [[nodiscard]] bool wanted() const { return count != 0; }
};

Demand demand_at(const DocumentField& field, Remarks& remarks) {
  if (!field.present()) return {field, 0};
  const auto count = parse_count(field.text());
  if (!count) {
    remarks.error(Reason::InvalidValue, field, cat('"', field.text(), "\" is not a whole number of 0 or more"),
                  "Kubernetes counts devices in whole units; half a card is a qgpu-core of 50");
  }
  return {field, count};
}

/// Where a slip of indentation or spelling puts a demand, which would hide it from every rule.
std::vector<DocumentField> stray_places(const DocumentField& container) {
  const DocumentField resources = container["resources"];
  std::vector<DocumentField> maps = {container, resources, container["limits"], container["requests"]};
  for (auto& member : resources.members()) {
    if (!is_among(lower(member.key()), {"limits", "requests"})) maps.push_back(std::move(member));
  }
  return maps;
}

/// Whole cards, MIG slices and time slices each have a name of their own.
Strings nvidia_resources(const DocumentField& container) {
  auto maps = stray_places(container);
  maps.insert(maps.end(), {container["resources"]["limits"], container["resources"]["requests"]});
  Strings names;
  for (const auto& map : maps) {
    for (const auto& member : map.members()) {
      if (const std::string name = lower(member.key()); name.starts_with(nvidia_prefix)) add_once(names, name);
    }
  }
  return names;
}

void check_strays(const DocumentField& container, std::string_view name, Remarks& remarks) {
  for (const auto& map : stray_places(container)) {
    if (!map[name].present()) continue;
    remarks.finding(Reason::GpuRequestUnequal, map[name], "here it is neither a request nor a limit",
                    "move it under resources.limits");
  }
}

Demand read_demand(const DocumentField& container, std::string_view name, Remarks& remarks) {
  check_strays(container, name, remarks);
  const Demand request = demand_at(container["resources"]["requests"][name], remarks);
  const Demand limit = demand_at(container["resources"]["limits"][name], remarks);
  if (request.field.present() && !limit.field.present()) {
    remarks.finding(Reason::GpuRequestUnequal, request.field, "the request has no limit, which Kubernetes refuses",
                    "move it under limits, where it counts as the request too");
  } else if (request.field.present() && request.count && limit.count && request.count != limit.count) {
    remarks.finding(
        Reason::GpuRequestUnequal, request.field,
        cat("the request is ", *request.count, " and the limit ", *limit.count, ", which Kubernetes refuses"),
        "make them equal, or give only the limit");
  }
  return limit.wanted() ? limit : request;
}

void check_share(const Demand& core, const Demand& memory, Remarks& remarks) {
  // No card has a million units of memory, whatever the unit.
  const bool in_bytes = memory.count >= 1'000'000 || trim(memory.field.text()).ends_with('i');
  if (core.count > 2 * whole_card) {
    remarks.finding(Reason::QgpuShareIncomplete, core.field,
                    cat(*core.count, " is neither whole cards nor a share of one or two"),
                    "give a multiple of 100 for whole cards, or 1 to 99 with qgpu-memory");
  } else if (!memory.wanted()) {
    remarks.finding(Reason::QgpuShareIncomplete, core.field,
                    cat(*core.count, " is a share and not whole cards, so it needs qgpu-memory"),
                    cat("add ", qgpu_memory, " to the limits, or give a multiple of 100 for whole cards"));
  } else if (in_bytes) {
    remarks.finding(Reason::QgpuShareIncomplete, memory.field,
                    cat(memory.field.text(), " asks for ", *memory.count, " units of memory, not bytes"),
                    "give a plain number; the unit is in the node's label tke.cloud.tencent.com/qgpu.memory-unit");
  } else if (core.count > whole_card) {
    remarks.warning(Reason::Risky, core.field,
                    cat(*core.count, " is a share of two cards, which needs qGPU 1.1.1 or later"),
                    "otherwise give a multiple of 100 without qgpu-memory, or 1 to 99");
  }
}

void check_qgpu(const Demand& core, const Demand& memory, Remarks& remarks) {
  if (!core.count || !memory.count) return;
  if (*core.count % whole_card != 0) {
    check_share(core, memory, remarks);
  } else if (memory.wanted() && core.wanted()) {
    remarks.finding(Reason::QgpuCardWithMemory, memory.field,
                    cat("a qgpu-core of ", *core.count, " takes ", counted(*core.count / whole_card, "whole card"),
                        " with all memory"),
                    "remove qgpu-memory, or give a qgpu-core below 100 for a share");
  } else if (memory.wanted()) {
    remarks.finding(Reason::QgpuShareIncomplete, memory.field, "qgpu-memory without qgpu-core is no share of a card",
                    cat("add ", qgpu_core, ", from 1 to 99, to this container's limits"));
  }
}

std::string described(const DocumentField& demand) {
  return cat("container ", demand.container, " asks for ", demand.key(), " on line ", demand.line);
}

}  // namespace

void lint_gpus(const Workload& workload, Remarks& remarks) {
  std::vector<DocumentField> nvidia;
  std::vector<DocumentField> qgpu;
  for (const auto& container : workload.all_containers()) {
    for (const auto& name : nvidia_resources(container)) {
      if (const Demand cards = read_demand(container, name, remarks); cards.wanted()) nvidia.push_back(cards.field);
    }
    const Demand core = read_demand(container, qgpu_core, remarks);
    const Demand memory = read_demand(container, qgpu_memory, remarks);
    check_qgpu(core, memory, remarks);
    if (core.wanted() || memory.wanted()) qgpu.push_back((core.wanted() ? core : memory).field);
  }
  if (!nvidia.empty() && !qgpu.empty()) {
    remarks.finding(Reason::TwoAllocators, nvidia.front(),
                    cat(described(qgpu.front()), ", and a node has only one allocator, so none fits this pod"),
                    "keep one of them; on a qGPU pool, a whole card is a qgpu-core of 100");
  }
  const DocumentField runtime_class = workload.pod()["runtimeClassName"];
  if (runtime_class.text() != "cube") return;
  for (const auto* demands : {&nvidia, &qgpu}) {
    for (const auto& demand : *demands) {
      remarks.finding(Reason::GpuInCube, demand,
                      cat("runtimeClassName is cube on line ", runtime_class.line, ", and a Cube guest gets no GPU"),
                      "remove runtimeClassName and select a GPU pool, or ask for no GPU");
    }
  }
}

}  // namespace nodesmith
