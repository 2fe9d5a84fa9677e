#include "agent/engine/node/cri.h"

#include "tests/fuzz/fuzz.h"

namespace nodesmith {

void fuzz_cri(std::string_view input) {
  const auto status = parse_cri_status(input);
  if (!status) return;
  // Field 15, in each of protobuf's four forms.
  constexpr std::string_view unknown =
      "\x78\x81\x01"
      "y12345678"
      "z\x02xy"
      "}1234";
  for (const auto& message : {cat(unknown, input), cat(input, unknown)}) {
    const CriStatus same = expect_value(parse_cri_status(message), "a later containerd may add fields");
    expect(same.runtime_ready == status->runtime_ready && same.network_ready == status->network_ready &&
               same.handlers == status->handlers,
           "unknown fields make no difference");
  }
  expect(input.empty() || !parse_cri_status(input.substr(0, input.size() - 1)), "an answer that is cut is refused");
}

}  // namespace nodesmith
