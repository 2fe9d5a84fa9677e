#include "render/formats/yaml_outline.h"

#include <algorithm>

namespace nodesmith {
namespace {

constexpr std::string_view blanks = " \t\r\n";

bool is_blank(char c) { return blanks.find(c) != std::string_view::npos; }

struct Lost {
  std::size_t at;
};

/// The tree says what comes next, so this needs only a small part of YAML's grammar.
class Follower {
 public:
  explicit Follower(std::string_view text) : text_(text), at_(start_of_line(text, 0)) {}

  YamlSpan document(const Yaml& tree) {
    // A CR alone ends a line for the kubelet, but not for yaml-cpp.
    for (auto at = text_.find('\r'); at != std::string_view::npos; at = text_.find('\r', at + 1)) {
      if (text_.substr(at, 2) != "\r\n") throw Lost{at};
    }
    if (tree.is_null()) return {.form = YamlForm::BlockMap};
    for (at_ = next(); is_marker(at_) || char_at(at_) == '%'; at_ = next()) {
      at_ = is_marker(at_) ? at_ + 3 : end_of_line(text_, at_);
    }
    YamlSpan root = value(tree, 0, false);
    if (next() < text_.size() && !is_marker(next())) throw Lost{next()};
    return root;
  }

 private:
  [[nodiscard]] char char_at(std::size_t at) const { return at < text_.size() ? text_[at] : '\n'; }
  [[nodiscard]] std::size_t next() const { return next_yaml_token(text_, at_); }
  [[nodiscard]] std::size_t column(std::size_t at) const { return at - start_of_line(text_, at); }
  [[nodiscard]] bool is_marker(std::size_t at) const {
    return is_among(text_.substr(at, 3), {"---", "..."}) && is_blank(char_at(at + 3)) && column(at) == 0;
  }

  bool accept(char c) {
    if (char_at(next()) != c) return false;
    at_ = next() + 1;
    return true;
  }
  void expect(char c) {
    if (!accept(c)) throw Lost{next()};
  }

  /// An anchor, an alias, a tag or a null.
  void pass_word() { at_ = std::min(text_.find_first_of(" \t\r\n,]}", next()), text_.size()); }

  /// Folding and indents change only the blanks of a scalar that has no quotes.
  void pass_characters(std::string_view content) {
    for (const char c : content) {
      if (is_blank(c)) continue;
      at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size());
      if (char_at(at_) != c) throw Lost{at_};
      ++at_;
    }
  }

  void pass_scalar(std::string_view content) {
    const char quote = char_at(at_);
    if (quote != '"' && quote != '\'') return pass_characters(content);
    for (++at_; at_ < text_.size(); ++at_) {
      if (quote == '"' ? text_[at_] == '\\' : text_.substr(at_, 2) == "''") {
        ++at_;
      } else if (text_[at_] == quote) {
        return expect(quote);
      }
    }
    throw Lost{text_.size()};
  }

  /// In a block, a token that is left of the column `least` belongs to what follows the value.
  YamlSpan value(const Yaml& node, std::size_t least, bool in_flow) {
    const auto comes = [&](std::string_view firsts) {
      return firsts.find(char_at(next())) != std::string_view::npos && (in_flow || column(next()) >= least);
    };
    while (comes("&!")) pass_word();
    YamlSpan span{.begin = next(), .head_end = at_};
    if (comes("*")) {
      span.form = YamlForm::Alias;
      pass_word();
    } else if (node.is_null()) {
      if (comes("~nN")) {
        pass_word();
      } else {
        span.begin = at_;
      }
    } else if (node.kind == Yaml::Kind::Scalar && node.text.empty() && !comes("\"'|>")) {
      span.begin = at_;  // A tag with nothing after it.
    } else if (node.kind == Yaml::Kind::Scalar) {
      at_ = span.begin;
      if (comes("|>")) return block_scalar(node, std::move(span));
      pass_scalar(node.text);
    } else if (node.kind == Yaml::Kind::List) {
      list(node, span);
    } else {
      map(node, span);
    }
    span.end = at_;
    if (span.form != YamlForm::BlockList && span.form != YamlForm::BlockMap) span.head_end = at_;
    return span;
  }

