"""`nodesmith sidecar`, and the hook that waits for it."""

import hashlib
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from folder_node import PROGRAMS, eventually, nodesmith
from folder_sandbox import (
    LAUNCHER,
    SCRIPT,
    STAND_IN,
    FolderSandbox,
    for_the_other_architecture,
    mounted,
    needs_namespaces,
    needs_own_root,
    only_child,
    put_program,
    words_of,
)
from web_server import WebServer

from emulation import OTHER, OWN

COMPLETE = ["envd", "envd-run.sh", "nodesmith-envd"]
ZEROS = "0" * 64


@pytest.fixture
def sandbox(tmp_path):
    with FolderSandbox(tmp_path) as made:
        yield made


@pytest.fixture
def silent():
    """A server that leaves it to the test whether to answer."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        yield server


def served(web, content=None, suffix=""):
    content = content or STAND_IN.read_bytes()
    url, digest = web.serve(f"/envd{suffix}", content), hashlib.sha256(content).hexdigest()
    return {f"ENVD_URL{suffix}": url, f"ENVD_SHA256{suffix}": digest}


def pending(silent, digest=ZEROS):
    return {"ENVD_URL": f"http://127.0.0.1:{silent.getsockname()[1]}/envd", "ENVD_SHA256": digest}


def start(sandbox, env, before=()):
    """As the pod does: with no arguments."""
    return sandbox.start([*before, PROGRAMS / "nodesmith"], {"ENVD_DIR": sandbox.folder, **env})


def waits(pid):
    return words_of(pid)[1:] == ["wait"]


def deliver(sandbox, env):
    sidecar = start(sandbox, env)
    eventually(lambda: sidecar.poll() is not None or waits(sidecar.pid))
    sidecar.terminate()
    return sandbox.finish(sidecar)


def failure(sandbox, env, expect=1, **options):
    output = sandbox.finish(start(sandbox, env, **options), expect)
    assert sandbox.termination_log.read_text().startswith("[")
    assert sandbox.termination_log.read_text() in output
    assert not list(sandbox.folder.glob(".*"))
    return output


def probe(sandbox, expect):
    return nodesmith("ready", program="nodesmith-envd", env={"ENVD_DIR": str(sandbox.folder)}, expect=expect).stderr


def test_envd_comes_from_a_url_and_the_hook_runs_it(sandbox, web):
    assert "envd-run.sh: it is not there" in probe(sandbox, expect=1)
    assert f"envd from {web.url}/envd is in {sandbox.folder}" in deliver(sandbox, served(web))
    assert sorted(os.listdir(sandbox.folder)) == COMPLETE
    for name, source in zip(COMPLETE, [STAND_IN, SCRIPT, LAUNCHER], strict=True):
        assert (sandbox.folder / name).read_bytes() == source.read_bytes()
        assert (sandbox.folder / name).stat().st_mode & 0o777 == 0o755
    probe(sandbox, expect=0)
    sandbox.hook()
    assert sandbox.healthy()


def test_the_variables_for_this_architecture_come_first(sandbox, web):
    foreign = for_the_other_architecture(STAND_IN)
    others = served(web, foreign) | served(web, foreign, f"_{OTHER.upper()}")
    deliver(sandbox, others | served(web, suffix=f"_{OWN.upper()}"))
    assert [request.target for request in web.requests] == [f"/envd_{OWN.upper()}"]


@pytest.mark.parametrize("with_digest", [False, True])
def test_envd_comes_from_a_volume_into_a_folder_that_is_made(sandbox, with_digest):
    shutil.rmtree(sandbox.root / "mnt")
    digest = hashlib.sha256(STAND_IN.read_bytes()).hexdigest().upper() if with_digest else None
    deliver(sandbox, {"ENVD_SOURCE": STAND_IN, "ENVD_SHA256": digest})
    probe(sandbox, expect=0)


def test_the_script_comes_first_and_waits_for_an_envd_that_appears_whole(sandbox, silent):
    content = STAND_IN.read_bytes()
    start(sandbox, pending(silent, hashlib.sha256(content).hexdigest()))
    with silent.accept()[0] as download:
        download.recv(65536)
        download.sendall(f"HTTP/1.1 200 OK\r\nContent-Length: {len(content)}\r\n\r\n".encode() + content[:100])
        hook = sandbox.start_hook()
        eventually(lambda: words_of(hook.pid)[1:2] == ["run"])
        assert "/envd: it is not there" in probe(sandbox, expect=1)
        download.sendall(content[100:])
    sandbox.finish(hook)
    assert sandbox.healthy()


@pytest.mark.parametrize("source", ["url", "volume"])
def test_a_restart_touches_nothing_and_needs_no_source(sandbox, web, source):
    volume = Path(shutil.copy(STAND_IN, sandbox.root))
    env = served(web) if source == "url" else {"ENVD_SOURCE": volume}
    deliver(sandbox, env)
    sandbox.hook()
    before = {name: (sandbox.folder / name).stat().st_ctime_ns for name in COMPLETE}
    web.files.clear()
    volume.unlink()
    deliver(sandbox, env)
    assert {path.name: path.stat().st_ctime_ns for path in sandbox.folder.iterdir()} == before
    assert sandbox.healthy()


def test_a_restart_mends_the_folder_and_follows_no_link_out_of_it(sandbox, web):
    outside = sandbox.root / "outside"
    outside.write_text("kept")
    for name in (".envd.new", "envd-run.sh", ".nodesmith-envd.new"):
        (sandbox.folder / name).symlink_to(outside)
    put_program(sandbox.folder / "envd", STAND_IN.read_bytes()[:5000])
    (sandbox.folder / "sidecar-failure").write_text("an earlier one\n")
    deliver(sandbox, served(web))
    assert sorted(os.listdir(sandbox.folder)) == COMPLETE
    assert outside.read_text() == "kept"
    sandbox.hook()


def test_a_wrong_digest_is_named_and_fails_a_waiting_hook(sandbox, silent):
    sidecar = start(sandbox, pending(silent))
    with silent.accept()[0] as download:
        hook = sandbox.start_hook("--timeout", "1h")
        eventually(lambda: words_of(hook.pid)[1:2] == ["run"])
        download.recv(65536)
        download.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n#!")
    cause = f"/envd: wrong digest: its sha256 is {hashlib.sha256(b'#!').hexdigest()}, and ENVD_SHA256 is {ZEROS}"
    assert cause in sandbox.finish(sidecar, expect=1)
    assert re.search(rf"the sidecar has failed: \[DigestMismatch\] \S+{cause}", sandbox.finish(hook, expect=1))
    assert cause in probe(sandbox, expect=1)
    assert not (sandbox.folder / "envd").exists()


def test_an_envd_for_the_wrong_architecture_is_named(sandbox, web):
    output = failure(sandbox, served(web, for_the_other_architecture(STAND_IN)))
    assert f"[WrongArchitecture] {web.url}/envd: wrong architecture: it is for {OTHER}, and this is {OWN}" in output
    assert not (sandbox.folder / "envd").exists()


def test_a_failed_download_is_named_without_its_credentials(sandbox, web):
    output = failure(sandbox, {"ENVD_URL": f"http://me:hunter2@{web.address}/gone?key=hunter2", "ENVD_SHA256": ZEROS})
    assert f"[ArtifactUnavailable] {web.url}/gone: the server answered with HTTP 404" in output
    assert "hunter2" not in output + (sandbox.folder / "sidecar-failure").read_text()


def test_a_private_authority_can_be_given(sandbox, tmp_path):
    class KeyPair:
        certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"

    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-out", KeyPair.certificate, "-keyout", KeyPair.key]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    with WebServer(KeyPair) as web:
        assert "(ENVD_CA_FILE names a private authority" in failure(sandbox, served(web))
        deliver(sandbox, served(web) | {"ENVD_CA_FILE": KeyPair.certificate})
    probe(sandbox, expect=0)


@pytest.mark.parametrize(
    ("env", "status", "cause"),
    [
        ({}, 2, "ENVD_URL: nothing says where envd comes from"),
        ({"ENVD_URL": "http://127.0.0.1:1/"}, 2, "ENVD_URL: it needs its digest in ENVD_SHA256"),
        ({"ENVD_URL": "http://127.0.0.1:1/", "ENVD_SOURCE": "/x"}, 2, "ENVD_URL: ENVD_SOURCE is set too"),
        ({"ENVD_SOURCE": STAND_IN, "ENVD_SHA256": "abc"}, 2, "ENVD_SHA256: a digest has 64 hex digits"),
        ({"ENVD_SOURCE": STAND_IN, "ENVD_SHA256": ZEROS}, 1, "envd-standin: wrong digest"),
        ({"ENVD_SOURCE": "/no/such/envd"}, 1, "/no/such/envd: cannot open it: No such file"),
        ({"ENVD_SOURCE": __file__}, 1, "test_sidecar.py: it is not a program"),
        ({f"ENVD_URL_{OTHER.upper()}": "http://127.0.0.1:1/"}, 1, f"no envd is given for this architecture, {OWN}"),
        ({"ENVD_DIR": "mnt/envd"}, 2, "ENVD_DIR: it is not an absolute path"),
    ],
)
def test_bad_input_is_named(sandbox, env, status, cause):
    assert cause in failure(sandbox, env, status)


@needs_namespaces
def test_a_read_only_folder_is_named(sandbox):
    output = failure(sandbox, {"ENVD_SOURCE": STAND_IN}, before=mounted(sandbox.folder, "ro"))
    assert f"{sandbox.folder}: the folder is read-only" in output


@needs_namespaces
def test_a_noexec_folder_is_named_by_the_sidecar_and_the_hook(sandbox):
    cause, noexec = f"{sandbox.folder}: the folder is mounted noexec", mounted(sandbox.folder, "noexec")
    assert cause in failure(sandbox, {"ENVD_SOURCE": STAND_IN}, before=noexec)
    assert f"the sidecar has failed: [IoError] {cause}" in sandbox.hook(before=noexec, expect=1)


@needs_namespaces
def test_as_pid_1_it_ends_on_sigterm_during_a_download(sandbox, silent):
    sidecar = start(sandbox, pending(silent), before=["unshare", "--pid", "--fork", "--kill-child"])
    with silent.accept()[0]:
        os.kill(only_child(sidecar), signal.SIGTERM)
        assert sandbox.finish(sidecar) == ""
    assert not (sandbox.folder / "sidecar-failure").exists()


def derive_image(sandbox):
    """The programs and their libraries, as the Dockerfile lays them out."""
    libraries = subprocess.run(["ldd", PROGRAMS / "nodesmith"], capture_output=True, text=True, check=True).stdout
    for library in re.findall(r"(/\S+) \(0x", libraries):
        put_program(sandbox.root / library.lstrip("/"), Path(library).read_bytes())
    for name in ("nodesmith", "nodesmith-envd"):
        put_program(sandbox.root / "usr/bin" / name, (PROGRAMS / name).read_bytes())
    (sandbox.root / "dev").mkdir()
    (sandbox.root / "dev/termination-log").touch()


@needs_namespaces
@needs_own_root
def test_a_derived_image_needs_only_envd_dir_and_ends_on_sigterm(sandbox):
    derive_image(sandbox)
    env = {"ENVD_DIR": "/mnt/envd", "ENVD_TERMINATION_LOG": None}
    sandbox.finish(sandbox.start_container("/usr/bin/nodesmith", env=env), expect=2)
    assert "derive an image that has /envd" in (sandbox.root / "dev/termination-log").read_text()

    shutil.copyfile(STAND_IN, sandbox.root / "envd")
    container = sandbox.start_container("/usr/bin/nodesmith", env=env)
    assert container.stdout.readline() == "envd from /envd is in /mnt/envd\n"
    first = only_child(container)
    eventually(lambda: waits(first))
    probe(sandbox, expect=0)
    os.kill(first, signal.SIGTERM)
    sandbox.finish(container)
