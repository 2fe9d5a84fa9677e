#include "render/spec/unit_fields.h"

#include <algorithm>
#include <cctype>

namespace nodesmith {
namespace {

std::string not_continued(const std::string& value) {
  return trim(value).ends_with('\\') ? "a backslash at the end would swallow the unit's next line" : "";
}

std::string time_span(const std::string& value) {
  const Strings units = {"us",     "usec",    "ms", "msec", "s",    "sec",   "second", "seconds", "m",   "min",
                         "minute", "minutes", "h",  "hr",   "hour", "hours", "d",      "day",     "days"};
  std::string letters = value;
  std::ranges::replace_if(letters, [](unsigned char c) { return std::isdigit(c) != 0 || c == '.'; }, ' ');
  const bool valid =
      std::isdigit(static_cast<unsigned char>(value[0])) != 0 &&
      std::ranges::all_of(split_unit_words(letters), [&](const auto& unit) { return is_among(unit, units); });
  return valid || value == "infinity" ? "" : cat('"', value, "\" is not a time span such as 10, 5s or 1min 30s");
}

std::string absolute(const std::string& value) {
  const std::string path = value.substr(value.starts_with('-') ? 1 : 0);
  if (path.starts_with('/') || path.starts_with('%') || path == "~") return not_continued(value);
  return cat('"', value, "\" is not an absolute path");
}

/// systemd ignores a name that lacks its type.
Rule unit_of_type(Strings types) {
  return [types = std::move(types)](const std::string& name) {
    if (contains(name, ".") && is_among(name.substr(name.rfind('.') + 1), types)) return unit_name(name);
    return cat('"', name, "\" is not the whole name of a unit, such as ", name, '.', types.front());
  };
}

std::string command_line(const std::string& value) {
  if (std::string wrong = not_continued(value); !wrong.empty()) return wrong;
  return split_unit_words(value + " end").back() == "end" ? "" : "a quote is never closed";
}

std::string count(const std::string& value) {
  return parse_integer(value).value_or(-1) >= 0 ? "" : cat('"', value, "\" is not a whole number");
}

std::string assignment(const std::string& entry) {
  return contains(entry, "=") && is_word(entry.substr(0, entry.find('=')), "_") ? "" : "expected NAME=VALUE";
}

std::string output(const std::string& value) {
  if (value.starts_with("file:/") || value.starts_with("append:/") || value.starts_with("truncate:/"))
    return not_continued(value);
  return one_of({"journal", "journal+console", "null", "inherit", "tty", "kmsg", "kmsg+console", "syslog",
                 "syslog+console"})(value);
}

Codec<std::string> value(Rule rule = not_continued) { return text(Destination::UnitValue, std::move(rule)); }
Codec<std::string> command() { return text(Destination::ExecLine, command_line); }

/// Passes what `codec` reads through `change`.
Codec<std::string> then(Codec<std::string> codec, std::string (*change)(std::string_view)) {
  codec.read = [read = codec.read, change](const Cursor& cursor) -> Result<std::string> {
    return change(TRY(read(cursor)));
  };
  return codec;
}

Codec<std::string> prose() {
  return then(text(Destination::Line, not_continued),
              [](std::string_view line) { return replace_all(std::string(line), "%", "%%"); });
}

Codec<std::string> stream() {
  // systemd has made "syslog" obsolete, and complains of it.
  auto codec = then(value(output), [](std::string_view to) {
    return to.starts_with("syslog") ? cat("journal", to.substr(6)) : cat(to);
  });
  codec.shape.reads_null = true;
  codec.read = [read = codec.read](const Cursor& cursor) -> Result<std::string> {
    if (cursor.value->is_null())
      return cursor.invalid("YAML reads this as no value", "write \"null\" in quotes, or drop the field");
    return read(cursor);
  };
  return codec;
}

struct Directive {
  std::string section;
  std::string key;
  Codec<std::string> codec;
  std::string about;
  bool list = false;
};

std::vector<Directive> directives() {
  const Strings restarts = {"no", "on-success", "on-failure", "on-abnormal", "on-watchdog", "on-abort", "always"};
  const auto unit = value(unit_of_type(
      {"service", "target", "socket", "mount", "automount", "device", "path", "timer", "slice", "scope", "swap"}));
  const Strings levels = {"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"};
  return {
      {"Unit", "Description", prose(), "What `systemctl status` calls the unit."},
      {"Unit", "Documentation", prose(), "A URL."},
      {"Unit", "After", unit, "Units that start first.", true},
      {"Unit", "Wants", unit, "Units that start with this one.", true},
      {"Unit", "Requires", unit, "Units that must run; their restart restarts this one.", true},
      {"Unit", "StartLimitIntervalSec", value(time_span), "The window of the start limit; 0 for no limit."},
      {"Unit", "StartLimitBurst", value(count), "How many starts the window allows."},
      {"Service", "ExecStart", command(), "The command line, in systemd's syntax."},
      {"Service", "ExecStartPre", command(), "Commands that run first.", true},
      {"Service", "Restart", value(one_of(restarts)), "When systemd restarts it, such as `always` or `on-failure`."},
      {"Service", "RestartSec", value(time_span), "The pause before a restart. A bare number is seconds."},
      {"Service", "TimeoutStopSec", value(time_span), "How long a stop may take."},
      {"Service", "KillMode", value(one_of({"control-group", "process", "mixed", "none"})),
       "Which processes a stop ends."},
      {"Service", "Slice", value(unit_of_type({"slice"})), "The slice that it runs in."},
      {"Service", "StandardOutput", stream(), "Where output goes. `syslog` is written as `journal`."},
      {"Service", "StandardError", stream(), "Where errors go. `syslog` is written as `journal`."},
      {"Service", "SyslogIdentifier", prose(), "Its tag in the journal."},
      {"Service", "LogLevelMax", value(one_of(levels)), "The least severe level that the journal keeps."},
      {"Service", "WorkingDirectory", value(absolute), "The folder that it starts in."},
      {"Service", "User", value(), "The user that it runs as."},
      {"Service", "Group", value(), "The group that it runs as."},
      {"Service", "Environment", then(text(Destination::Line, assignment), quote_unit_word),
       "`NAME=VALUE`, one variable in each entry. The value is plain text.", true},
      {"Service", "EnvironmentFile", value(absolute), "Files of variables. A leading `-` makes one optional.", true},
      {"Install", "WantedBy", unit, "Targets that start it at boot. Default `multi-user.target`.", true},
      {"Install", "RequiredBy", unit, "Units that fail without it.", true},
  };
}

Field<ServiceSpec> field_for(const Directive& directive) {
  const std::string name =
      cat(lower(directive.key.substr(0, 1)), replace_all(directive.key.substr(1), "IntervalSec", "Interval"));
  return {{name, directive.about, directive.list ? list_of(directive.codec).shape : directive.codec.shape},
          [directive](const Cursor& cursor, ServiceSpec& service) -> Status {
            for (const auto& one : directive.list ? TRY(cursor.items(Yaml::Kind::List)) : std::vector{cursor}) {
              service.settings.push_back({directive.section, directive.key, TRY(directive.codec.read(one))});
            }
            return {};
          }};
}

std::string section_of(const std::string& key) {
  const auto starts_it = [&](const std::string& start) { return key.starts_with(start); };
  const bool of_unit = std::ranges::any_of(
      split(
          "Description Documentation After Before Wants Requi BindsTo PartOf Upholds Conflicts OnFailure OnSuccess "
          "Propagates "
          "ReloadPropagatedFrom StopPropagatedFrom StopWhenUnneeded JoinsNamespaceOf IgnoreOnIsolate RefuseManual "
          "AllowIsolate "
          "DefaultDependencies CollectMode FailureAction SuccessAction Job StartLimit RebootArgument Condition Assert",
          ' '),
      starts_it);
  return of_unit ? "Unit" : "Service";
}

Status read_custom_extra(const Cursor& cursor, ServiceSpec& service) {
  auto members = TRY(cursor.items(Yaml::Kind::Map));
  std::ranges::sort(members, {}, [](const Cursor& member) { return member.value->key; });
  for (const auto& member : members) {
    const std::string key = member.value->key == "StartLimitInterval" ? "StartLimitIntervalSec" : member.value->key;
    if (!is_word(key, "-") || std::isupper(static_cast<unsigned char>(key.front())) == 0) {
      return member.invalid("this is not the name of a systemd setting",
                            "systemd heeds letter case, as in LimitNOFILE");
    }
    if (is_among(key, {"WantedBy", "RequiredBy", "Alias", "Also"}))
      return member.invalid("a setting of [Install] has no effect here");
    if ((key == "ExecStart" || !is_list_setting(key)) &&
        std::ranges::find(service.settings, key, &UnitSetting::key) != service.settings.end()) {
      return fail(Reason::DuplicateField, member.place(), cat(key, " is also set by a field of its own"),
                  "keep one of them");
    }
    service.settings.push_back(
        {section_of(key), key, TRY((key.starts_with("Exec") ? command() : value()).read(member))});
  }
  return {};
}

}  // namespace

Fields<ServiceSpec> unit_fields(const Strings& settings) {
  const auto known = directives();
  Fields<ServiceSpec> fields;
  for (const auto& key : settings) {
    if (key == "CustomExtra") {
      fields.push_back({{"customExtra", "Further settings by their systemd names, in systemd's syntax.",
                         shape_holding(Shape::Holds::Map, {"string"})},
                        read_custom_extra});
    } else {
      fields.push_back(field_for(known.at(std::ranges::find(known, key, &Directive::key) - known.begin())));
    }
  }
  return fields;
}

Codec<std::string> unit_codec() {
  return {{"string"}, [](const Cursor& cursor) -> Result<std::string> {
            const std::string name = TRY(verbatim(unit_name).read(cursor));
            const Strings types = {"service",   "socket", "timer", "path",  "mount",
                                   "automount", "swap",   "slice", "target"};
            return contains(name, ".") && is_among(name.substr(name.rfind('.') + 1), types) ? name : name + ".service";
          }};
}

std::string unit_name(const std::string& name) {
  const bool valid = is_word(name, ":-_.@\\") && !name.starts_with('.') && !name.ends_with('\\');
  return valid ? "" : cat('"', name, "\" is not the name of one unit");
}

}  // namespace nodesmith
