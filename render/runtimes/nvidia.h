// What whole cards and qGPU both need: the driver, the container toolkit and the handler.
#pragma once

#include <string>

#include "render/runtimes/runtime.h"

namespace nodesmith {

Status declare_gpu(const NvidiaSpec& gpu, const DownloadSpec& download, const RenderContext& context);
Status declare_gpu_handler(const NvidiaSpec& gpu, ConfigDraft& draft, const RenderContext& context);

/// The toolkit's runtime: where it is, or where it will be.
std::string nvidia_runtime_program(const NvidiaSpec& gpu, const NodeFiles& node);

// nvidia_checks.cpp
void examine_gpu(const std::string& runtime, const NvidiaSpec& gpu, Examination& node);
/// For a node that no profile describes.
void guess_gpu(const Examination& node, NvidiaSpec& gpu);
bool has_trace_of_qgpu(const Examination& node);
/// Empty if none is loaded.
std::string loaded_driver(const Examination& node);
/// A pattern as in a shell, which may also leave out the last parts: "535" takes "535.104.05". An empty one takes any.
bool version_matches(const std::string& pattern, const std::string& version);

}  // namespace nodesmith
