"""Runs the network's heavy parts on torch or OpenVINO."""
