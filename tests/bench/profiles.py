"""The files that the benchmarks manage, and their profile as a person would write it."""


def managed_files(count: int, revision: int = 0) -> dict[str, str]:
    """Contents by path. Only the first differs between revisions."""
    return {
        f"/etc/bench/file-{number}.conf": f"setting = {number}\nrevision = {0 if number else revision}\n"
        for number in range(count)
    }


def profile_text(files: dict[str, str], more_spec: str = "") -> str:
    text = f"apiVersion: nodesmith.dev/v1alpha1\nkind: NodeProfile\nmetadata:\n  name: bench\nspec:\n{more_spec}"
    text += "  files:\n"
    for path, content in files.items():
        text += f'    - path: {path}\n      mode: "0640"\n      content: |\n'
        text += "".join(f"        {line}\n" for line in content.splitlines())
    return text
