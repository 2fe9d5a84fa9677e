"""The .rpm, installed by the real rpm and dnf in a root that has a shell and no library."""

import os
import shutil
import socket

import pytest
from installed import (
    ARCHITECTURES,
    PROGRAMS,
    RPM_ARCHITECTURES,
    VERSION,
    do_the_main_job,
    files_under,
    inside,
    names_under,
    rpm,
    unpack_tarball,
)
from licenses import check_licenses

from emulation import QEMU_OPTIONS
from nodelab.commands import run

# Stands for a distribution's filesystem, bash and coreutils. The last three programs are for the examples' expressions.
BASE_SPEC = """\
Name: base
Version: 1
Release: 1
BuildArch: noarch
License: None
Summary: A shell and the system's folders
AutoReqProv: no
Provides: /bin/sh
%define _binaries_in_noarch_packages_terminate_build 0
%define _build_id_links none
%define __spec_install_post /bin/true

%description

%install
cd %{buildroot}
mkdir -p etc proc usr/bin usr/lib usr/share
ln -s usr/bin bin
cp $(command -v busybox) usr/bin/sh
for name in readlink hostname awk nproc; do ln -s sh usr/bin/$name; done

%files
/*
"""
# No package has these unless the shell is installed, so each that puts a file there must own them too.
COMPLETION = {"bash-completion": "completions", "fish": "vendor_completions.d", "zsh": "site-functions"}
# Debian's rpm keeps its database in the home folder.
HOME = {"HOME": "/var"}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    (folder / "base.spec").write_text(BASE_SPEC)
    run(["rpmbuild", "-bb", f"--define=_rpmdir {folder}", folder / "base.spec"], env={"HOME": str(folder)})
    return folder / "noarch/base-1-1.noarch.rpm"


def query(arch, *options):
    return run(["rpm", "--query", "--package", *options, rpm(arch)]).stdout.splitlines()


def commands(tool, root, arch):
    """Those that install and erase."""
    if tool == "rpm":
        foreign = ["--ignorearch"] if arch == "arm64" else []
        return ["rpm", f"--root={root}", "--install", *foreign], ["rpm", f"--root={root}", "--erase"]
    dnf = ["dnf", "--assumeyes", f"--installroot={root}", "--releasever=1", f"--forcearch={RPM_ARCHITECTURES[arch]}"]
    dnf += ["--setopt=reposdir=/dev/null", "--noplugins"]
    return [*dnf, "install"], [*dnf, "remove"]


@pytest.mark.parametrize("tool", ["rpm", "dnf"])
@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_it_installs_does_its_job_and_leaves_nothing(root, base, arch, tool):
    def outside_the_database():
        return {path for path in names_under(root) if not path.is_relative_to(root / "var")}

    install, erase = commands(tool, root, arch)
    refused = run([*install, rpm(arch)], env=HOME, check=False)
    assert (refused.returncode != 0, "/usr/bin/readlink" in refused.stderr) == (True, True), refused.stderr
    run([*install, base], env=HOME)
    (root / "etc/hosts").write_text(f"192.0.2.1 {socket.gethostname()}\n")
    before = outside_the_database()
    run([*install, rpm(arch)], env=HOME)

    home = root / "usr/lib/nodesmith"
    if arch == "amd64":
        assert "kubectl nodesmith" in run([*inside(root), "kubectl-nodesmith", "--help"]).stdout
        do_the_main_job([*inside(root), "nodesmith"], root / "work", "/work", home)
    else:
        command = ["qemu-aarch64", *QEMU_OPTIONS, home / "ld.so", "--library-path", home, home / "nodesmith"]
        do_the_main_job(command, root / "work", root / "work", home)
    shutil.rmtree(root / "work")
    run(["rpm", f"--root={root}", "--verify", "nodesmith"], env=HOME)

    run([*erase, "nodesmith"], env=HOME)
    assert outside_the_database() == before


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_it_has_the_files_of_the_tarball_with_their_licences(root, arch):
    run(["rpm", f"--root={root}", "--install", "--nodeps", "--ignorearch", rpm(arch)], env=HOME)
    assert files_under(root / "usr") == files_under(unpack_tarball(arch, root / "tarball"))
    check_licenses(root / "usr", set(os.listdir(root / "usr/lib/nodesmith")) - set(PROGRAMS))


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_it_offers_no_library_needs_only_a_shell_and_runs_no_script(arch):
    assert query(arch, "--queryformat=%{ARCH} %{VERSION}") == [f"{RPM_ARCHITECTURES[arch]} {VERSION}"]
    assert {line.split("(")[0].split()[0] for line in query(arch, "--provides")} == {"nodesmith"}
    # rpm has had these since 4.6.
    features = {f"rpmlib({name})" for name in ("CompressedFileNames", "FileDigests", "PayloadFilesHavePrefix")}
    assert {line.split()[0] for line in query(arch, "--requires")} == {"/bin/sh", "/usr/bin/readlink", *features}
    assert query(arch, "--scripts") == []


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_it_owns_no_folder_of_the_system_and_only_root_can_change_its_files(arch):
    entries = [
        line.split() for line in query(arch, "--queryformat=[%{FILEMODES:perms} %{FILEUSERNAME} %{FILENAMES}\n]")
    ]
    shared = {f"/usr/share/{shell}{end}" for shell, folder in COMPLETION.items() for end in ("", f"/{folder}")}
    assert {path for _, _, path in entries if "nodesmith" not in path} == shared
    assert {mode for mode, _, _ in entries} == {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx"}
    assert {user for _, user, _ in entries} == {"root"}
