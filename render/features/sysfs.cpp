// A profile's values under /sys, and its huge pages.
#include "render/features/kernel.h"
#include "render/features/owner_lists.h"
#include "render/formats/quantity.h"
#include "render/node/hardware.h"

namespace nodesmith {
namespace {

/// "2Mi", as in the Node's resource hugepages-2Mi.
std::string page_size_name(std::uint64_t size) { return replace_all(replace_all(size_text(size), " ", ""), "B", ""); }

/// What these kernel arguments reserve at boot. A count may be given for each NUMA node, as in "0:4,1:4".
double bytes_reserved_by(const Strings& arguments) {
  double size = 2U << 20U;
  double total = 0;
  for (const auto& word : arguments) {
    const std::string value = word.substr(word.find('=') + 1);
    const auto quantity = parse_quantity(value);
    if (argument_key(word).ends_with("hugepagesz") && quantity) {
      const auto power = std::string_view(" kmg").find(lower(quantity->unit.substr(0, 1)));
      size = quantity->number * static_cast<double>(1U << 10U * (power == std::string_view::npos ? 0 : power));
    }
    for (const auto& count : argument_key(word) == "hugepages" ? split(value, ',') : Strings())
      total += size * static_cast<double>(parse_integer(count.substr(count.find(':') + 1)).value_or(0));
  }
  return total;
}

Status require_memory_for_pages(const HostSpec& host, const RenderContext& context) {
  double now = 0;
  for (const auto& pages : host.huge_pages) now += static_cast<double>(pages.size) * pages.count;
  const double at_boot = bytes_reserved_by(host.kernel_args.add);
  const double wanted = std::max(now, at_boot);
  if (wanted == 0) return {};
  const std::int64_t memory = TRY(memory_bytes(context.node));
  if (memory == 0 || wanted < static_cast<double>(memory)) return {};
  return fail(Reason::SysfsFailed, now < at_boot ? "kernelArgs" : host.huge_pages.front().place,
              cat("the huge pages take ", size_text(static_cast<std::uint64_t>(std::min(wanted, 1e18))),
                  ", and the node has ", size_text(static_cast<std::uint64_t>(memory)), " of memory"));
}

}  // namespace

std::string huge_pages_path(std::uint64_t size) {
  return cat("/sys/kernel/mm/hugepages/hugepages-", size >> 10U, "kB/nr_hugepages");
}

Status declare_sysfs(const Spec& spec, const RenderContext& context) {
  TRY(require_memory_for_pages(spec.host, context));
  std::string text(profile_notice);
  const auto declare = [&](const std::string& path, const std::string& value) {
    context.resources.settings.push_back({Setting::Kind::Sysfs, path, value});
    text += cat("w ", path, " - - - - ", replace_all(replace_all(value, "\\", "\\\\"), "%", "%%"), '\n');
  };
  for (const auto& [path, value] : spec.host.sysfs) {
    declare(path, single_spaced(value));
    expect_of_kernel(context, "sysfs", path, json_string(single_spaced(value)));
  }
  for (const auto& pages : spec.host.huge_pages) {
    declare(huge_pages_path(pages.size), cat(pages.count));
    expect_of_kernel(context, "hugepages", page_size_name(pages.size), cat(pages.count));
  }
  return text == profile_notice ? Status()
                                : context.declare({sysfs_list_of(spec.owner), text, {.write_after_probes = true}});
}

}  // namespace nodesmith
