"""Artifacts: how they reach the node, how they are checked, and how long they are kept."""

import base64
import os
import random
import time

import pytest
from folder_node import STATE, reasons
from web_server import Proxy, WebServer

from documents import profile
from nodelab.pki import Authority
from tarballs import program, sha256

TOOL = "/usr/local/bin/tool"
CONTENT = random.Random(0).randbytes(200_000)
CACHE = f"{STATE}/cache"
CACHED = f"{CACHE}/{sha256(CONTENT)}"
PART = f"{CACHED}.part"
DAY = 24 * 3600


pytestmark = pytest.mark.usefixtures("no_proxy_from_outside")


@pytest.fixture
def url(web):
    return web.serve("/tool", CONTENT)


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "pki")


@pytest.fixture
def secure_web(authority):
    with WebServer(authority.server("web", "IP:127.0.0.1")) as server:
        yield server


def artifact(source, content=CONTENT, **fields):
    return {"path" if source.startswith("/") else "url": source, "sha256": sha256(content), **fields}


def tool_from(*artifacts, **downloads):
    return profile(files=[{"path": TOOL, "artifacts": list(artifacts)}], downloads={"retries": 0, **downloads})


def tool(source, content=CONTENT, **downloads):
    return tool_from(artifact(source, content), **downloads)


def delivered(node):
    return node.path(TOOL).read_bytes()


def test_apply_fetches_once_and_plan_never(node, web, url):
    node.run("plan", tool(url), expect=None)
    assert (web.requests, node.snapshot()) == ([], {})
    node.apply(tool(url))
    assert delivered(node) == CONTENT
    assert len(web.requests) == 1


@pytest.mark.parametrize(
    ("content", "mode"),
    [(b"#!/bin/sh\n", 0o755), (program("arm64"), 0o755), (b"data", 0o644), (b"", 0o644)],
    ids=["script", "program", "data", "empty"],
)
def test_only_programs_are_executable_by_default(node, web, content, mode):
    node.apply(tool(web.serve("/tool", content), content), flags=["--arch", "arm64"])
    assert (delivered(node), node.mode(TOOL)) == (content, mode)


def test_an_artifact_can_come_from_a_path_on_the_node(node):
    assert node.artifact_refusal(tool("/srv/tool")).startswith("ArtifactUnavailable")
    node.write("/srv/tool", "other")
    assert node.artifact_refusal(tool("/srv/tool")).startswith("DigestMismatch")
    node.write("/srv/tool", CONTENT)
    node.apply(tool("/srv/tool"))
    node.write("/srv/tool", "changed in place")
    assert delivered(node) == CONTENT


def test_a_wrong_digest_is_refused_and_nothing_of_it_is_kept(node, web):
    assert node.artifact_refusal(tool(web.serve("/tool", b"other"))).startswith("DigestMismatch")
    assert list(node.path(CACHE).glob("*")) == []


def test_a_redirect_is_followed_only_to_the_web(node, web, url, tmp_path):
    (tmp_path / "local").write_bytes(CONTENT)
    for target in ((tmp_path / "local").as_uri(), "/moved"):
        assert node.artifact_refusal(tool(web.serve("/moved", target))).startswith("ArtifactUnavailable")
    node.apply(tool(web.serve("/moved", url)))
    assert delivered(node) == CONTENT


@pytest.mark.parametrize("mishap", [408, 429, 503, "cut"])
def test_a_passing_fault_is_retried(node, web, url, mishap):
    web.mishaps = [mishap]
    node.apply(tool(url, retries=1))
    assert delivered(node) == CONTENT


@pytest.mark.parametrize(("status", "retries", "requests"), [(403, 4, 1), (404, 4, 1), (500, 1, 2)])
def test_a_lasting_fault_is_refused(node, web, url, status, retries, requests):
    web.mishaps = [status] * 5
    error = node.artifact_refusal(tool(url, retries=retries))
    assert error.startswith("ArtifactUnavailable")
    assert url in error
    assert f"HTTP {status}" in error
    assert len(web.requests) == requests


@pytest.mark.parametrize("then", [[], ["no range"]], ids=["resumed", "started over"])
def test_the_next_apply_completes_a_cut_download(node, web, url, then):
    web.mishaps = ["cut", *then]
    assert node.artifact_refusal(tool(url)).startswith("ArtifactUnavailable")
    assert node.path(PART).read_bytes() == CONTENT[:100_000]
    node.apply(tool(url))
    assert web.ranges() == [None, "bytes=100000-"]
    assert delivered(node) == CONTENT
    assert not node.path(PART).exists()


@pytest.mark.parametrize("part", [CONTENT, CONTENT + b"more"], ids=["whole", "too long"])
def test_a_part_that_leaves_nothing_to_ask_for_is_no_obstacle(node, url, part):
    node.write(PART, part)
    node.apply(tool(url))
    assert delivered(node) == CONTENT


@pytest.mark.parametrize("mishaps", [[], ["no length"]], ids=["announced", "unannounced"])
def test_a_download_stops_at_its_size_limit(node, web, url, mishaps):
    web.mishaps = list(mishaps)
    assert node.artifact_refusal(tool(url, maxSize="64Ki")).startswith("ArtifactTooLarge")
    assert all(path.stat().st_size <= 65536 for path in node.path(CACHE).glob("*"))


@pytest.mark.parametrize("field", ["ca", "caFile"])
def test_a_private_authority_is_trusted_only_when_named(node, secure_web, authority, field):
    url, pem = secure_web.serve("/tool", CONTENT), authority.root.certificate.read_text()
    node.write("/etc/ca.crt", pem)
    error = node.artifact_refusal(tool(url))
    assert error.startswith("ArtifactUnavailable")
    assert "downloads.ca" in error
    node.apply(tool(url, **{field: pem if field == "ca" else "/etc/ca.crt"}))
    assert delivered(node) == CONTENT


