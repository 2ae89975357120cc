import subprocess

from tests.harness.programs import require


def self_signed(folder):
    """A certificate for the address 127.0.0.1 and not for the name localhost. Its key is beside it."""
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=loopback"
    request += " -addext subjectAltName=IP:127.0.0.1 -keyout loopback.key -out loopback.pem"
    subprocess.run([require("openssl"), *request.split()], cwd=folder, check=True, capture_output=True)
    return folder / "loopback.pem"
