#include "render/formats/yaml_splice.h"

#include <algorithm>
#include <span>

#include "base/digest.h"
#include "render/formats/yaml_layout.h"

namespace nodesmith {
namespace {

using Key = std::span<const std::string>;

struct File {
  std::string text;
  std::string name;
  Yaml tree;
};

Result<File> parse_file(const std::string& text, const std::string& name) {
  auto tree = parse_first_yaml(text, name);
  if (!tree) return fail(Reason::NodeFileInvalid, tree.error().place, tree.error().message, tree.error().hint);
  if (!tree->is_null() && tree->kind != Yaml::Kind::Map) {
    return fail(Reason::NodeFileInvalid, name, "it is not a mapping");
  }
  return File{text, name, *std::move(tree)};
}

Result<YamlLayout> layout_of(const File& file) {
  return YamlLayout(file.text, TRY(outline_yaml(file.text, file.name, file.tree)));
}

std::string dotted(Key key) { return join(Strings(key.begin(), key.end()), "."); }

Failure refuse(const std::string& name, Key key, std::string_view why) {
  return fail(Reason::CannotSplice, name, cat("cannot change \"", dotted(key), "\": ", why));
}

const Yaml* find(const Yaml& tree, Key key) {
  if (key.empty()) return &tree;
  const auto found = std::ranges::find(tree.items, key.front(), &Yaml::key);
  return tree.kind != Yaml::Kind::Map || found == tree.items.end() ? nullptr : find(*found, key.subspan(1));
}

const YamlSpan* find(const YamlSpan& span, Key key) {
  if (key.empty()) return &span;
  const YamlSpan* member = span.find(key.front());
  return member == nullptr ? nullptr : find(*member, key.subspan(1));
}

Key parent_of(Key key) { return key.first(key.size() - 1); }

/// The longest start of `key` that the tree has.
Key present_part(const Yaml& tree, Key key) {
  while (find(tree, key) == nullptr) key = parent_of(key);
  return key;
}

bool is_vacant(const Yaml& value) { return value.is_null() || (value.kind == Yaml::Kind::Map && value.items.empty()); }

/// `tree` with `value` at `key`, or without the key.
Yaml changed(Yaml tree, Key key, const Yaml* value) {
  if (key.empty()) return {value->kind, value->quoted, 0, std::move(tree.key), value->text, value->items};
  tree.kind = Yaml::Kind::Map;
  auto member = std::ranges::find(tree.items, key.front(), &Yaml::key);
  if (member == tree.items.end()) member = tree.items.insert(member, {.key = key.front()});
  if (key.size() == 1 && value == nullptr) {
    tree.items.erase(member);
  } else {
    *member = changed(std::move(*member), key.subspan(1), value);
  }
  return tree;
}

std::optional<File> if_it_means(const std::string& text, const std::string& name, const Yaml& expected) {
  auto file = parse_file(text, name);
  if (!file) return std::nullopt;
  const bool same = is_vacant(expected) ? is_vacant(file->tree) : typed_json(file->tree) == typed_json(expected);
  return same ? std::optional(*std::move(file)) : std::nullopt;
}

/// Sets the key, or takes it out.
Result<std::string> splice(const File& file, Key key, const Yaml* value) {
  const Yaml* old = find(file.tree, key);
  if (value == nullptr ? old == nullptr : old != nullptr && typed_json(*old) == typed_json(*value)) return file.text;
  const Key present = present_part(file.tree, key);
  const Yaml& reached = *find(file.tree, present);
  if (old == nullptr && !reached.is_null() && reached.kind != Yaml::Kind::Map) {
    return refuse(file.name, key, cat('"', dotted(present), "\" is not a mapping"));
  }
  const auto layout = layout_of(file);
  if (!layout) return refuse(file.name, key, layout.error().message);

  // The member to write is the key itself, an empty parent of it, or the first of its names that is missing.
  const bool exists = old != nullptr || (!present.empty() && is_vacant(reached));
  const Key target = exists ? present : key.first(present.size() + 1);
  const YamlSpan* map = find(layout->root(), parent_of(target));
  const YamlSpan* member = find(layout->root(), target);
  if (map == nullptr || map->form == YamlForm::Alias || (member == nullptr && value == nullptr)) {
    return refuse(file.name, key, "it comes from an alias or a merge key");
  }
  const Yaml expected = changed(file.tree, key, value);
  std::vector<YamlPatch> patches;
  if (value == nullptr) {
    patches = {layout->remove(*map, *member)};
  } else if (member != nullptr) {
    patches = {layout->replace(*map, *member, *find(expected, target))};
  } else {
    patches = layout->add(*map, *find(expected, target));
  }
  for (const auto& patch : patches) {
    auto result = if_it_means(patch.applied_to(file.text), file.name, expected);
    // Without a layout, the edit could not be taken back.
    if (result && layout_of(*result)) return std::move(result->text);
  }
  return refuse(file.name, key, "that would change other keys too, as through an anchor or a block scalar");
}

/// What the offset of a member counts from, so that edits elsewhere do not move it.
std::size_t landmark(const File& file, const YamlSpan& map, const YamlSpan* previous) {
  if (previous == nullptr) return map.after_colon;
  return map.form == YamlForm::FlowMap ? previous->end : end_of_line(file.text, previous->end);
}

/// How a member is written, as JSON: taking it out would replace `text` with `leaves`, `offset` bytes past the member
/// that it comes `after`, or past the start of its mapping. `json` and `last` say which quotes and commas it needs.
/// With a comment that is not UTF-8, both texts are in `base64`.
std::optional<std::string> source_of(const File& file, Key key) {
  const auto layout = layout_of(file);
  const YamlSpan* member = layout ? find(layout->root(), key) : nullptr;
  if (member == nullptr) return std::nullopt;
  const YamlSpan& map = *find(layout->root(), parent_of(key));
  const YamlSpan* previous = member == map.members.data() ? nullptr : member - 1;
  const YamlPatch cut = layout->remove(map, *member);
  const std::string written = file.text.substr(cut.from, cut.to - cut.from);
  const bool plain = is_utf8(written) && is_utf8(cut.text);
  const auto stored = [&](const std::string& bytes) { return json_string(plain ? bytes : base64(bytes)); };
  Strings fields;  // In the order of `typed_json`.
  if (previous != nullptr) fields.push_back(cat("\"after\":", json_string(previous->key)));
  if (!plain) fields.emplace_back("\"base64\":true");
  if (layout->is_json()) fields.emplace_back("\"json\":true");
  if (map.form == YamlForm::FlowMap && member == &map.members.back()) fields.emplace_back("\"last\":true");
  if (!cut.text.empty()) fields.push_back(cat("\"leaves\":", stored(cut.text)));
  fields.push_back(cat("\"offset\":", cut.from - landmark(file, map, previous)));
  fields.push_back(cat("\"text\":", stored(written)));
  return cat('{', join(fields, ","), '}');
}

/// Tells what the first `depth` names of the key led to: nothing, the key's own value, or a parent without members.
std::string undo_for(const File& file, Key key) {
  const Key present = present_part(file.tree, key);
  const Yaml& reached = *find(file.tree, present);
  const bool is_parent = present.empty() || (reached.kind == Yaml::Kind::Map && !reached.items.empty());
  if (is_parent && present.size() < key.size()) return cat("{\"depth\":", present.size() + 1, '}');
  std::string undo = cat("{\"depth\":", present.size(), ",\"was\":", typed_json(reached));
  if (const auto source = source_of(file, present)) undo += cat(",\"source\":", *source);
  return undo + '}';
}

/// Takes the member out, unchecked: its neighbours may mean something else until it is back.
std::optional<YamlPatch> cut_of(const File& file, Key key) {
  const auto layout = layout_of(file);
  if (!layout) return std::nullopt;
  const YamlSpan* member = find(layout->root(), key);
  return member == nullptr ? YamlPatch() : layout->remove(*find(layout->root(), parent_of(key)), *member);
}

std::string bytes_of(const Yaml& source, std::string_view field) {
  return source["base64"].is_null() ? source[field].text : from_base64(source[field].text).value_or("");
}

std::optional<std::string> pasted_in(const std::string& text, const std::string& name, Key key, const Yaml& source) {
  const auto file = parse_file(text, name);
  if (!file) return std::nullopt;
  const auto layout = layout_of(*file);
  const YamlSpan* map = layout ? find(layout->root(), parent_of(key)) : nullptr;
  const auto offset = parse_integer(source["offset"].text);
  if (map == nullptr || offset.value_or(-1) < 0) return std::nullopt;
  const YamlSpan* previous = source["after"].is_null() ? nullptr : map->find(source["after"].text);
  const std::size_t at = landmark(*file, *map, previous) + static_cast<std::size_t>(*offset);
  const std::string leaves = bytes_of(source, "leaves");
  if (at > text.size() || text.compare(at, leaves.size(), leaves) != 0) return std::nullopt;
  return YamlPatch{at, at + leaves.size(), bytes_of(source, "text")}.applied_to(text);
}

/// Gives the key its old text if that still fits where it was, and otherwise its old value.
Result<std::string> put_back(const File& file, Key key, const Yaml& was, const Yaml& source) {
  const auto cut = cut_of(file, key);
  if (!cut) return splice(file, key, &was);
  // A key without a source may have come from a merge key, and then it is enough to take ours out.
  Strings texts = {cut->applied_to(file.text)};
  if (!source.is_null()) {
    // Without its only member a document is gone, and an offset counts from nothing.
    const std::string in_place = YamlPatch{cut->from, cut->to, bytes_of(source, "text")}.applied_to(file.text);
    texts = {pasted_in(texts.front(), file.name, key, source).value_or(in_place), in_place};
  }
  for (const auto& text : texts) {
    const auto result = if_it_means(text, file.name, changed(file.tree, key, &was));
    // The right tree is not enough: the text may have landed in a comment, or have left a comma that JSON forbids.
    if (result && source_of(*result, key).value_or("null") == typed_json(source)) return result->text;
  }
  return splice(file, key, &was);
}

}  // namespace

std::string typed_json(const Yaml& value) {
  if (value.is_null() || value.kind == Yaml::Kind::Scalar) return scalar_json(value);
  const bool is_map = value.kind == Yaml::Kind::Map;
  std::vector<const Yaml*> items;
  items.reserve(value.items.size());
  for (const auto& item : value.items) items.push_back(&item);
  if (is_map) std::ranges::sort(items, {}, &Yaml::key);
  Strings parts;
  for (const Yaml* item : items) parts.push_back(cat(is_map ? json_string(item->key) + ':' : "", typed_json(*item)));
  return cat(is_map ? '{' : '[', join(parts, ","), is_map ? '}' : ']');
}

Result<std::optional<std::string>> yaml_value(const std::string& text, const std::string& name, const Strings& key) {
  const File file = TRY(parse_file(text, name));
  const Yaml* value = find(file.tree, key);
  return value == nullptr ? std::nullopt : std::optional(typed_json(*value));
}

Result<YamlEdited> yaml_edit(const std::string& text, const std::string& name, const Strings& key,
                             const std::optional<std::string>& value) {
  const File file = TRY(parse_file(text, name));
  if (key.empty()) return refuse(name, key, "the key has no name");
  const auto holder = parse_first_yaml(cat("{\"value\": ", value.value_or("null"), '}'), name);
  if (!holder) return refuse(name, key, "the new value is not JSON");
  std::string edited = TRY(splice(file, key, value ? &(*holder)["value"] : nullptr));
  return YamlEdited{std::move(edited), undo_for(file, key)};
}

Result<std::string> yaml_restore(const std::string& text, const std::string& name, const Strings& key,
                                 const std::string& undo) {
  const File file = TRY(parse_file(text, name));
  const Yaml record = parse_first_yaml(undo, name).value_or(Yaml());
  const auto depth = static_cast<std::size_t>(parse_integer(record["depth"].text).value_or(0));
  if (depth == 0 || depth > key.size()) return refuse(name, key, "the record of its old value is damaged");
  const Yaml* was = find(record, Strings{"was"});
  if (was != nullptr && depth == key.size()) return put_back(file, key, *was, record["source"]);

  // The key was not there. It goes, and with it each mapping that was added for it and holds nothing else.
  Key doomed = present_part(file.tree, key);
  if (doomed.size() < depth || (doomed.size() < key.size() && !is_vacant(*find(file.tree, doomed)))) return text;
  while (doomed.size() > depth && find(file.tree, parent_of(doomed))->items.size() == 1) doomed = parent_of(doomed);
  if (was != nullptr && doomed.size() == depth) return put_back(file, doomed, *was, record["source"]);
  return splice(file, doomed, nullptr);
}

}  // namespace nodesmith
