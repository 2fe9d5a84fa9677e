// The input is read as a unit and as an environment file. One of a single line is also a user's text in a unit.
#include <algorithm>

#include "render/owners/owner.h"
#include "tests/fuzz/fuzz.h"

namespace nodesmith {
namespace {

constexpr const char* document = R"(
apiVersion: bke.bocloud.com/v1beta1
kind: KubeletConfig
metadata: {name: a}
spec:
  kubeletService:
    variables: {v: "${EXPR|c|END}"}
    unit: {description: "${v}"}
    service:
      execStart: /bin/a "${v}" '${v}' ${v} last
      environment: ["A=${v}"]
      user: ${v}
)";

/// What systemd makes of a value in which each % is doubled.
std::string without_specifiers(const std::string& value) {
  expect(!contains(replace_all(value, "%%", ""), "%"), "a user's text has no specifier");
  return replace_all(value, "%%", "%");
}

/// systemd's rules that `command_of` does not need, since it only reads.
void check_for_systemd(const std::string& line) {
  expect(!contains(single_spaced(line), " ; "), "a user's text starts no second command");
  for (auto at = line.find('\\'); at != std::string::npos; at = line.find('\\', at + 2)) {
    expect(contains(R"(\"'x)", line.substr(at + 1, 1)), "each escape is one that systemd knows inside quotes too");
  }
}

void check_users_text(const std::string& text) {
  static const Input input = expect_value(read_input({{"f", document}}), "the document is valid");
  const auto resolved = resolve(input.owners.front(), {{"c", {true, text}}}, {}, OnFailure::Fail);
  if (!resolved) return;
  const UnitSettings unit = parse_unit(print_unit(resolved->spec.kubelet->service->settings));
  expect(unit.size() == 4, "a user's text neither adds a setting nor swallows one");
  const auto value = [&](const char* key) { return std::ranges::find(unit, key, &UnitSetting::key)->value; };

  expect_same(without_specifiers(value("Description")), text, "a description is the text");
  expect_same(without_specifiers(value("User")), text, "a value is the text");
  expect(split_unit_words(value("Environment")) == Strings{"A=" + text}, "a variable is the text");
  Strings command = {"/bin/a", text, text};
  for (const auto& word : split(single_spaced(text), ' ')) command.push_back(word);
  command.emplace_back("last");
  expect_same(join(command_of(value("ExecStart"), {{"A", "expanded"}}), "\n"), join(command, "\n"),
              "arguments are the text");
  without_specifiers(value("ExecStart"));
  check_for_systemd(value("ExecStart"));
}

}  // namespace

void fuzz_units(std::string_view input) {
  Environment environment;
  read_environment_file(input, environment);
  const UnitSettings settings = parse_unit(input);
  for (const auto& setting : settings) {
    expect(!contains(cat(setting.section, setting.key, setting.value), "\n"), "a setting is one line");
    expect(command_of(setting.value, environment).empty() == split_unit_words(setting.value).empty(),
           "a line with a word names a program");
  }
  const std::string with_crlf = replace_all(replace_all(std::string(input), "\r\n", "\n"), "\n", "\r\n");
  expect(parse_unit(with_crlf) == settings, "line ends make no difference");
  expect(split_unit_words(quote_unit_word(input)) == Strings{std::string(input)}, "a quoted word reads back");
  if (!contains(trim(input), "\n")) check_users_text(std::string(trim(input)));
}

}  // namespace nodesmith
