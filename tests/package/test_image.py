"""What the Dockerfile's image holds, for each architecture."""

import gzip
import io
import re
import tarfile
from pathlib import Path

import pytest
from installed import ARCHITECTURES, PROGRAMS, VERSION, files_under, libraries_of
from licenses import LICENSES, check_licenses

from emulation import QEMU_OPTIONS
from nodelab import image
from nodelab.commands import run
from nodelab.oci import Image

LOADERS = {"amd64": "lib64/ld-linux-x86-64.so.2", "arm64": "lib/ld-linux-aarch64.so.1"}
MACHINES = {"amd64": "X86-64", "arm64": "AArch64"}
AUTHORITIES = "etc/ssl/certs/ca-certificates.crt"


@pytest.fixture(scope="module", params=ARCHITECTURES)
def arch(request):
    return request.param


@pytest.fixture(scope="module")
def built(arch):
    return Image.load(image.build(arch=arch))


@pytest.fixture(scope="module")
def root(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    for layer in built.layers:
        with tarfile.open(fileobj=io.BytesIO(layer)) as archive:
            assert all(member.isfile() or member.isdir() for member in archive)
            archive.extractall(folder)
    return folder


def without_licenses(root):
    return {name: content for name, content in files_under(root).items() if not name.startswith(f"usr/{LICENSES}/")}


def in_image(root, arch, program):
    qemu = ["qemu-aarch64", *QEMU_OPTIONS, "-L", root, f"{root}{program}"]
    return qemu if arch == "arm64" else ["chroot", root, program]


def test_it_says_what_it_is_for_and_starts(built, root, arch):
    assert built.architecture == arch
    assert run([*in_image(root, arch, *built.settings["Entrypoint"]), "--version"]).stdout == f"nodesmith {VERSION}\n"


def test_it_holds_only_the_programs_what_the_loader_takes_for_them_and_the_authorities(root, arch):
    loaded = [path[1:] for path in libraries_of(in_image(root, arch, f"/{LOADERS[arch]}"), "/usr/bin/nodesmith")]
    files = without_licenses(root)
    wanted = {*(f"usr/bin/{name}" for name in PROGRAMS), *loaded, LOADERS[arch], AUTHORITIES}
    assert set(files) == wanted
    assert b"BEGIN CERTIFICATE" in files[AUTHORITIES]


def test_it_has_the_licence_of_all_that_it_holds(root):
    others = {Path(name).name for name in without_licenses(root)} - set(PROGRAMS)
    assert check_licenses(root / "usr", others)["ca-certificates.crt"]["source"] == "ca-certificates"


def test_it_is_at_most_20_mib_compressed(built, arch, capsys):
    size = sum(len(gzip.compress(layer, 6)) for layer in built.layers) / 2**20
    with capsys.disabled():
        print(f"\nthe {arch} image is {size:.1f} MiB compressed")
    assert size <= 20


def test_each_file_is_for_the_architecture_and_for_its_largest_pages(root, arch):
    page = {"amd64": 4096, "arm64": 65536}[arch]
    for name in without_licenses(root).keys() - {AUTHORITIES}:
        headers = run(["readelf", "--wide", "--file-header", "--segments", root / name]).stdout
        assert MACHINES[arch] in headers, name
        assert min(int(align, 16) for align in re.findall(r"LOAD .* (0x\w+)\n", headers)) >= page, name
