from simulations.live.silence import check_for_silence
from simulations.live.sums import count_for_a_turn


def keep_watch() -> None:
    # Sums that lag, as after the scheduler was down, would look like a silence.
    if count_for_a_turn():
        check_for_silence()
