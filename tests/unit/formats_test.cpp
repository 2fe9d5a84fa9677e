#include "agent/engine/node/cri.h"
#include "base/clock.h"
#include "base/secrets.h"
#include "render/formats/unit_file.h"
#include "render/formats/yaml.h"
#include "tests/unit/support.h"

namespace nodesmith {
namespace {

TEST_CASE("YAML's anchors and merge keys are resolved, and a mapping's own keys win") {
  const Yaml yaml = must(parse_first_yaml("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}\n", "f"));
  CHECK(canonical_json(yaml["b"]) == R"({"x": "1", "y": "3"})");
}

TEST_CASE("YAML's block scalars keep what their indicators say") {
  const auto [source, text] = GENERATE(table<std::string, std::string>({{"a: |\n  x \n\n   y\n\n", "x \n\n y\n"},
                                                                        {"a: |+\n  x\n\nb: 1\n", "x\n\n"},
                                                                        {"a: |-\n  x\n", "x"},
                                                                        {"a: |\r\n  x\r\n  y\r\n", "x\ny\n"},
                                                                        {"a: >\n  x\n  y\n\n  z\n", "x y\nz\n"}}));
  CHECK(must(parse_first_yaml(source, "f"))["a"].text == text);
}

TEST_CASE("YAML that expands or nests without bound is refused") {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 40; ++level)
    bomb += cat('a', level, ": &a", level, " [*a", level - 1, ", *a", level - 1, "]\n");
  for (const auto& text : {bomb, std::string(100000, '['), std::string(",")}) {
    const auto parsed = parse_yaml(text, "f");
    REQUIRE(!parsed);
    CHECK(parsed.error().reason == Reason::InvalidSyntax);
  }
}

TEST_CASE("a unit's command is read as systemd reads it") {
  const UnitSettings unit =
      parse_unit("[Service]\r\n# a comment \\\nExecStart=-/bin/a \\\n; between\n  $MANY ${ONE}x \"b c\" $$d 5%%\n");
  REQUIRE(unit.size() == 1);
  CHECK(command_of(unit[0].value, {{"MANY", "1 '2 3'"}, {"ONE", "4 5"}}) ==
        Strings{"/bin/a", "1", "2 3", "4 5x", "b c", "$d", "5%"});
}

TEST_CASE("a quoted unit word reads back as itself") {
  const std::string text = GENERATE("", "a b", "\"'\\", "100%", "%%", "é\t");
  CHECK(split_unit_words(quote_unit_word(text)) == Strings{text});
}

TEST_CASE("secrets are masked, and the lines stay") {
  const std::string text = GENERATE(
      "password: hunter2", "  \"client-key-data\": \"hunter2\",", "Environment=\"DB_PASSWORD=hunter2\"",
      "curl --token hunter2 x", "x = ['Bearer hunter2']", "proxy=http://me:hunter2@host/",
      "token: |\n  hunter2\nnext: 1", "staticPodURLHeader:\n  X-Key:\n  - hunter2", "{Username:u Password:hunter2}",
      "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----\n");
  CHECK(!contains(mask_secrets(text), "hunter"));
  CHECK(split(mask_secrets(text), '\n').size() == split(text, '\n').size());
}

TEST_CASE("what only sounds secret stays readable") {
  const std::string text =
      "authorization:\n  mode: Webhook\nconfigMapAndSecretChangeDetectionStrategy: Watch\nurl: https://a/b@c\n";
  CHECK(mask_secrets(text) == text);
}

TEST_CASE("times and durations read as they are written") {
  CHECK(parse_utc("1970-01-01T00:01:00.250000Z") == WallTime(60250ms));
  CHECK(utc_text(WallTime(60250ms)) == "1970-01-01T00:01:00Z");
  CHECK(!parse_utc("yesterday"));
  CHECK(parse_duration("1h30m") == 90min);
  CHECK(parse_duration("90") == 90s);
  for (const char* wrong : {"", "-1s", "1m30", "s", "99999999999999999999h"}) CHECK(!parse_duration(wrong));
}

std::string bytes_field(int number, const std::string& bytes) {
  return cat(static_cast<char>((number * 8) + 2), static_cast<char>(bytes.size()), bytes);
}

TEST_CASE("a CRI status gives the runtime's readiness and handlers, and a cut one is an error") {
  const std::string conditions =
      bytes_field(1, bytes_field(1, "NetworkReady")) + bytes_field(1, bytes_field(1, "RuntimeReady") + "\x10\x01");
  const std::string info =
      bytes_field(1, "config") + bytes_field(2, R"({"containerd":{"runtimes":{"runc":{},"kata":{}}}})");
  const std::string message = bytes_field(1, conditions) + bytes_field(2, info);
  const CriStatus status = must(parse_cri_status(message));
  CHECK(status.runtime_ready);
  CHECK(status.handlers == Strings{"kata", "runc"});
  CHECK(!must(parse_cri_status(bytes_field(1, bytes_field(1, bytes_field(1, "RuntimeReady"))))).runtime_ready);
  CHECK(!parse_cri_status(message.substr(0, message.size() - 1)));
}

}  // namespace
}  // namespace nodesmith
