#include "render/features/resources.h"

namespace nodesmith {

void Effects::add(const Effects& more) {
  reload = reload || more.reload;
  for (const auto& unit : more.restart) add_once(restart, unit);
}

Status Workbench::declare(WholeFile file, bool replace_link) const {
  file.path = TRY(replace_link ? node.locate(file.path) : node.follow(file.path));
  node.put(file.path, file.is_link ? FileState::link(file.content) : FileState::file(file.content));
  resources.files.push_back(std::move(file));
  return {};
}

void Workbench::warn(Reason reason, std::string place, std::string message, std::string hint) const {
  resources.warnings.push_back({reason, std::move(place), std::move(message), std::move(hint)});
}

}  // namespace nodesmith
