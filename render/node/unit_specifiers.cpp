#include "render/node/unit_specifiers.h"

#include <map>

#include "render/node/unit.h"

namespace nodesmith {
namespace {

std::string with_parts(std::string_view text, const std::map<std::string, std::string>& parts) {
  std::string filled;
  while (!text.empty()) {
    const auto part = text.starts_with('%') ? parts.find(cat(text.substr(0, 2))) : parts.end();
    filled += part == parts.end() ? text.substr(0, 1) : part->second;
    text.remove_prefix(part == parts.end() ? 1 : 2);
  }
  return filled;
}

}  // namespace

Strings specifiers_in(std::string_view text) {
  Strings found;
  for (auto at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 2)) {
    if (is_word(text.substr(at + 1, 1), "")) add_once(found, cat(text.substr(at, 2)));
  }
  return found;
}

bool is_known_specifier(std::string_view specifier) {
  return contains("aAbBcCdDEfgGhHiIjJlLmMnNopPqrRsStTuUvVwWyY", specifier.substr(1));
}

std::string with_name_specifiers(std::string_view text, const std::string& unit) {
  const UnitName name(unit);
  const std::map<std::string, std::string> parts = {
      {"%%", "%"},         {"%n", unit},
      {"%N", name.stem()}, {"%i", name.instance.value_or("")},
      {"%p", name.prefix}, {"%j", name.prefix.substr(name.prefix.rfind('-') + 1)}};
  return with_parts(text, parts);
}

std::string with_node_specifiers(std::string_view text, const NodeFiles& files) {
  if (specifiers_in(text).empty()) return cat(text);
  const auto first_line = [&](const char* path) { return cat(trim(split(files.text(path), '\n').front())); };
  std::string host = first_line("/proc/sys/kernel/hostname");
  if (host.empty()) host = first_line("/etc/hostname");
  std::map<std::string, std::string> parts = {{"%%", "%%"},
                                              {"%H", host},
                                              {"%l", split(host, '.').front()},
                                              {"%m", first_line("/etc/machine-id")},
                                              {"%t", "/run"},
                                              {"%S", "/var/lib"},
                                              {"%C", "/var/cache"},
                                              {"%L", "/var/log"},
                                              {"%E", "/etc"},
                                              {"%T", "/tmp"}};
  std::erase_if(parts, [](const auto& part) { return part.second.empty(); });
  return with_parts(text, parts);
}

}  // namespace nodesmith