@pytest.mark.parametrize("way", ["document", "environment", "noProxy"])
def test_a_proxy_is_used_as_told(node, web, url, way):
    with Proxy(web) as proxy:
        if way == "environment":
            node.apply(tool(url), env={"http_proxy": proxy.url})
        else:
            node.apply(tool(url, proxy=proxy.url, noProxy="127.0.0.1" if way == "noProxy" else "other.example"))
    assert [request.target for request in proxy.requests] == ([] if way == "noProxy" else [url])
    assert delivered(node) == CONTENT


def test_https_goes_through_a_proxy_in_a_tunnel(node, secure_web, authority):
    with Proxy(secure_web) as proxy:
        document = tool(secure_web.serve("/tool", CONTENT), proxy=proxy.url, ca=authority.root.certificate.read_text())
        proxy.refusal = 407
        assert "the proxy answered with HTTP 407" in node.artifact_refusal(document)
        proxy.refusal = None
        node.apply(document)
    assert [request.target for request in proxy.requests] == [secure_web.address] * 2


def test_credentials_reach_the_server_and_the_proxy_but_no_output(node, web, url):
    with Proxy(web) as proxy:
        source = url.replace("//", "//me:hunter2@") + "?signature=hunter3"
        document = tool(source, proxy=proxy.url.replace("//", "//me:hunter4@"), retries=1)
        web.mishaps = [403, 403, 503]
        results = [node.text(command, document, expect=None) for command in ("plan", "plan -o json")]
        results += [node.text(command, document, expect=1) for command in ("apply", "apply -o json")]
        results += [node.text("apply", document)]
    results += [node.text(f"{command} {form}") for command in ("status", "history") for form in ("", "-o json")]
    for result in results:
        assert "hunter" not in result.stdout + result.stderr
    assert web.requests[-1].target == "/tool?signature=hunter3"
    assert web.requests[-1].headers["Authorization"] == "Basic " + base64.b64encode(b"me:hunter2").decode()
    assert proxy.requests[-1].headers["Proxy-Authorization"] == "Basic " + base64.b64encode(b"me:hunter4").decode()


@pytest.mark.parametrize("arch", ["amd64", "arm64"])
def test_only_the_artifact_for_the_architecture_is_fetched(node, web, arch):
    both = [artifact(web.serve(f"/{one}", program(one)), program(one), arch=one) for one in ("amd64", "arm64")]
    node.apply(tool_from(*both), flags=["--arch", arch])
    assert delivered(node) == program(arch)
    assert [request.target for request in web.requests] == [f"/{arch}"]


@pytest.mark.parametrize("label", [{"arch": "amd64"}, {"arch": "arm64"}, {}], ids=["right", "wrong", "none"])
def test_a_program_for_another_architecture_is_refused_whatever_its_label(node, web, label):
    document = tool_from(artifact(web.serve("/tool", program("amd64")), program("amd64"), **label))
    assert node.artifact_refusal(document, flags=["--arch", "arm64"]).startswith("WrongArchitecture")


def test_a_changed_file_is_drift_and_is_repaired_from_the_cache(node, web, url):
    node.apply(tool(url))
    node.write(TOOL, "theirs")
    assert reasons(node.run("status --exit-code", expect=3)["drift"]) == ["Drift"]
    node.apply(tool(url))
    assert delivered(node) == CONTENT
    assert len(web.requests) == 1


def test_what_is_in_place_is_not_fetched_from_a_new_address(node, web, url):
    node.apply(tool(url))
    node.path(CACHED).unlink()
    node.apply(tool(web.serve("/mirror", CONTENT)))
    assert len(web.requests) == 1


def test_a_damaged_cache_entry_is_fetched_again(node, url):
    node.write(CACHED, CONTENT[::-1])
    node.apply(tool(url))
    assert delivered(node) == CONTENT


def test_the_cache_loses_what_is_old_and_what_is_past_its_size(node, url):
    def kept(*entries):
        paths = [node.path(f"{CACHE}/{sha256(str(entry).encode())}") for entry in entries]
        for path, (days, size) in zip(paths, entries, strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            os.truncate(path, size)
            os.utime(path, (time.time() - days * DAY,) * 2)
        # Not `apply`, whose snapshots would read these files.
        node.path(TOOL).unlink(missing_ok=True)
        node.run("apply", tool(url))
        return [path.exists() for path in paths]

    assert kept((31, 1), (29, 1)) == [False, True]
    assert kept((2, 1200 << 20), (1, 1200 << 20)) == [False, True]
    assert node.path(CACHED).exists()


def test_the_original_comes_back_on_removal(node, url):
    node.write(TOOL, "theirs", 0o700)
    node.apply(tool(url))
    assert node.read("/usr/local/bin/.tool.before-nodesmith") == "theirs"
    node.run("remove nodeprofile/p")
    assert (node.read(TOOL), node.mode(TOOL)) == ("theirs", 0o700)
    assert os.listdir(node.path("/usr/local/bin")) == ["tool"]


@pytest.mark.parametrize("status", [400, 403, 501])
def test_a_stale_part_does_not_bar_a_server_that_refuses_ranges(node, web, url, status):
    node.write(PART, CONTENT[:1000])
    web.mishaps = [status]
    artifact = {"url": url, "sha256": sha256(CONTENT)}
    node.apply(profile(files=[{"path": TOOL, "artifacts": [artifact]}], downloads={"retries": 0}))
    assert node.path(TOOL).read_bytes() == CONTENT
    assert web.ranges() == ["bytes=1000-", None]
