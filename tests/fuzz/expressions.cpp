// The input is a text, an empty line, and what each of the text's commands is taken to have printed.
#include "render/expr/substitution.h"
#include "tests/fuzz/fuzz.h"

namespace nodesmith {
namespace {

/// Every backslash stays that is neither part of an escaped opening nor before a closing brace.
std::string unescaped(std::string_view text) {
  std::string result;
  for (const char letter : replace_all(std::string(text), R"(\$\{)", "${")) {
    while (letter == '}' && result.ends_with('\\')) result.pop_back();
    result += letter;
  }
  return result;
}

void check_one_line(std::string_view text, Substitution& substitution) {
  for (const auto to : {Destination::Line, Destination::UnitValue, Destination::UnitWords, Destination::ExecLine}) {
    const auto line = substitution.apply(text, to, "f");
    expect(!line || !has_control_character(line->text), "a line has no control character");
  }
}

}  // namespace

void fuzz_expressions(std::string_view input) {
  const auto [text, output] = cut_at(input, "\n\n");
  const auto segments = scan_expressions(text);
  if (!segments) return;

  std::string written;
  std::string filled;
  Strings commands;
  Outcomes succeeded;
  Outcomes failed;
  for (const auto& [kind, inner, source] : *segments) {
    const std::string& part = kind == Segment::Kind::Literal ? inner : source;
    written += part;
    filled += kind == Segment::Kind::Expression || source == "${v}" ? output : part;
    if (kind != Segment::Kind::Expression) continue;
    expect(source.find(source.substr(source.size() - 5), 7) == source.size() - 5,
           "an expression stops at its first end");
    add_once(commands, inner);
    succeeded[inner] = {true, std::string(output)};
    failed[inner] = {false, "has failed"};
  }
  expect_same(unescaped(written), unescaped(text), "the segments make up the text");
  if (!is_utf8(text)) return;

  Substitution checking;
  expect_same(expect_value(checking.apply(text, Destination::File, "f"), "a file takes any text").text, written,
              "without outcomes, expressions stay");
  expect(checking.commands() == commands, "each command is listed once, in order");
  expect_same(expect_value(Substitution(&failed).apply(text, Destination::File, "f"), "failures are kept").text,
              written, "a failed expression stays");
  expect(Substitution(&failed, OnFailure::Fail).apply(text, Destination::File, "f").has_value() == commands.empty(),
         "a failed expression is refused under Fail");

  Substitution filling(&succeeded);
  filling.variables["v"] = {std::string(output)};
  const auto file = filling.apply(text, Destination::File, "f");
  expect(file.has_value() == is_utf8(filled) || !is_utf8(output), "only output that is not UTF-8 is refused");
  if (file) expect_same(file->text, filled, "output is put in as it is, and not scanned again");
  check_one_line(text, filling);
}

}  // namespace nodesmith
