#include "render/formats/yaml_layout.h"

#include <ranges>

namespace nodesmith {

YamlLayout::YamlLayout(std::string text, YamlSpan root) : text_(std::move(text)), root_(std::move(root)) {
  // The kubelet reads a file that starts with a brace as JSON.
  style_.json = root_.form == YamlForm::FlowMap;
  if (text_.compare(end_of_line(text_, 0), 2, "\r\n") == 0) style_.line_end = "\r\n";
  if (!style_.json) {
    learn_steps(root_);
  } else if (!root_.members.empty()) {
    const YamlSpan& first = root_.members.front();
    if (first.begin == first.after_colon) style_.space.clear();
    if (starts_line(first.start)) style_.step = indent_of(first.start);
  }
}

/// Goes backwards, so that the first example in the file wins.
void YamlLayout::learn_steps(const YamlSpan& map) {
  for (const auto& member : std::views::reverse(map.members)) {
    if (member.form != YamlForm::BlockMap && member.form != YamlForm::BlockList) continue;
    learn_steps(member);
    const std::size_t outer = indent_of(member.start).size();
    const std::size_t inner = indent_of(member.begin).size();
    if (inner >= outer) (member.form == YamlForm::BlockMap ? style_.step : style_.list_step).assign(inner - outer, ' ');
  }
}

/// Of the line that starts at `line`. The first has none.
std::optional<std::size_t> YamlLayout::line_end_before(std::size_t line) const {
  if (line <= start_of_line(text_, 0)) return std::nullopt;
  return end_of_line(text_, start_of_line(text_, line - 1));
}

/// Its end, if no comma follows.
std::size_t YamlLayout::past_comma(const YamlSpan& member) const {
  const std::size_t next = next_yaml_token(text_, member.end);
  return text_[next] == ',' ? next + 1 : member.end;
}

bool YamlLayout::has_own_lines(const YamlSpan& member) const {
  const std::size_t line_end = end_of_line(text_, member.end);
  const std::size_t end = past_comma(member);
  return starts_line(member.start) && end <= line_end && next_yaml_token(text_, end) > line_end;
}

YamlPatch YamlLayout::replace(const YamlSpan& map, const YamlSpan& member, const Yaml& value) const {
  const std::string indent = indent_of(member.start);
  const std::string old = between(member.begin, member.end);
  const bool in_brackets = member.form == YamlForm::FlowList || member.form == YamlForm::FlowMap;
  const bool had_items = in_brackets && next_yaml_token(old, 1) + 1 < old.size();
  std::string gap = between(member.after_colon, member.begin);
  if (old.empty() || gap.find_first_not_of(" \t") != std::string::npos) gap = style_.space;

  if (map.form == YamlForm::FlowMap) {
    const bool spread = had_items ? contains(old, "\n") : has_own_lines(member);
    return {member.after_colon, member.end,
            gap + (spread && starts_line(member.start) ? style_.spread(value, indent) : style_.flow(value))};
  }
  const std::string comment = between(member.head_end, end_of_line(text_, member.head_end));
  YamlStyle style = style_;
  if (member.form == YamlForm::BlockList) style.list_step = indent_of(member.begin).erase(0, indent.size());
  const bool one_line = value.items.empty() || had_items;
  return {member.after_colon, end_of_line(text_, member.end),
          one_line ? cat(gap, style.flow(value), comment) : comment + style.block(value, indent)};
}

std::vector<YamlPatch> YamlLayout::add(const YamlSpan& map, const Yaml& member) const {
  if (map.form == YamlForm::FlowMap) return {add_in_braces(map, member)};
  const std::string indent = map.members.empty() ? "" : indent_of(map.members.front().start);
  const std::string lines = cat(indent, style_.word(member.key), ':', style_.block(member, indent));
  const auto after = [&](std::size_t at) { return YamlPatch{at, at, style_.line_end + lines}; };
  // The new line end is the one that `remove_lines` takes, which matters in a file that mixes LF and CRLF.
  const auto before = [&](std::size_t at) {
    if (const auto end = line_end_before(at)) return after(*end);
    return YamlPatch{at, at, lines + style_.line_end};
  };
  if (map.members.empty()) {
    const std::size_t end = text_.size();
    return {start_of_line(text_, end) == end ? before(end) : after(end)};
  }
  // A block scalar at the end may own the line ends that follow it, or their absence.
  return {after(end_of_line(text_, map.end)), before(start_of_line(text_, map.members.back().start))};
}

YamlPatch YamlLayout::add_in_braces(const YamlSpan& map, const Yaml& member) const {
  const std::string label = cat(style_.word(member.key), ':', style_.space);
  const auto line = [&](const std::string& indent) {
    return cat(style_.line_end, indent, label, style_.spread(member, indent));
  };
  if (map.members.empty()) {
    const std::size_t line_end = end_of_line(text_, map.begin);
    if (line_end < map.end) return {line_end, line_end, line(style_.step)};
    return {map.begin + 1, map.begin + 1, label + style_.flow(member)};
  }
  const YamlSpan& last = map.members.back();
  if (!has_own_lines(last)) return {last.end, last.end, cat(',', style_.space, label, style_.flow(member))};
  const std::size_t line_end = end_of_line(text_, last.end);
  const std::string added = between(last.end, line_end) + line(indent_of(last.start));
  return {last.end, line_end, past_comma(last) == last.end ? cat(',', added) : cat(added, ',')};
}

YamlPatch YamlLayout::remove(const YamlSpan& map, const YamlSpan& member) const {
  if (map.form == YamlForm::FlowMap) return remove_from_braces(map, member);
  YamlPatch lines = remove_lines(member);
  if (map.members.size() > 1 || &map == &root_) return lines;
  return {map.head_end, lines.to, cat(" {}", between(map.head_end, lines.from))};
}

/// Takes the line end before the lines where there is one, since the last line of a file may have none after it.
YamlPatch YamlLayout::remove_lines(const YamlSpan& member) const {
  const std::size_t from = start_of_line(text_, member.start);
  const std::size_t to = end_of_line(text_, member.end);
  if (const auto end = line_end_before(from)) return {*end, to};
  return {from, to == text_.size() ? to : text_.find('\n', to) + 1};
}

YamlPatch YamlLayout::remove_from_braces(const YamlSpan& map, const YamlSpan& member) const {
  const YamlSpan* previous = &member == map.members.data() ? nullptr : &member - 1;
  const bool alone = map.members.size() == 1;
  if (alone && &map != &root_ && trim(between(map.begin + 1, member.start)).empty()) return {map.begin, map.end, "{}"};
  if (has_own_lines(member)) {
    YamlPatch lines = remove_lines(member);
    if (previous == nullptr || past_comma(member) != member.end) return lines;
    const std::size_t comma = past_comma(*previous) - 1;
    return {comma, lines.to, between(comma + 1, lines.from)};
  }
  if (previous != nullptr) return {previous->end, member.end};
  return {member.start, alone ? past_comma(member) : map.members[1].start};
}

}  // namespace nodesmith
