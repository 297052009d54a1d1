from .map import Map as Map
from .map import load_map as load_map
from .place import Place as Place
from .place import Places as Places
from .position import Position as Position
from .position import Projection as Projection
from .terrain import Terrain as Terrain
from .ways import Way as Way
