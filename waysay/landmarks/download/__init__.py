"""Downloading a site: its map from OpenStreetMap and its terrain from the Copernicus elevation model."""
