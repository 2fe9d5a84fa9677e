#include "agent/engine/resources/images.h"

#include <algorithm>

#include "agent/engine/node/cri.h"
#include "agent/engine/resources/image_archive.h"
#include "render/checks/checks.h"
#include "render/node/containerd_setup.h"

namespace nodesmith {
namespace {

constexpr Duration image_timeout = 30min;
constexpr Duration name_timeout = 1min;

std::string place_of(const Image& image) {
  constexpr std::size_t digits = 16;
  return "image " +
         (image.archive ? "archive " + image.archive->sha256.substr(0, digits) : full_image_name(image.reference));
}

/// containerd's images. CRI pulls as it does for the kubelet, and only ctr imports and renames.
class Store {
 public:
  static Result<Store> open(const Node& node, const Facts& facts) {
    const ContainerdSetup setup = TRY(load_containerd(facts));
    const std::string beside =
        setup.service.command.empty() ? "ctr" : path_under(folder_of(setup.service.command.front()), "ctr");
    return Store(node, TRY(node.root.outside(setup.socket())),
                 {TRY(has_program(node.root, beside)) ? beside : "ctr", "--address", setup.socket(), "--namespace",
                  "k8s.io", "images"});
  }

  /// Empty if there is none of this name.
  Result<std::string> id_of(const std::string& name) const { return node_->cri->image_id(socket_, name); }
  Status pull(const std::string& name) const { return node_->cri->pull_image(socket_, name, image_timeout); }

  [[nodiscard]] Strings command(const Strings& words) const {
    Strings all = ctr_;
    all.insert(all.end(), words.begin(), words.end());
    return all;
  }

  /// CRI keeps each image under its id too, so it can be given a name back.
  [[nodiscard]] Strings naming(const std::string& name, const std::string& id) const {
    return command(id.empty() ? Strings{"remove", name} : Strings{"tag", "--force", id, name});
  }

  Status run(const Strings& arguments, Duration timeout) const {
    const Finished finished = node_->run({arguments, timeout});
    if (finished.succeeded()) return {};
    return fail(Reason::ImageFailed, "", "ctr " + finished.explanation());
  }

  /// CRI hears of what ctr has done a moment later.
  Status wait_for(const std::string& name, const std::string& id) const {
    for (const Moment deadline = now() + name_timeout / 2; TRY(id_of(name)) != id; pause_for(200ms)) {
      if (now() > deadline)
        return fail(Reason::ImageFailed, "", cat("ctr has succeeded, but CRI does not show that for ", name));
    }
    return {};
  }

 private:
  Store(const Node& node, std::string socket, Strings ctr)
      : node_(&node), socket_(std::move(socket)), ctr_(std::move(ctr)) {}

  const Node* node_;
  std::string socket_;
  Strings ctr_;
};

/// An image that is pulled may move on with its tag. While CRI does not answer, one that was there counts as there.
bool is_in_place(const Store& store, const Image& image, const ImageRecord& record, bool is_new) {
  if (!image.archive) return !store.id_of(full_image_name(image.reference)).value_or(is_new ? "" : "unknown").empty();
  return !record.names.empty() && std::ranges::all_of(record.names, [&](const auto& name) {
    return store.id_of(name.first).value_or(name.second.id) == name.second.id;
  });
}

/// A folder has no `store`.
void claim(const std::optional<Store>& store, const Image& image, const std::string& owner, PlanDraft& draft,
           Plan& plan) {
  const std::string place = place_of(image);
  const std::string action = image.archive ? "import " + source_of(*image.archive) : "pull " + image.reference;
  const bool is_new = !draft.ledger.images.contains(place);
  if (!store) add_once(plan.not_done, action);
  if (!store && is_new) return;
  ImageRecord& record = draft.ledger.images[place];
  if (is_new) add_once(plan.changing, owner);
  if (store && record.owners.empty() && !is_in_place(*store, image, record, is_new))
    plan.images.push_back({{place, action, "containerd does not have it", {owner}}, image});
  add_owner(record.owners, owner);
}

class Changer {
 public:
  Changer(Store store, Plan& plan, Progress& progress) : store_(std::move(store)), plan_(&plan), progress_(&progress) {}

