"""Random numbers with an address: seed, purpose, sample, user, round and slot.

Each (seed, purpose, sample, user) starts its own SplitMix64 stream (Steele, Lea and Flood, 2014), and
(round, slot) is a position in it. Nothing is consumed, so one user can be replayed alone and no draw
depends on who else is simulated.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.interface import Noise

Words = NDArray[np.uint64]

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_SLOTS_PER_ROUND = 1 << 20


def _scramble(words: Words) -> Words:
    words ^= words >> 30
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> 27
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> 31
    return words


def weighted(weights: Floats, uniform: Floats) -> Ints:
    """For each `uniform` number, an index into `weights`, in proportion to them."""
    totals = np.cumsum(weights)
    return np.searchsorted(totals / totals[-1], uniform, side="right")


class Draws:
    def __init__(self, seed: int, purpose: str, users: Ints, sample: int = 0) -> None:
        digest = hashlib.blake2b(f"{seed}/{sample}/{purpose}".encode(), digest_size=8).digest()
        key = np.uint64(int.from_bytes(digest, "little"))
        self._starts = _scramble(users.astype(np.uint64) * _GAMMA + key)

    def words(self, round_: int, n: int, first_slot: int = 0) -> Words:
        """64 random bits each: [slot, user]."""
        first = round_ * _SLOTS_PER_ROUND + first_slot + 1
        steps = np.arange(first, first + n, dtype=np.uint64) * _GAMMA
        return _scramble(self._starts + steps[:, np.newaxis])

    def shorts(self, round_: int, n: int) -> NDArray[np.uint16]:
        """16 random bits each: [slot, user]."""
        words = self.words(round_, (n + 3) // 4).astype("<u8", copy=False)
        quarters = words.view("<u2").reshape(len(words), -1, 4)
        shorts: NDArray[np.uint16] = quarters.transpose(0, 2, 1).reshape(-1, words.shape[1])[:n]
        return shorts

    def uniform(self, round_: int, n: int, first_slot: int = 0) -> Floats:
        """Strictly between 0 and 1: [slot, user]."""
        odd = (self.words(round_, n, first_slot) >> 11) | 1
        return odd.view(np.int64) * 2.0**-53

    def noise(self, round_: int) -> Noise:
        """Hands out a round's slots in order."""
        used = 0

        def take(n: int) -> Floats:
            nonlocal used
            used += n
            return self.uniform(round_, n, used - n)

        return take
