"""The normal and t distributions. SciPy is imported on first use, since every process loads this module."""


def normal_quantile(share: float) -> float:
    from scipy.special import ndtri

    return float(ndtri(share))


def student_quantile(share: float, degrees_of_freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, share))


def student_share_below(value: float, degrees_of_freedom: float) -> float:
    from scipy.special import stdtr

    return float(stdtr(degrees_of_freedom, value))
