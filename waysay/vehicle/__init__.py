"""Mission files, the MAVLink link, the flight monitor and the built-in vehicle."""
