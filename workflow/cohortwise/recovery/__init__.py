"""Simulation studies: parameter recovery and simulation-based calibration."""
