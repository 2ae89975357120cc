"""What the drills of the web server share: a login, and a download that no socket's buffer can hold."""

import socket
import sqlite3
from contextlib import closing, contextmanager

import httpx

LONG_LIST = "/audit/?format=csv&q=filler"
N_ROWS = 3_000


def database(console):
    return closing(sqlite3.connect(console.home / "oo-admin.sqlite3", timeout=30, isolation_level=None))


def fill_long_list(console):
    with database(console) as connection:
        connection.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) "
            "INSERT INTO django_admin_log (action_time, user_id, object_repr, action_flag, change_message) "
            "SELECT datetime(), (SELECT min(id) FROM auth_user), 'filler', 1, hex(zeroblob(4000)) FROM n",
            [N_ROWS],
        )


@contextmanager
def logged_in(console, url, verify=True):
    transport = httpx.HTTPTransport(
        verify=verify, socket_options=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**17)]
    )
    with httpx.Client(base_url=url, transport=transport, timeout=30, trust_env=False) as http:
        http.get("/login/")
        form = {"username": "admin", "password": console.password}
        form["csrfmiddlewaretoken"] = http.cookies["csrftoken"]
        assert http.post("/login/", data=form, headers={"Origin": url}).status_code == 302
        yield http
