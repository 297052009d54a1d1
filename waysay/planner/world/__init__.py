"""What the map means to a vehicle: regions, obstacles, ways and places that it must keep out of."""
