#include "render/formats/toml_splice.h"

#include <rapidcheck.h>

#include "render/node/containerd_schema.h"
#include "tests/unit/properties.h"
#include "tests/unit/support.h"

namespace nodesmith {
namespace {

/// Writes a TOML file that may hold `key`, in any of the ways that the language and people allow.
class Author {
 public:
  explicit Author(TomlKey key) : key_(std::move(key)), line_end_(any_of({"\n", "\n", "\r\n"})) {}

  /// The value stands in it as `mark`, if it is there at all.
  std::string write(const std::string& mark) {
    const auto depth = static_cast<int>(key_.size());
    const int present = below(3) == 0 ? below(depth) : depth;  // How much of the key the file has.
    const int in_header = below(std::min(present + 1, depth));
    text_ = any_of({"", "", "\xEF\xBB\xBF"});
    filler();
    for (int level = 1; level <= in_header; ++level) {
      if (level < in_header && below(2) == 0) continue;
      if (below(3) == 0) other_table();
      line(cat(any_of({"[", "[ "}), dotted(0, level), ']'));
      filler();
    }
    if (present > in_header) line(assignment(in_header, present, mark));
    filler();
    if (below(2) == 0) other_table();
    if (below(3) == 0 && text_.ends_with(line_end_)) text_.resize(text_.size() - line_end_.size());
    return text_;
  }

 private:
  void line(const std::string& content) {
    text_ += cat(any_of({"", "  ", "\t"}), content, any_of({"", "", " ", " # é [x] = 1", "#"}), line_end_);
  }

  std::string fresh_name() { return cat(any_of({"k", "\"键", "'a.b"}).append(cat(++names_))); }

  std::string other_assignment(bool one_line) {
    std::string name = fresh_name();
    if (name.front() != 'k') name += name.front();
    Strings values = {"1",  "0x1F",    "true", "1.5e3", "1979-05-27T07:32:00Z", "\"日本 # \\\" ]\"",
                      "''", "'c:\\d'", "[]",   "{}",    "[1, [2], {a = 'é'}]",  "{ a.b = 1, c = { d = 2 } }"};
    if (!one_line) {
      values.insert(values.end(),
                    {"[\n  'a', # one\n  ['b'],\n]", "'''\n[plugins]\nsandbox_image = 1\n'''", "\"\"\"a\\\n  é\"\"\""});
    }
    return cat(name, any_of({" = ", "=", "\t=  "}), replace_all(any_of(values), "\n", line_end_));
  }

  void filler() {
    for (int count = below(3); count > 0; --count) line(below(3) == 0 ? "" : other_assignment(false));
  }

  void other_table() {
    const std::string name = cat(any_of({"other", "plugins_"}), ++names_);
    for (int count = below(3); count >= 0; --count) {
      line(cat("[[", name, "]]"));
      filler();
    }
  }

  std::string dotted(int from, int to) {
    Strings parts;
    for (const auto& name : TomlKey(key_.begin() + from, key_.begin() + to)) {
      parts.push_back(any_of({toml_key_text({name}), cat('"', name, '"'), cat('\'', name, '\'')}));
    }
    return join(parts, any_of({".", " . "}));
  }

  /// Dotted keys and inline tables for the names from `from` up to `to`.
  std::string assignment(int from, int to, const std::string& mark) {
    const int stop = from + 1 + below(to - from);
    if (stop == static_cast<int>(key_.size())) return cat(dotted(from, stop), any_of({" = ", "="}), mark);
    if (stop == to && below(2) == 0) return cat(dotted(from, stop), '.', other_assignment(true));
    Strings members;
    if (below(2) == 0) members.push_back(other_assignment(true));
    if (stop < to) members.push_back(assignment(stop, to, mark));
    if (below(2) == 0) members.push_back(other_assignment(true));
    const std::string pad = any_of({"", " "});
    return cat(dotted(from, stop), " = {", pad, join(members, any_of({", ", ","})), pad, '}');
  }

