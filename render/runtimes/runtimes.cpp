#include <algorithm>
#include <array>

#include "render/runtimes/runtime.h"

namespace nodesmith {
namespace {

constexpr std::array all_runtimes = {&kata_runtime, &cube_runtime, &nvidia_runtime, &qgpu_runtime, &envd_runtime};

std::vector<const Runtime*> runtimes_in(const RuntimesSpec& spec) {
  std::vector<const Runtime*> wanted;
  std::ranges::copy_if(all_runtimes, std::back_inserter(wanted), [&](const Runtime* one) { return one->is_in(spec); });
  return wanted;
}

bool is_marked(const std::string& advertisement, bool Runtime::* mark) {
  return std::ranges::any_of(all_runtimes,
                             [&](const Runtime* one) { return one->name == advertisement && one->*mark; });
}

Strings labels_of_rivals(const std::string& advertisement) {
  const RuntimesSpec usual{.cube = CubeSpec(), .nvidia = NvidiaSpec(), .qgpu = QgpuSpec()};
  Strings labels;
  for (const Runtime* rival : runtimes_in(usual)) {
    if (rival->name == advertisement) continue;
    const Advertisement theirs = rival->advertisements(usual).front();
    for (const auto& [label, value] : theirs.ready) labels.push_back(label);
    for (const auto& [label, value] : theirs.enabling) labels.push_back(label);
  }
  return labels;
}

}  // namespace

Advertisement advertisement_named(const std::string& name, const RuntimeSpec& spec, const Labels& overhead) {
  Advertisement advertisement{.name = name,
                              .digest = spec.digest,
                              .ready = {{ready_label(name), "true"}},
                              .overhead = spec.overhead,
                              .smoke = spec.smoke};
  advertisement.overhead.insert(overhead.begin(), overhead.end());
  return advertisement;
}

std::vector<Advertisement> advertisements_of(const RuntimesSpec& runtimes) {
  std::vector<Advertisement> all;
  for (const Runtime* runtime : runtimes_in(runtimes))
    std::ranges::move(runtime->advertisements(runtimes), std::back_inserter(all));
  for (auto& advertisement : all) {
    if (is_marked(advertisement.name, &Runtime::exclusive))
      advertisement.displaces = labels_of_rivals(advertisement.name);
  }
  return all;
}

Status runtimes_feature(const Spec& spec, const RenderContext& context) {
  for (const Runtime* runtime : runtimes_in(spec.runtimes)) {
    if (runtime->declare != nullptr) TRY(runtime->declare(spec, context));
  }
  return {};
}

bool has_handlers(const RuntimesSpec& runtimes) {
  return std::ranges::any_of(runtimes_in(runtimes),
                             [](const Runtime* one) { return one->declare_handlers != nullptr; });
}

Status declare_handlers(const RuntimesSpec& runtimes, ConfigDraft& draft, const RenderContext& context) {
  for (const Runtime* runtime : runtimes_in(runtimes)) {
    if (runtime->declare_handlers != nullptr) TRY(runtime->declare_handlers(runtimes, draft, context));
  }
  return {};
}

bool are_rivals(const std::string& one, const std::string& other) {
  return one != other && is_marked(one, &Runtime::exclusive) && is_marked(other, &Runtime::exclusive);
}

bool allocates_devices(const std::string& advertisement) { return is_marked(advertisement, &Runtime::allocates); }

Checks examine_runtimes(const ProfileSpec& profile, const Facts& facts) {
  const auto wanted = runtimes_in(profile.runtimes);
  if (wanted.empty()) return {};
  Examination node(facts);
  for (const Runtime* runtime : wanted) runtime->examine(profile, node);
  return std::move(node.checks);
}

Checks survey_runtimes(const Facts& facts) {
  Examination node(facts);
  for (const Runtime* runtime : all_runtimes) {
    ProfileSpec profile;
    const bool traced = runtime->guess(node, profile.runtimes);
    if (!runtime->is_in(profile.runtimes)) continue;
    const std::size_t first = node.checks.size();
    runtime->examine(profile, node);
    if (traced) continue;
    node.checks.resize(first + 1);
    node.checks.back().verdict = std::min(node.checks.back().verdict, Check::Verdict::Warn);
  }
  return std::move(node.checks);
}

}  // namespace nodesmith
