"""Which arm of a trial a user is in. It depends on the user's id and the trial's salt alone."""

import hashlib


def lot(salt: str, user_id: str) -> float:
    """Uniform on [0, 1). A lot below the share gets the challenger, so a raise moves nobody back."""
    digest = hashlib.blake2b(user_id.encode(), key=salt.encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48
