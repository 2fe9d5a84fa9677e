// What the running kernel and the Node say of each kind of kernel setting.
#include "agent/engine/readback/reading.h"
#include "render/features/kernel.h"
#include "tests/unit/engine/stand_in_node.h"

namespace nodesmith {
namespace {

/// Its kernel has four pages of 2Mi and one of 1Gi.
struct KernelNode : StandInNode {
  KernelNode() {
    files.write(huge_pages_path(2U << 20U), "4\n");
    files.write(huge_pages_path(1U << 30U), "1\n");
    node.http = [this](const HttpRequest& asked) -> Result<HttpResponse> {
      REQUIRE(asked.url == "https://api.example.com/api/v1/nodes/a");
      ++questions;
      return HttpResponse{.status = api_server_answers ? 200 : 503,
                          .body = cat(R"({"status": {"capacity": {)", capacity, "}}}")};
    };
  }

  void expect(const std::string& kind, const std::string& name, const std::string& value) {
    ledger.owners["p"].expectations.push_back({Expectation::Of::Kernel, cat(kind, '.', name), {kind, name}, value});
  }

  /// "NAME STATE" for each.
  [[nodiscard]] Strings states() const {
    const Facts facts = must(node.facts());
    Readings readings = predict_settings(ledger, facts);
    read_back(node, facts, readings);
    Strings all;
    for (const auto& one : readings)
      all.push_back(cat(one.wanted.name, ' ', Reading::state_names.at(static_cast<std::size_t>(one.state))));
    return all;
  }

  Ledger ledger;
  std::string capacity;
  int questions = 0;
};

TEST_CASE_METHOD(KernelNode, "huge pages of all sizes share each question to the Node") {
  expect("hugepages", "1Gi", "1");
  expect("hugepages", "2Mi", "4");
  SECTION("it advertises both") {
    capacity = R"("hugepages-1Gi": "1Gi", "hugepages-2Mi": "8Mi")";
    CHECK(states() == Strings{"hugepages.1Gi InEffect", "hugepages.2Mi InEffect"});
    CHECK(questions == 1);
  }
  SECTION("it advertises one") {
    capacity = R"("hugepages-2Mi": "8Mi")";
    CHECK(states() == Strings{"hugepages.1Gi Overridden", "hugepages.2Mi InEffect"});
  }
  SECTION("it advertises neither") {
    CHECK(states() == Strings{"hugepages.1Gi Overridden", "hugepages.2Mi Overridden"});
    CHECK(questions == 15);
  }
  SECTION("it cannot be read") {
    api_server_answers = false;
    CHECK(states() == Strings{"hugepages.1Gi Unverified", "hugepages.2Mi Unverified"});
  }
}

TEST_CASE_METHOD(KernelNode, "each kind of kernel setting is read from its own place") {
  files.write("/proc/cmdline", "ro iommu=pt\n");
  files.write("/sys/a", "always [madvise] never\n");
  files.write("/sys/b", "[always] madvise never\n");
  expect("hugepages", "2Mi", "5");
  expect("kernelArgs", "iommu=pt", "true");
  expect("kernelArgs", "quiet", "true");
  expect("later", "a", "1");
  expect("sysfs", "/sys/a", R"("madvise")");
  expect("sysfs", "/sys/b", R"("madvise")");
  CHECK(states() == Strings{"hugepages.2Mi Overridden", "kernelArgs.iommu=pt InEffect", "kernelArgs.quiet Unverified",
                            "later.a Unverified", "sysfs./sys/a InEffect", "sysfs./sys/b Overridden"});
  CHECK(questions == 0);
}

}  // namespace
}  // namespace nodesmith
