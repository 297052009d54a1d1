"""Talking to an autopilot: the link, its reports and parameters, commands and transfers."""
