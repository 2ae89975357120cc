"""Many threads at one moment, each with its own database connection."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection

THREADS = 20


def at_once(send, times):
    start = Barrier(THREADS)

    def thread(_):
        try:
            connection.ensure_connection()
            start.wait()
            return [send() for _ in range(times // THREADS)]
        finally:
            connection.close()

    with ThreadPoolExecutor(THREADS) as pool:
        return [answer for answers in pool.map(thread, range(THREADS)) for answer in answers]
