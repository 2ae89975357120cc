"""A throwaway nginx with the block from docs/deployment.md, on a free loopback port."""

import re
import socket
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.harness.programs import require, wait_until

DOCS = Path(__file__).parents[2] / "docs" / "deployment.md"


def documented_block():
    return re.search(r"```nginx\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]


@contextmanager
def nginx(folder, block, port, console_port):
    """Only the block's ports and the certificate's folder are changed. Gives a client's TLS context."""
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=console"
    request += " -addext subjectAltName=IP:127.0.0.1 -keyout oo.example.com.key -out oo.example.com.pem"
    subprocess.run([require("openssl"), *request.split()], cwd=folder, check=True, capture_output=True)
    changes = {"listen 443": f"listen 127.0.0.1:{port}", ":8000": f":{console_port}", "/etc/ssl": str(folder)}
    for documented, here in changes.items():
        assert documented in block
        block = block.replace(documented, here)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    alone = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {temporary}\n{block} }}")

    command = [require("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as process:

        def accepts():
            assert process.poll() is None, "nginx refused its configuration"
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_until(accepts, "nginx to start")
            yield ssl.create_default_context(cafile=folder / "oo.example.com.pem")
        finally:
            process.kill()
