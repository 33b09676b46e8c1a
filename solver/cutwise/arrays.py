"""Names for the array types in use."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Arrays: TypeAlias = dict[str, NDArray[Any]]
Index: TypeAlias = int | np.integer[Any]
Mask: TypeAlias = NDArray[np.bool_]
