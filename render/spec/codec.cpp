#include "render/spec/codec.h"

#include <algorithm>

#include "render/spec/document.h"

namespace nodesmith {
namespace {

std::string_view kind_name(Yaml::Kind kind) {
  if (kind == Yaml::Kind::List) return "a list";
  if (kind == Yaml::Kind::Map) return "a mapping";
  return kind == Yaml::Kind::Scalar ? "a single value" : "nothing";
}

Status expect(const Cursor& cursor, Yaml::Kind kind) {
  if (cursor.value->kind == kind || cursor.value->is_null()) return {};
  return cursor.invalid(cat("expected ", kind_name(kind), ", found ", kind_name(cursor.value->kind)));
}

Result<std::string> scalar(const Cursor& cursor) {
  TRY(expect(cursor, Yaml::Kind::Scalar));
  return cursor.value->text;
}

/// Like Go's `omitempty`, which the documents' other readers use, an empty string counts as absent.
bool is_given(const Yaml& value, const Shape& shape) {
  if (value.is_null()) return shape.reads_null;
  return value.kind != Yaml::Kind::Scalar || !value.text.empty();
}

}  // namespace

std::string Cursor::place() const {
  const std::string file = document->source.empty() ? "" : cat(document->source, ':', value->line, ": ");
  return cat(file, document->title(), path.empty() ? "" : ": ", path);
}

Cursor Cursor::at(const Yaml& item) const {
  Cursor inner = *this;
  inner.value = &item;
  if (value->kind == Yaml::Kind::List) {
    inner.path += cat('[', &item - value->items.data(), ']');
  } else {
    inner.path += is_word(item.key, "_-") ? cat(path.empty() ? "" : ".", item.key) : cat("[\"", item.key, "\"]");
  }
  return inner;
}

Result<std::vector<Cursor>> Cursor::items(Yaml::Kind kind) const {
  TRY(expect(*this, kind));
  std::vector<Cursor> all;
  all.reserve(value->items.size());
  for (const auto& item : value->items) all.push_back(at(item));
  return all;
}

Failure Cursor::invalid(std::string message, std::string hint) const {
  return fail(Reason::InvalidValue, place(), std::move(message), std::move(hint));
}

Status read_fields(const Cursor& object, const std::vector<FieldShape>& fields,
                   const std::function<Status(std::size_t, const Cursor&)>& read) {
  Strings names;
  for (const auto& one : fields) names.push_back(one.name);
  std::vector<const Yaml*> given(fields.size());
  for (const auto& member : TRY(object.items(Yaml::Kind::Map))) {
    const std::string& key = member.value->key;
    const auto known = std::ranges::find(names, lower(key), [](const std::string& name) { return lower(name); });
    if (known == names.end()) {
      const std::string guess = did_you_mean(key, names);
      return fail(Reason::UnknownField, member.place(), cat("unknown field \"", key, '"'),
                  guess.empty() ? "the fields here are " + join(names, ", ") : guess);
    }
    const Yaml*& slot = given[known - names.begin()];
    if (slot != nullptr) {
      return fail(Reason::DuplicateField, member.place(),
                  cat("this is the same field as \"", slot->key, "\" on line ", slot->line), "keep one of them");
    }
    slot = member.value;
  }
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (given[i] != nullptr && is_given(*given[i], fields[i].shape)) {
      TRY(read(i, object.at(*given[i])));
    } else if (fields[i].required) {
      return fail(Reason::MissingField, object.place(), cat("the field \"", names[i], "\" is required"));
    }
  }
  return {};
}

Status require_one_of(const Cursor& object, const std::vector<std::pair<std::string, bool>>& given) {
  Strings all;
  Strings present;
  for (const auto& [name, is_there] : given) {
    all.push_back(cat('"', name, '"'));
    if (is_there) present.push_back(all.back());
  }
  if (present.empty()) return fail(Reason::MissingField, object.place(), "it needs " + join(all, " or "));
  return present.size() == 1 ? Status() : object.invalid("give only one of " + join(present, " and "));
}

Codec<std::string> verbatim(Rule rule) {
  return {{"string"}, [rule = std::move(rule)](const Cursor& cursor) -> Result<std::string> {
            std::string value = TRY(scalar(cursor));
            if (auto wrong = rule ? rule(value) : ""; !wrong.empty()) return cursor.invalid(wrong);
            return value;
          }};
}

Codec<std::string> text(Destination destination, Rule rule) {
  return {{"string"}, [destination, rule = std::move(rule)](const Cursor& cursor) -> Result<std::string> {
            std::string written = TRY(scalar(cursor));
            // A block scalar brings a final newline, and a command may be continued as it would be in a unit.
            if (destination != Destination::File) written.erase(written.find_last_not_of('\n') + 1);
            if (destination == Destination::ExecLine) written = trim(replace_all(written, "\\\n", " "));
            auto done = TRY(cursor.substitution->apply(written, destination, cursor.place()));
            if (rule && (done.commands.empty() || cursor.substitution->has_outcomes())) {
              if (const auto wrong = rule(done.text); !wrong.empty()) {
                return cursor.substitution->unusable(done.commands, cursor.place(), wrong);
              }
            }
            return std::move(done.text);
          }};
}

Codec<bool> boolean() {
  return {{"boolean"}, [](const Cursor& cursor) -> Result<bool> {
            if (const auto value = parse_yaml_boolean(TRY(scalar(cursor)))) return *value;
            return cursor.invalid("expected true or false");
          }};
}

Codec<Duration> duration(Duration least) {
  return {{"duration"}, [least](const Cursor& cursor) -> Result<Duration> {
            const auto value = parse_duration(TRY(scalar(cursor)));
            if (value && *value >= least) return *value;
            return cursor.invalid(cat("expected a duration", least > 0s ? " above zero" : "", ", such as 30s or 5m"));
          }};
}

Codec<int> whole_number(int least, int most) {
  return {{"number"}, [least, most](const Cursor& cursor) -> Result<int> {
            const auto value = parse_integer(TRY(scalar(cursor)));
            if (value && *value >= least && *value <= most) return static_cast<int>(*value);
            return cursor.invalid(cat("expected a whole number from ", least, " to ", most));
          }};
}

Codec<std::uint64_t> byte_size() {
  return {{"size"}, [](const Cursor& cursor) -> Result<std::uint64_t> {
            const auto value = parse_size(TRY(scalar(cursor)));
            if (value && *value > 0) return *value;
            return cursor.invalid("expected a size above zero, such as 512Mi or 10Gi");
          }};
}

Codec<std::size_t> choice_among(const Strings& words) {
  return {{join(words, ", ")}, [words](const Cursor& cursor) -> Result<std::size_t> {
            const std::string value = TRY(scalar(cursor));
            for (std::size_t i = 0; i < words.size(); ++i) {
              if (lower(words[i]) == lower(value)) return i;
            }
            return cursor.invalid(one_of(words)(value), did_you_mean(value, words));
          }};
}

Rule one_of(Strings words) {
  return [words = std::move(words)](const std::string& value) {
    return is_among(value, words) ? "" : cat('"', value, "\" is not one of ", join(words, ", "));
  };
}

std::string node_path(const std::string& path) {
  if (has_control_character(path)) return "a path cannot hold a control character";
  if (!path.starts_with('/')) return cat('"', path, "\" is not an absolute path");
  if (is_among("..", split(path, '/'))) return cat('"', path, "\" would leave its folder through \"..\"");
  return "";
}

}  // namespace nodesmith
