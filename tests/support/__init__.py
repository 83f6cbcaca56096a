"""Helpers shared by tests/ and checks/."""
