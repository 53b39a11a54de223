"""Following `threadpoolctl` where NumPy uses Apple's Accelerate, which it does not know.

Elsewhere our threads follow the limit that it sets on NumPy's BLAS. This stand-in takes that
limit in Accelerate's place. It holds back our threads only, and not Accelerate's own.
"""

import os

import threadpoolctl


class StandIn(threadpoolctl.LibController):
    """A BLAS, as far as `threadpoolctl` can tell, that only remembers its limit."""

    user_api = "blas"
    internal_api = "linalg_scratch"
    filename_prefixes = ("_multiarray_umath",)  # It needs a loaded library: NumPy's own.
    _limit = os.cpu_count() or 1  # On the class, because each search makes a new instance.

    def get_num_threads(self) -> int:
        return StandIn._limit

    def set_num_threads(self, num_threads: int) -> None:
        StandIn._limit = num_threads

    def get_version(self) -> None:
        return None


threadpoolctl.register(StandIn)