  Status pull(const std::string& name, ImageRecord& record) {
    TRY(note(name, record));
    TRY(store_.pull(name));
    record.names[name].id = TRY(store_.id_of(name));
    return {};
  }

  Status import(const Artifact& archive, Artifacts& artifacts, ImageRecord& record) {
    const auto images = TRY(images_in(TRY(artifacts.fetch_plain(archive)), plan_->facts.architecture));
    for (const auto& [name, id] : images) {
      TRY(note(name, record));
      record.names[name].id = id;
    }
    TRY(store_.run(store_.command({"import", artifacts.plain_path(archive)}), image_timeout));
    for (const auto& [name, id] : images) {
      // No registry could give it back, so the kubelet must not collect it.
      TRY(store_.run(store_.command({"label", name, "io.cri-containerd.pinned=pinned"}), name_timeout));
      TRY(store_.wait_for(name, id));
    }
    return {};
  }

  Status withdraw(const ImageRecord& old) {
    for (const auto& [name, held] : old.names) {
      const auto heir = std::ranges::find_if(plan_->ledger.images, [&, &wanted = name](const auto& image) {
        return image.second.names.contains(wanted) || image.first == "image " + wanted;
      });
      if (heir != plan_->ledger.images.end()) {
        heir->second.names.try_emplace(name, held).first->second.original = held.original;
      } else if (held.id != held.original && TRY(store_.id_of(name)) == held.id) {
        TRY(intend(name, held.id));
        TRY(store_.run(store_.naming(name, held.original), name_timeout));
      }
    }
    return {};
  }

 private:
  Status intend(const std::string& name, const std::string& present) {
    return progress_->intend({UndoAction::Kind::Image, "image " + name, "it is not as it was",
                              Job{.args = store_.naming(name, present), .timeout = name_timeout}});
  }

  /// Before a name is given to an image of ours.
  Status note(const std::string& name, ImageRecord& record) {
    for (const auto& [place, other] : plan_->ledger.images) {
      if (&other != &record && other.names.contains(name))
        return fail(Reason::OwnerConflict, "image " + name,
                    cat(place, " of ", join(other.owners, " and "), " has this name too"));
    }
    const std::string present = TRY(store_.id_of(name));
    record.names.try_emplace(name, ImageRecord::Name{.original = present});
    return intend(name, present);
  }

  Store store_;
  Plan* plan_;
  Progress* progress_;
};

}  // namespace

Status plan_images(const Node& node, PlanDraft& draft, const std::vector<Resources>& wanted, Plan& plan) {
  std::set<std::string> declared;
  for (const auto& resources : wanted) {
    for (const auto& image : resources.images) declared.insert(place_of(image));
  }
  const auto gone = draft.release(draft.ledger.images, declared);
  std::optional<Store> store;
  if (node.live() && !declared.empty()) store = TRY(Store::open(node, plan.facts));
  for (const auto& resources : wanted) {
    for (const auto& image : resources.images) claim(store, image, resources.owner, draft, plan);
  }
  // These come last, so that a name which passes to a new image is never missing.
  for (const auto& [place, record] : gone) {
    if (record.names.empty()) continue;
    if (node.live()) {
      plan.images.push_back({{place, "remove " + place, "", record.owners}, std::nullopt, record});
    } else {
      plan.not_done.push_back("remove " + place);
    }
  }
  return {};
}

Status change_images(const Node& node, Plan& plan, Artifacts& artifacts, Progress& progress, Problems& warnings) {
  if (plan.images.empty()) return {};
  Changer changer(TRY(Store::open(node, plan.facts)), plan, progress);
  for (const auto& change : plan.images) {
    TRY(progress.step(change.action, 2 * image_timeout));
    if (!change.wanted) {
      if (const Status gone = changer.withdraw(change.old); !gone)
        warnings.push_back({Reason::LeftInPlace, change.place, gone.error().message});
      continue;
    }
    ImageRecord& record = plan.ledger.images.at(change.place);
    const auto& archive = change.wanted->archive;
    Status done = archive ? changer.import(*archive, artifacts, record)
                          : changer.pull(full_image_name(change.wanted->reference), record);
    if (!done && done.error().place.empty()) return fail(Reason::ImageFailed, change.place, done.error().message);
    TRY(std::move(done));
  }
  return {};
}

}  // namespace nodesmith
