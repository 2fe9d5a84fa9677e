#include "render/formats/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <bit>
#include <iomanip>
#include <map>
#include <set>
#include <sstream>

namespace nodesmith {
namespace {

constexpr std::size_t most_depth = 64;
constexpr std::size_t most_tree_bytes = 64U << 20U;
const Yaml null_value;

struct Rejected {
  Reason reason;
  int line;
  std::string message;
};

/// yaml-cpp gives the escapes "\N" and "\_" as one byte each, as in Latin-1.
std::string with_escapes_in_utf8(std::string_view text) {
  std::string mended;
  int awaited = 0;
  for (const char c : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(c));
    if (ones == 1 && awaited == 0) mended += '\xC2';
    awaited = std::max(ones == 1 ? awaited - 1 : ones - 1, 0);
    mended += c;
  }
  return mended;
}

/// Builds trees from yaml-cpp's events, because its own nodes accept duplicate keys and aliases without bound.
class TreeBuilder final : public YAML::EventHandler {
 public:
  bool source_is_utf8 = false;

  std::vector<Yaml> take() { return std::move(documents_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp reports an endless row of empty documents at a stray "," instead of an error.
    if (mark.pos == last_start_) throw Rejected{Reason::InvalidSyntax, mark.line + 1, "unexpected character"};
    last_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({.line = mark.line + 1}, anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& given) override {
    std::string text = source_is_utf8 && !is_utf8(given) ? with_escapes_in_utf8(given) : given;
    if (!is_utf8(text)) throw Rejected{Reason::InvalidSyntax, mark.line + 1, "the text is not UTF-8"};
    add({.kind = Yaml::Kind::Scalar, .quoted = tag != "?", .line = mark.line + 1, .text = std::move(text)}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw Rejected{Reason::InvalidSyntax, mark.line + 1, "an alias contains itself"};
    add(copy(found->second, mark.line + 1, open_.size()), YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Yaml::Kind::List, mark.line + 1, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Yaml::Kind::Map, mark.line + 1, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Yaml value;
    YAML::anchor_t anchor;
    std::optional<Yaml> key;
    std::set<std::string> keys;
    std::vector<Yaml> merged;
  };

  void charge(const Yaml& value, int line, std::size_t depth) {
    bytes_ += sizeof(Yaml) + value.key.size() + value.text.size();
    if (bytes_ > most_tree_bytes) throw Rejected{Reason::InvalidSyntax, line, "the input expands to over 64 MiB"};
    if (depth > most_depth) throw Rejected{Reason::InvalidSyntax, line, cat("nested deeper than ", most_depth)};
  }

  Yaml copy(const Yaml& value, int line, std::size_t depth) {
    charge(value, line, depth);
    Yaml twin{value.kind, value.quoted, value.line, value.key, value.text};
    for (const auto& item : value.items) twin.items.push_back(copy(item, line, depth + 1));
    return twin;
  }

  void open(Yaml::Kind kind, int line, YAML::anchor_t anchor) {
    open_.push_back({.value = {.kind = kind, .line = line}, .anchor = anchor});
    charge(open_.back().value, line, open_.size());
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (auto& source : done.merged) {
      if (source.kind != Yaml::Kind::Map) throw Rejected{Reason::InvalidSyntax, source.line, "<< takes mappings"};
      for (auto& member : source.items) {
        if (done.keys.insert(member.key).second) done.value.items.push_back(std::move(member));
      }
    }
    add(std::move(done.value), done.anchor);
  }

  void add(Yaml value, YAML::anchor_t anchor) {
    charge(value, value.line, open_.size());
    if (anchor != YAML::NullAnchor) anchors_[anchor] = copy(value, value.line, 0);
    if (open_.empty()) {
      if (!value.is_null()) documents_.push_back(std::move(value));
    } else if (open_.back().value.kind == Yaml::Kind::List) {
      open_.back().value.items.push_back(std::move(value));
    } else {
      add_to_map(open_.back(), std::move(value));
    }
  }

  static void add_to_map(Open& map, Yaml value) {
    if (!map.key) {
      if (value.kind != Yaml::Kind::Scalar) throw Rejected{Reason::InvalidSyntax, value.line, "a key must be text"};
      map.key = std::move(value);
      return;
    }
    const Yaml key = *std::move(map.key);
    map.key.reset();
    if (key.text == "<<" && !key.quoted) {
      if (value.kind != Yaml::Kind::List) return map.merged.push_back(std::move(value));
      for (auto& item : value.items) map.merged.push_back(std::move(item));
      return;
    }
    if (!map.keys.insert(key.text).second) {
      throw Rejected{Reason::DuplicateField, key.line,
                     cat("the key \"", key.text, "\" is already on line ", map.value[key.text].line)};
    }
    value.key = key.text;
    value.line = key.line;
    map.value.items.push_back(std::move(value));
  }

  std::vector<Yaml> documents_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Yaml> anchors_;
  std::size_t bytes_ = 0;
  int last_start_ = -1;
};

std::string hint_for_line(std::string_view text, int line) {
  for (; line > 1 && contains(text, "\n"); --line) text.remove_prefix(text.find('\n') + 1);
  text = text.substr(0, text.find('\n'));
  if (contains(text.substr(0, text.find_first_not_of(" \t")), "\t")) return "indent with spaces, not tabs";
  if (contains(text, "\u00A0")) return "the line has a no-break space";
  if (contains(trim(text), "\r")) return "lines must end in LF or CRLF, not in CR alone";
  return text.starts_with("```") ? "remove the Markdown fence" : "";
}

/// JSON writes a character beyond U+FFFF as two escapes, and YAML as one.
std::string with_whole_characters(std::string text) {
  constexpr std::size_t escape = 6;
  const auto half_at = [&](std::size_t at, std::int64_t base) {
    const bool there = at + escape <= text.size() && text.compare(at, 2, "\\u") == 0;
    const std::int64_t half = there ? parse_integer(text.substr(at + 2, 4), 16).value_or(0) - base : -1;
    return half < 0x400 ? half : -1;
  };
  for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    const std::int64_t high = half_at(at, 0xD800);
    const std::int64_t low = half_at(at + escape, 0xDC00);
    if (high < 0 || low < 0) continue;
    std::ostringstream whole;
    whole << "\\U" << std::hex << std::setw(8) << std::setfill('0') << 0x10000 + (high * 0x400) + low;
    text.replace(at, 2 * escape, whole.str());
  }
  return text;
}

}  // namespace

const Yaml& Yaml::operator[](std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Yaml::key);
  return found == items.end() ? null_value : *found;
}

const Yaml& Yaml::any_case(std::string_view name) const {
  const auto found = std::ranges::find_if(items, [&](const Yaml& item) { return lower(item.key) == lower(name); });
  return found == items.end() ? null_value : *found;
}

Result<std::vector<Yaml>> parse_yaml(std::string_view text, std::string_view name) {
  if (text.size() > most_yaml_bytes) return fail(Reason::InvalidSyntax, std::string(name), "it is larger than 16 MiB");
  try {
    const bool json = trim(text.substr(text.starts_with("\uFEFF") ? 3 : 0)).starts_with('{');
    std::istringstream stream{json ? with_whole_characters(cat(text)) : cat(text)};
    YAML::Parser parser(stream);
    TreeBuilder builder;
    builder.source_is_utf8 = is_utf8(text);
    while (parser.HandleNextDocument(builder)) {
    }
    return builder.take();
  } catch (const Rejected& rejected) {
    return fail(rejected.reason, cat(name, ':', rejected.line), rejected.message);
  } catch (const YAML::Exception& error) {
    const int line = error.mark.line + 1;
    return fail(Reason::InvalidSyntax, cat(name, ':', line), cat("not valid YAML: ", error.msg),
                hint_for_line(text, line));
  }
}

Result<Yaml> parse_first_yaml(std::string_view text, std::string_view name) {
  auto documents = TRY(parse_yaml(text, name));
  return documents.empty() ? Yaml() : std::move(documents.front());
}

std::string json_string(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string quoted = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += byte < 0x20 || byte == 0x7F ? cat("\\u00", hex[byte >> 4U], hex[byte & 15U]) : cat(c);
  }
  return quoted + '"';
}

std::string canonical_json(const Yaml& value) {
  if (value.is_null()) return "null";
  if (value.kind == Yaml::Kind::Scalar) return json_string(value.text);
  const bool is_map = value.kind == Yaml::Kind::Map;
  Strings parts;
  for (const auto& item : value.items) {
    parts.push_back(cat(is_map ? json_string(item.key) + ": " : "", canonical_json(item)));
  }
  if (is_map) std::ranges::sort(parts);
  return cat(is_map ? '{' : '[', join(parts, ", "), is_map ? '}' : ']');
}

std::optional<bool> parse_yaml_boolean(std::string_view text) {
  if (is_among(lower(text), {"true", "yes", "y", "on"})) return true;
  if (is_among(lower(text), {"false", "no", "n", "off"})) return false;
  return std::nullopt;
}

}  // namespace nodesmith
