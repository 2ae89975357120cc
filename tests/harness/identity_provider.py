"""An OpenID Connect provider on loopback, which logs in whoever `claims` describes without asking."""

import json
import os
import secrets
import ssl
import threading
import time
from base64 import b64decode, urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import parse_qsl, unquote_plus, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from django.test import override_settings

from oo_admin import environment

CLIENT_ID, CLIENT_SECRET = "console", "$hu+sh"


def new_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class IdentityProvider(ThreadingHTTPServer):
    """`claims` go in the ID token and `details` in the user info. `answers` replaces the answer at a path."""

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.key, self.grants = new_key(), {}
        self.reset()
        self.env = {
            "OO_OIDC_ISSUER": self.url,
            "OO_OIDC_CLIENT_ID": CLIENT_ID,
            "OO_OIDC_CLIENT_SECRET": CLIENT_SECRET,
            "OO_OIDC_VIEWER_GROUPS": "Everyone at oO",
            "OO_OIDC_ANALYST_GROUPS": "data, science",
            "OO_OIDC_MAINTAINER_GROUPS": "owners",
        }

    def reset(self):
        self.claims = {"sub": "1815", "preferred_username": "ada", "email": "ada@example.com"}
        self.claims["groups"] = ["Everyone at oO", "science"]
        self.details, self.answers, self.signing_key = {}, {}, self.key
        self.method = "client_secret_basic"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def in_use(self):
        """Within this, the console in this process logs people in here."""
        with mock.patch.dict(os.environ, self.env):
            return override_settings(OO_OIDC=environment.sign_on())

    def authorize(self, address):
        """Where a browser that was sent to `address` is sent back to."""
        asked = dict(parse_qsl(urlsplit(address).query))
        self.grants[code := secrets.token_hex()] = asked
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def answer(self, path, form, authorization):
        if path == "/token":
            return self._token(form, authorization)
        public = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        endpoints = {
            f"{name}_endpoint": f"{self.url}/{name}" for name in ("authorization", "token", "userinfo")
        }
        return 200, {
            "/.well-known/openid-configuration": {
                "issuer": self.url,
                "jwks_uri": f"{self.url}/keys",
                "token_endpoint_auth_methods_supported": [self.method],
                **endpoints,
            },
            "/keys": {"keys": [{**public, "kid": "1"}]},
            "/userinfo": {"sub": self.claims["sub"], **self.details},
        }[path]

    def _token(self, form, authorization):
        client = [form.get("client_id"), form.get("client_secret")]
        if self.method == "client_secret_basic":
            pair = b64decode(authorization.removeprefix("Basic ")).decode()
            client = [unquote_plus(part) for part in pair.split(":")]
        if client != [CLIENT_ID, CLIENT_SECRET]:
            return 401, {"error": "invalid_client"}
        asked = self.grants.pop(form["code"])
        challenge = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        if (challenge, form["redirect_uri"]) != (asked["code_challenge"], asked["redirect_uri"]):
            return 400, {"error": "invalid_grant"}
        claims = {"iss": self.url, "aud": CLIENT_ID, "exp": time.time() + 60, "nonce": asked["nonce"]}
        token = jwt.encode(claims | self.claims, self.signing_key, "RS256", {"kid": "1"})
        return 200, {"id_token": token, "access_token": "opaque", "token_type": "Bearer"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        if self.path.startswith("/authorization?"):
            self.send_response(302)
            self.send_header("Location", self.server.authorize(self.path))
            self.end_headers()
            return
        replaced = self.server.answers.get(self.path)
        status, body = replaced or self.server.answer(self.path, form, self.headers["Authorization"])
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
