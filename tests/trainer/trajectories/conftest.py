import numpy as np
import pytest

from waysay.trainer.trajectories.graph import Graph


@pytest.fixture(scope="session")
def town():
    """Two ways from the depot to the harbour: by the museum, which is shorter, or by the library.

            Science Museum (1)
    Depot (0)      |       Harbour (3) -- Art Museum (4)
            Carma's Library (2)
    """
    names = ["Depot", "Science Museum", "Carma's Library", "Harbour", "Art Museum"]
    points = np.array([(0.0, 0), (100, 30), (100, -80), (200, 0), (300, 0)])
    return Graph(names, points, [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4)])
