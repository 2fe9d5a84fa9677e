// The input is a file of documents. Each of their commands is taken to have printed "1".
#include "render/owners/owner.h"
#include "tests/fuzz/fuzz.h"

namespace nodesmith {
namespace {

void check_unit(const std::optional<ServiceSpec>& service) {
  if (!service) return;
  expect(parse_unit(print_unit(service->settings)).size() == service->settings.size(),
         "no field adds a setting to a unit or swallows one");
}

}  // namespace

void fuzz_documents(std::string_view input) {
  const auto read = read_input({{"f", std::string(input)}});
  if (!read) {
    expect(!read.error().message.empty(), "a refusal has a cause");
    return;
  }
  for (const Owner& owner : read->owners) {
    // The essence is all that a revision's Secret and the ledger keep.
    const Input again = expect_value(read_input({{"f", owner.essence}}), "an owner's essence can be read");
    expect(again.owners.size() == 1, "an essence is one owner");
    expect_same(again.owners.front().essence, owner.essence, "an essence reads back the same");

    Outcomes outcomes;
    for (const auto& command : owner.commands) outcomes[command] = {true, "1"};
    const auto resolved = resolve(owner, outcomes, {}, OnFailure::Keep);
    expect(resolve(again.owners.front(), outcomes, {}, OnFailure::Keep).has_value() == resolved.has_value(),
           "an essence resolves if its documents do");
    if (resolved && resolved->spec.kubelet) check_unit(resolved->spec.kubelet->service);
    if (resolved && resolved->spec.containerd) check_unit(resolved->spec.containerd->service);
  }
}

}  // namespace nodesmith
