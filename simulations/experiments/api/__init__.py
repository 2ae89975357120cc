"""The API's routes for experiments and calibrations."""
