"""The manual's own nginx settings, with a certificate for loopback."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from tests.collect.browsing import PHONE, consent, number_on, resume, wait_until
from tests.collect.projects import token_of
from tests.collect.servers import serving
from tests.files import ROOT

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
pytestmark = pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="nginx or openssl is missing")


@contextmanager
def proxy(folder, upstream):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout privkey.pem -out fullchain.pem"
    subprocess.run(["openssl", *request.split()], cwd=folder, check=True, capture_output=True)
    block = re.search(
        r"```nginx\n(.*?)```", (ROOT / "docs/reference/collect.md").read_text("utf-8"), re.DOTALL
    )[1]
    ours = {"443": f"127.0.0.1:{port}", "/etc/ssl/tests.example.org": folder, ":8600": f":{upstream}"}
    assert all(text in block for text in ours)
    block = re.sub("|".join(ours), lambda match: str(ours[match[0]]), block)
    scratch = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in "client_body proxy fastcgi uwsgi scgi".split()
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ {scratch} {block} }}"
    )
    with subprocess.Popen([NGINX, "-c", folder / "nginx.conf", "-e", folder / "error.log"]) as process:
        try:
            while process.poll() is None:
                with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield f"https://127.0.0.1:{port}/panel"
        finally:
            process.terminate()


@pytest.mark.parametrize("role", ["learner"], indirect=True)
def test_a_test_is_taken_behind_https_and_outlasts_a_dead_server(tmp_path_factory, project, role, open_page):
    folder = tmp_path_factory.mktemp("nginx")
    with serving(project) as first, proxy(folder, first.port) as url:
        link = role.link(url)
        page = consent(open_page(link + "/", ignore_https_errors=True, **PHONE))
        with page.expect_navigation():
            role.send(page, role.older)
        first.process.kill()
        with page.expect_response(lambda response: response.status == 502):
            role.enter(page, role.newer)
        wait_until(page, "saved", "unsaved")

        with serving(project, first.port):
            wait_until(page, "saved", "saved")
            other = resume(open_page(link, ignore_https_errors=True))
            assert (number_on(other), role.shown(other)) == (2, role.newer)
            assert other.url == link + "?task=2"

    assert role.stored(project) == [role.older]
    assert not any(
        token_of(link).encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file()
    )
