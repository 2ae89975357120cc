"""What training found, as it is stored beside the policy."""

from oo_admin.record import Record
from policies.algorithms.prior import Prior


class Prediction(Record):
    """How well held-out users' rewards were predicted, each from that user's earlier ones.

    An error is a root mean square in units of reward, in which every user counts alike.
    """

    n_users: int
    n_rewards: int
    error: float
    error_without_prior: float  # of a ridge regression on the same terms, which starts each user from zero
    error_of_mean: float  # of always predicting the training users' mean reward
    # The share of the squared error without a prior that the prior removes, and its 95% interval.
    gain: float
    gain_low: float
    gain_high: float
    # The same two errors at a user's first tip, their second, and so on.
    errors_by_tip: tuple[float, ...]
    errors_by_tip_without_prior: tuple[float, ...]


class Candidate(Record):
    """A number of kinds that was tried, and its error on the users who were set aside to choose."""

    n_kinds: int
    error: float


class Report(Record):
    prior: Prior  # its kinds, the commonest first, each have a share and a description
    n_users: int  # in the data
    n_rewards: int
    n_users_fitted: int
    candidates: tuple[Candidate, ...]
    held_out: Prediction
    caveats: tuple[str, ...]
