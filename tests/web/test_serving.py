"""Both servers as others reach them: through a TLS proxy, and at an address off loopback."""

import json
import os
import shutil
import socket
import ssl
import subprocess
import time
from urllib.parse import urlsplit

import httpx
import pytest

from phototale import Story
from phototale.papers.studies.store import Study
from phototale.web.editor.catalog import Catalog

TOKEN = "a-long-secret"
ADDRESS = "192.0.2.1"  # reserved for examples, and used only inside the test's own network
NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {
        listen 127.0.0.1:PORT ssl;
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location / {
            proxy_pass UPSTREAM;
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-Proto $scheme;
        }
    }
}
"""


def program(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    return path or pytest.skip(f"{name} is not installed")


@pytest.fixture(params=["study", "editor"])
def served(request, make_study, tmp_path, monkeypatch):
    """A server's command, a route that reads, and a request that writes."""
    if request.param == "study":
        query = f"rater=ada&study={Study(path := make_study('pairwise')).id}"
        write = "PUT", f"/api/answers/0?{query}", {"choice": "tie"}
        return ("study", "serve", path), f"/api/task?{query}", write
    Story((), title="Theirs").save(path := tmp_path / "story.json")
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_: tmp_path / "home" / "phototale")
    key = Catalog().entry_at(path).id
    write = "PATCH", f"/api/story?story={key}&revision=1", {"title": "Ours"}
    return ("serve", path, "--model", "compact"), f"/api/story?story={key}", write


@pytest.fixture
def proxy(tmp_path):
    """Starts nginx before a server, and gives its address and a context that trusts it."""
    nginx, openssl, started = program("nginx"), program("openssl"), []

    def start(upstream):
        certify = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
            "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
        )
        subprocess.run([openssl, *certify.split()], cwd=tmp_path, check=True, capture_output=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        settings = NGINX.replace("PORT", str(port)).replace("UPSTREAM", upstream)
        (tmp_path / "nginx.conf").write_text(settings)
        started.append(
            subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
        )
        while not (tmp_path / "nginx.pid").exists():  # written once it listens
            assert started[-1].poll() is None
            time.sleep(0.02)
        return f"https://127.0.0.1:{port}", ssl.create_default_context(cafile=tmp_path / "cert.pem")

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_a_token_guards_a_server_behind_a_tls_proxy(proxy, server, served):
    arguments, read, (method, write, body) = served
    link = server(*arguments, "--token", TOKEN)[1]
    address, trust = proxy(f"http://{urlsplit(link).netloc}")
    with httpx.Client(base_url=address, verify=trust, trust_env=False, timeout=60) as client:
        # The proxy connects from loopback, which must not stand in for the token.
        assert client.get(read).status_code == client.get("/?token=wrong").status_code == 401
        assert client.request(method, write, json=body).status_code == 401
        locked = client.get("/", headers={"Accept": "text/html"})
        assert "whole link" in locked.text and "json" not in locked.headers["content-type"]
        assert client.get(read, headers={"Authorization": f"Bearer {TOKEN}"}).is_success

        opened = client.get(f"/?token={TOKEN}", follow_redirects=True)
        assert opened.is_success and opened.url == f"{address}/"
        cookie = opened.history[0].headers["set-cookie"]
        assert "; Secure" in cookie and "; HttpOnly" in cookie

        before = client.get(read).json()
        for origin, status in (("https://other.test", 403), (address, 200)):
            sent = client.request(method, write, json=body, headers={"Origin": origin})
            assert sent.status_code == status
        assert client.get(read).json() != before


@pytest.fixture
def network():
    """What runs a command in a new network, which has `ADDRESS` and no way out."""
    ip, nsenter = program("ip"), program("nsenter")
    script = f"{ip} link set lo up && {ip} address add {ADDRESS}/32 dev lo && echo up && exec cat"
    line = [program("unshare"), "--user", "--map-root-user", "--net", "sh", "-c", script]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(line, text=True, **pipes) as holder:
        if holder.stdout.readline() != "up\n":
            pytest.skip(f"cannot make a network namespace: {holder.stderr.read().strip()}")
        yield nsenter, f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"


def test_off_loopback_only_the_printed_link_lets_one_in(network, server, served, tmp_path):
    arguments, read, (method, write, body) = served
    curl = [*network, program("curl"), "-qsSL", "--noproxy", "*", "-w", "%{http_code}"]
    jar, address = tmp_path / "cookies", f"http://{ADDRESS}:8000"

    def status(url, *more):
        line = [*curl, "-b", jar, "-c", jar, "-o", tmp_path / "reply", *more, url]
        return int(subprocess.run(line, capture_output=True, check=True).stdout)

    def send(origin):
        how = "-X", method, "--json", json.dumps(body), "-H", f"Origin: {origin}"
        return status(address + write, *how)

    def start():
        return server(*arguments, "--host", ADDRESS, port=8000, inside=network)

    process, link = start()
    assert link.startswith(f"{address}/?token=")
    assert status(address + read) == status(address + read, "-H", "Host: localhost") == 401
    assert send(address) == status(f"{address}/?token={TOKEN}") == 401
    assert status(link) == status(address + read) == send(address) == 200
    assert send("http://other.test") == 403

    if arguments[0] == "study":  # its raters hold their links for days
        process.kill()
        process.wait()
        assert start()[1] == link and status(address + read) == 200
        assert json.loads((tmp_path / "reply").read_text())["done"] == 1
