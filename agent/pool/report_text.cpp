#include "agent/pool/report_text.h"

#include "base/secrets.h"

namespace nodesmith {

std::string fit_for_report(const std::string& text, std::size_t longest) {
  std::string cut = mask_secrets(text).substr(0, longest);
  while (!is_utf8(cut)) cut.pop_back();
  return printable(cut) + (text.size() > longest ? "..." : "");
}

}  // namespace nodesmith
