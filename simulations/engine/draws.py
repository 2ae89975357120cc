"""Random numbers with an address: seed, purpose, sample, user, round and slot.

Each (seed, purpose, sample, user) starts its own SplitMix64 stream (Steele, Lea and Flood, 2014), and
(round, slot) is a position in it. Nothing is consumed, so one user can be replayed alone and no draw
depends on who else is simulated.
"""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oo_admin.kernels.kernel import kernel
from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.interface import Noise

Words = NDArray[np.uint64]

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_SLOTS_PER_ROUND = 1 << 20
_SHORTS = np.arange(1 << 16, dtype=np.uint16)


def _scramble(words: Any) -> Any:
    """Of an array or, in a kernel, of one word."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


@kernel(starts="u8[user]", first="u8", table="u2[65536]", shorts="makes u2[word, 4, user]")
def _shorts(users: range, starts: Words, first: int, table: Ints, shorts: Ints) -> None:
    for slot in range(len(shorts)):
        for user in users:
            word = _scramble(starts[user] + (first + np.uint64(slot)) * _GAMMA)
            for quarter in range(4):
                shorts[slot, quarter, user] = table[np.uint16(word >> np.uint64(16 * quarter))]


@kernel(starts="u8[user]", first="u8", numbers="makes f8[slot, user]")
def _uniform(users: range, starts: Words, first: int, numbers: Floats) -> None:
    for slot in range(len(numbers)):
        for user in users:
            word = _scramble(starts[user] + (first + np.uint64(slot)) * _GAMMA)
            numbers[slot, user] = (np.int64(word >> np.uint64(11)) | 1) * 2.0**-53


def weighted(weights: Floats, uniform: Floats) -> Ints:
    """For each `uniform` number, an index into `weights`, in proportion to them."""
    totals = np.cumsum(weights)
    return np.searchsorted(totals / totals[-1], uniform, side="right")


class Draws:
    def __init__(self, seed: int, purpose: str, users: Ints, sample: int = 0) -> None:
        digest = hashlib.blake2b(f"{seed}/{sample}/{purpose}".encode(), digest_size=8).digest()
        key = np.uint64(int.from_bytes(digest, "little"))
        self._starts = _scramble(users.astype(np.uint64) * _GAMMA + key)

    def shorts(self, round_: int, n: int, table: Ints = _SHORTS) -> Ints:
        """16 random bits each, or what they stand for in `table`: [slot, user]."""
        [shorts] = _shorts(self._starts, round_ * _SLOTS_PER_ROUND + 1, table, word=(n + 3) // 4)
        return shorts.reshape(-1, len(self._starts))[:n]

    def uniform(self, round_: int, n: int, first_slot: int = 0) -> Floats:
        """Strictly between 0 and 1: [slot, user]."""
        return _uniform(self._starts, round_ * _SLOTS_PER_ROUND + first_slot + 1, slot=int(n))[0]

    def noise(self, round_: int) -> Noise:
        """Hands out a round's slots in order."""
        used = 0

        def take(n: int) -> Floats:
            nonlocal used
            used += n
            return self.uniform(round_, n, used - n)

        return take