  TomlKey key_;
  std::string line_end_;
  std::string text_;
  int names_ = 0;
};

void check_property(const std::function<void(const TomlKey&, const std::string&)>& property) {
  setenv("RC_PARAMS", "seed=7 max_success=1500 noshrink=1", 0);
  REQUIRE(rc::check([&] {
    const TomlKey key = config_key::sandbox_image(1 + below(newest_config_version));
    const std::string text = Author(key).write("@");
    RC_LOG() << text;
    property(key, text);
  }));
}

std::string with_old_value(const std::string& text) {
  return replace_all(text, "@", any_of({"'old'", "\"ö\\u00e9\"", "'''old'''", "\"\"", "\"\"\"o\"\"\""}));
}

/// Whether `longer` is `shorter` with one run of bytes put in.
bool is_one_insertion(const std::string& shorter, const std::string& longer) {
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(shorter, longer).in1 - shorter.begin());
  return longer.size() > shorter.size() && longer.ends_with(shorter.substr(same));
}

TEST_CASE("any TOML takes a new sandbox image with all other bytes unchanged, and gives it up again") {
  check_property([](const TomlKey& key, const std::string& pattern) {
    const TomlFile before = holds(TomlFile::parse(with_old_value(pattern), "f"));
    const TomlEdited edited = holds(toml_edit(before, key, R"("new")"));
    if (contains(pattern, "@")) {
      RC_ASSERT(edited.file.text() == replace_all(pattern, "@", R"("new")"));
    } else {
      RC_ASSERT(is_one_insertion(before.text(), edited.file.text()));
    }
    auto expected = before.leaves();
    expected[key] = R"("new")";
    RC_ASSERT(edited.file.leaves() == expected);
    RC_ASSERT(holds(toml_restore(edited.file, key, edited.undo)).text() == before.text());
  });
}

TEST_CASE("two edits are taken back in either order") {
  check_property([](const TomlKey& key, const std::string& pattern) {
    const TomlKey second = TomlKey(key.begin(), key.begin() + below(static_cast<int>(key.size()))) +
                           (below(2) == 0 ? TomlKey{"ours"} : TomlKey{"ours", "too"});
    const TomlFile before = holds(TomlFile::parse(with_old_value(pattern), "f"));
    const TomlEdited one = holds(toml_edit(before, key, "1"));
    const TomlEdited two = holds(toml_edit(one.file, second, "2"));
    RC_ASSERT(holds(toml_restore(holds(toml_restore(two.file, second, two.undo)), key, one.undo)).text() ==
              before.text());
    RC_ASSERT(holds(toml_restore(holds(toml_restore(two.file, key, one.undo)), second, two.undo)).text() ==
              before.text());
  });
}

TEST_CASE("a key or a table that is taken out comes back byte for byte") {
  check_property([](const TomlKey& key, const std::string& pattern) {
    const TomlKey doomed(key.begin(), key.end() - below(2));
    const TomlFile before = holds(TomlFile::parse(with_old_value(pattern), "f"));
    const TomlEdited edited = holds(toml_edit(before, doomed, std::nullopt));
    RC_ASSERT(!edited.file.leaves().contains(key));
    if (edited.undo.original) RC_ASSERT(holds(toml_restore(edited.file, doomed, edited.undo)).text() == before.text());
  });
}

TEST_CASE("someone else's key in a table that we added keeps the table") {
  const TomlKey key = {"a", "ours"};
  const TomlEdited edited = must(toml_edit(must(TomlFile::parse("version = 2\n", "f")), key, "1"));
  const TomlFile theirs = must(TomlFile::parse(edited.file.text() + "theirs = 2\n", "f"));
  const std::map<TomlKey, std::string> expected = {{{"version"}, "2"}, {{"a", "theirs"}, "2"}};
  CHECK(must(toml_restore(theirs, key, edited.undo)).leaves() == expected);
}

TEST_CASE("a key that would overflow the stack is refused, and dots in strings and comments do not count") {
  const std::string key = join(Strings(100000, "a"), ".");
  const std::string tables = replace_all(std::string(70, '{'), "{", "{a = ") + "1" + std::string(70, '}');
  for (const auto& line :
       {key + " = 1", cat('[', key, ']'), cat("a = {b = '''x'''', ", key, " = 1}"), "a = " + tables}) {
    const auto parsed = TomlFile::parse("first = \"\\\"\" # '\n" + line, "f");
    REQUIRE(!parsed);
    CHECK(parsed.error().text() == "f:2: nested deeper than 64");
  }
  const std::string dots(100, '.');
  CHECK(TomlFile::parse(replace_all("a = '@' # @\nb = \"\\\"@\"\nc = \"\"\"\n\"@\"\"\"\n", "@", dots), "f"));
}

TEST_CASE("letters near Unicode's spaces are text in a string, and no spaces outside one") {
  for (const std::string letter : {"é", "ж", "、", "あ", "\uFEF0"}) {
    const std::string text = replace_all("a = \"@\" # @\nb = \"\"\"\\\n  @\"\"\"\n", "@", letter);
    const TomlFile file = must(TomlFile::parse(text, "f"));
    CHECK(file.string({"a"}) == letter);
    CHECK(file.string({"b"}) == letter);
    CHECK(!TomlFile::parse(cat("a =", letter, "1\n"), "f"));
  }
}

TEST_CASE("a syntax error names the line and does not repeat the text") {
  const auto parsed = TomlFile::parse("a = 1\npassword = hunter2\n", "f");
  REQUIRE(!parsed);
  CHECK(parsed.error().place == "f:2");
  CHECK(!contains(parsed.error().text(), "hunter"));
}

}  // namespace
}  // namespace nodesmith
