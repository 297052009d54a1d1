"""Conducting a flight: plan from the vehicle, brief, upload, start, watch and log."""
