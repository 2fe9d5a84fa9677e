#include "render/formats/marked_block.h"

#include "base/text.h"

namespace nodesmith {
namespace {

std::string opening(const std::string& label) { return "# BEGIN nodesmith " + label; }
std::string closing(const std::string& label) { return "# END nodesmith " + label; }

/// Offsets of the starts of lines.
struct Block {
  std::size_t begin = 0;
  std::size_t inner_begin = 0;
  std::size_t inner_end = 0;
  std::size_t end = 0;
};

Result<std::optional<Block>> find_block(const std::string& text, const std::string& name, const std::string& label) {
  Block block;
  Strings marks;
  std::size_t start = 0;
  for (const auto& line : split(text, '\n')) {
    const std::size_t next = std::min(start + line.size() + 1, text.size());
    if (trim(line) == opening(label)) {
      block = {start, next};
      marks.emplace_back("begin");
    } else if (trim(line) == closing(label)) {
      block = {block.begin, block.inner_begin, start, next};
      marks.emplace_back("end");
    }
    start = next;
  }
  if (marks.empty()) return std::nullopt;
  if (marks == Strings{"begin", "end"}) return block;
  return fail(Reason::NodeFileInvalid, name, cat("the marks of the block of ", label, " do not make one pair"),
              cat("keep one \"", opening(label), "\" and one \"", closing(label), "\", or neither"));
}

}  // namespace

Result<std::optional<std::string>> read_block(const std::string& text, const std::string& name,
                                              const std::string& label) {
  const auto block = TRY(find_block(text, name, label));
  if (!block) return std::nullopt;
  return replace_all(text.substr(block->inner_begin, block->inner_end - block->inner_begin), "\r\n", "\n");
}

Result<std::string> write_block(std::string text, const std::string& name, const std::string& label,
                                const std::optional<std::string>& lines) {
  if (TRY(read_block(text, name, label)) == lines) return text;
  const auto block = TRY(find_block(text, name, label));
  std::string marked = lines ? cat(opening(label), '\n', *lines, closing(label), '\n') : "";
  if (!block && !text.empty() && !text.ends_with('\n')) marked.insert(0, "\n");
  if (contains(text, "\r\n")) marked = replace_all(marked, "\n", "\r\n");
  return block ? text.replace(block->begin, block->end - block->begin, marked) : text + marked;
}

}  // namespace nodesmith