  YamlSpan block_scalar(const Yaml& node, YamlSpan span) {
    pass_word();
    span.head_end = at_;
    at_ = end_of_line(text_, at_);
    pass_characters(node.text);
    span.end = at_;
    return span;
  }

  void list(const Yaml& node, YamlSpan& span) {
    const bool flow = accept('[');
    span.form = flow ? YamlForm::FlowList : YamlForm::BlockList;
    for (const auto& item : node.items) {
      if (!flow) expect('-');
      value(item, flow ? 0 : column(at_), flow);
      if (flow) accept(',');
    }
    if (flow) expect(']');
  }

  void map(const Yaml& node, YamlSpan& span) {
    const bool flow = accept('{');
    span.form = flow ? YamlForm::FlowMap : YamlForm::BlockMap;
    const std::size_t indent = flow ? 0 : column(span.begin);
    const auto goes_on = [&] {
      return flow ? !accept('}') : next() < text_.size() && column(next()) == indent && !is_marker(next());
    };
    // The tree has the written members first, and in the order of the text.
    auto item = node.items.begin();
    while (goes_on()) {
      at_ = next();
      const bool merges = text_.substr(at_, 3) == "<<:";
      if (!merges && item == node.items.end()) throw Lost{at_};
      span.members.push_back(merges ? merge() : member(*item++, indent, flow));
      if (flow) accept(',');
    }
    if (item != node.items.end() && span.find("<<") == nullptr) throw Lost{next()};
  }

  YamlSpan member(const Yaml& node, std::size_t indent, bool in_flow) {
    const std::size_t start = at_;
    pass_scalar(node.key);
    expect(':');
    const std::size_t after_colon = at_;
    YamlSpan span = value(node, indent + 1, in_flow);
    span.key = node.key;
    span.start = start;
    span.after_colon = after_colon;
    return span;
  }

  YamlSpan merge() {
    YamlSpan span{.form = YamlForm::Alias, .key = "<<", .start = at_, .after_colon = at_ + 3};
    at_ = span.after_colon;
    span.begin = next();
    const bool several = accept('[');
    do {
      expect('*');
      pass_word();
    } while (several && accept(','));
    if (several) expect(']');
    span.head_end = span.end = at_;
    return span;
  }

  std::string_view text_;
  std::size_t at_;
};

}  // namespace

const YamlSpan* YamlSpan::find(std::string_view name) const {
  const auto found = std::ranges::find(members, name, &YamlSpan::key);
  return found == members.end() ? nullptr : &*found;
}

Result<YamlSpan> outline_yaml(std::string_view text, const std::string& name, const Yaml& tree) {
  try {
    return Follower(text).document(tree);
  } catch (const Lost& lost) {
    const auto line = std::ranges::count(text.substr(0, lost.at), '\n') + 1;
    return fail(Reason::CannotSplice, name, cat("line ", line, " is in a form of YAML that cannot be edited"));
  }
}

std::size_t start_of_line(std::string_view text, std::size_t at) {
  const auto before = text.substr(0, at).rfind('\n');
  if (before != std::string_view::npos) return before + 1;
  return text.starts_with("\uFEFF") ? 3 : 0;
}

std::size_t end_of_line(std::string_view text, std::size_t at) {
  const auto end = text.find('\n', at);
  if (end == std::string_view::npos) return text.size();
  return end > at && text[end - 1] == '\r' ? end - 1 : end;
}

std::size_t next_yaml_token(std::string_view text, std::size_t at) {
  at = text.find_first_not_of(blanks, at);
  while (at < text.size() && text[at] == '#') at = text.find_first_not_of(blanks, end_of_line(text, at));
  return std::min(at, text.size());
}

}  // namespace nodesmith
