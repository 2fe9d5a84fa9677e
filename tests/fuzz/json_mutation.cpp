#include "tests/fuzz/json_mutation.h"

#include <iterator>
#include <random>

#include "agent/kube/json.h"

namespace nodesmith {
namespace {

/// A value, and the object or array that holds it.
using PoolAgent = std::pair<Json*, Json::iterator>;

void collect(Json& json, std::vector<PoolAgent>& members) {
  if (!json.is_structured()) return;
  for (auto member = json.begin(); member != json.end(); ++member) {
    members.emplace_back(&json, member);
    collect(*member, members);
  }
}

}  // namespace

std::string mutated_json(std::string_view text, unsigned seed, std::string (*mutate)(std::string)) {
  static const Json extremes = json_from(R"([null, true, "", [], {}, [255], [256], 0, -1, 0.5, 1e300, 4294967296,
      9223372036854775807, -9223372036854775808, 18446744073709551615])");
  Json json = json_from(text);
  std::vector<PoolAgent> members;
  collect(json, members);
  if (members.empty()) return "";
  std::minstd_rand random(seed);
  auto [holder, member] = members[random() % members.size()];
  const auto way = random() % 8;
  if (way == 0) {
    holder->erase(member);
  } else if (way == 1 && holder->is_object()) {
    holder->emplace(mutate(member.key()), *member);
  } else if (way == 2) {
    *member = Json(*members[random() % members.size()].second);
  } else if (way > 3 && member->is_string()) {
    *member = mutate(member->get<std::string>());
  } else {
    *member = extremes[random() % extremes.size()];
  }
  return json_text(json);
}

}  // namespace nodesmith
