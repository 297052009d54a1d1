"""Say where a drone or ground robot should go, and get a route that provably obeys."""
